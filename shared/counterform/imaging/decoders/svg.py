"""An SVG file as a sheet, drawn by resvg. A pixel is a CSS pixel, 1/96 inch."""

import io
import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, tostring

import resvg_py
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from counterform.errors import CounterformError
from counterform.imaging.decoders.svg_tree import FONT_FAMILY, FONT_FILES, SVG, parse_svg
from counterform.imaging.formats import Format, damaged
from counterform.imaging.limits import MAX_SIDE
from counterform.imaging.sheet import fit
from counterform.options import Box

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_UNIT_PIXELS = {
    "": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16
}  # fmt: skip
# A drawing that claims to be smaller, or larger than MAX_SIDE, is measured in other units.
_MIN_SIDE = 16
_STAND_IN_SIDE = 1024
_PIXELS_PER_BYTE = 100


class SvgSheet:
    """A `Sheet` over an SVG or SVGZ file.

    `allow_time(pixels)` is called before each drawing, with the number of embedded raster pixels
    that it must decode. The sandbox sets its CPU timer by it.
    """

    def __init__(self, data: bytes, allow_time: Callable[[int], None]) -> None:
        self._root, pixels = parse_svg(data)
        # A huge blank image costs few bytes, and must not buy time for drawing it many times.
        self._pixels = min(pixels, _PIXELS_PER_BYTE * len(data))
        self._allow_time = allow_time
        self._has_text = any(
            element.tag in (SVG + "text", SVG + "image") for element in self._root.iter()
        )
        width, height = _declared_size(self._root) or self._render(self._root).size
        if _view_box_size(self._root) is None:
            self._root.set("viewBox", f"0 0 {width} {height}")
        side = max(width, height)
        self.width, self.height = fit(
            width, height, side if _MIN_SIDE <= side <= MAX_SIDE else _STAND_IN_SIDE
        )
        self._root.attrib.update(x="0", y="0", width=str(self.width), height=str(self.height))

    def draw(self, box: Box, side: int) -> Image.Image:
        width, height = fit(box.width, box.height, side)
        # Nested whole, the drawing keeps the meaning of its own viewBox and percentages.
        frame = Element(
            SVG + "svg",
            width=str(width),
            height=str(height),
            viewBox=" ".join(map(str, box)),
            preserveAspectRatio="none",
        )
        if background := re.search(
            r"(?<!-)background(?:-color)?\s*:([^;]+)", self._root.get("style", "")
        ):
            frame.set("style", f"background-color:{background[1]}")
        frame.append(self._root)
        return self._render(frame)

    def _render(self, root: Element) -> Image.Image:
        self._allow_time(self._pixels)
        try:
            png = resvg_py.svg_to_bytes(
                svg_string=tostring(root, encoding="unicode"),
                dpi=96,
                skip_system_fonts=True,
                font_files=[str(path) for path in FONT_FILES] if self._has_text else None,
                font_family=FONT_FAMILY,
                serif_family=FONT_FAMILY,
                sans_serif_family=FONT_FAMILY,
                cursive_family=FONT_FAMILY,
                fantasy_family=FONT_FAMILY,
                monospace_family=FONT_FAMILY,
            )
        except ValueError as error:
            if "limit" in str(error):
                raise CounterformError(
                    "image_too_complex", "The SVG's references expand to too many elements."
                ) from error
            raise damaged(Format.SVG, error) from error
        return PngImageFile(io.BytesIO(png))


def _declared_size(root: Element) -> tuple[float, float] | None:
    """The (width, height) in pixels that the root element gives, if it gives any."""
    width, height = _length(root.get("width", "")), _length(root.get("height", ""))
    if width and height:
        return width, height
    if (size := _view_box_size(root)) is None:
        return None
    scale = width / size[0] if width else height / size[1] if height else 1
    return size[0] * scale, size[1] * scale


def _view_box_size(root: Element) -> tuple[float, float] | None:
    numbers = [float(number) for number in re.findall(_NUMBER, root.get("viewBox", "")[:200])]
    return (numbers[2], numbers[3]) if len(numbers) == 4 and min(numbers[2:]) > 0 else None


def _length(text: str) -> float:
    """In pixels, or 0 for a length that depends on the page around the drawing."""
    match = re.fullmatch(rf"({_NUMBER})([a-z]*)", text.strip()[:50])
    return max(0, float(match[1]) * _UNIT_PIXELS.get(match[2], 0)) if match else 0
