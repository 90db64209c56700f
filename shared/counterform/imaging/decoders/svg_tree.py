"""Parsing an uploaded SVG into a tree that resvg can draw safely and in full.

resvg reads any local file that an image names, and leaves out what it cannot draw without a
word. So it never sees the upload itself, only this tree, written out again.
"""

import base64
import gzip
import io
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote_to_bytes
from xml.etree.ElementTree import Element, ParseError, iterparse, tostring

from PIL import ImageFont

from counterform.errors import CounterformError
from counterform.imaging.decoders.headers import open_raster
from counterform.imaging.decoders.svg_styles import simplify_styles
from counterform.imaging.formats import GZIP, Format, decoding, identify, unsupported
from counterform.imaging.limits import (
    MAX_SVG_BYTES,
    MAX_SVG_DEPTH,
    MAX_SVG_ELEMENTS,
    check_embedded,
)

SVG = "{http://www.w3.org/2000/svg}"
FONT_FAMILY = "Liberation Sans"
FONT_FILES = [
    Path(__file__).parents[1] / "fonts" / f"LiberationSans-{weight}.ttf"
    for weight in ("Regular", "Bold")
]

_EMBEDDABLE = (Format.PNG, Format.JPEG, Format.GIF, Format.WEBP)
_ENTITY_BOMB = "limit on input amplification factor"
_ENCODING = re.compile(rb"<\?xml[^>]{1,40}encoding=[\"']([\w-]+)")
_OUTSIDE_PAINT = re.compile(r"(?:fill|stroke)\s*:\s*url\([\s'\"]*([^#\s'\")][^'\")]*)")


def parse_svg(data: bytes, *, embedded: bool = False) -> tuple[Element, int]:
    """The checked tree, and the number of pixels in the raster images that it embeds.

    The tree has no link to anything outside itself. `embedded` is for an SVG inside another,
    which may not embed images in turn.
    """
    with decoding(Format.SVG):
        root = _parse(data)
        simplify_styles(root, list(root.iter(SVG + "style")))
        pixels = 0
        ids = {f"#{element.get('id')}" for element in root.iter()}
        for element, parent, hidden in _walk(root, root, hidden=False):
            if not hidden:
                _check_drawable(element, parent, ids)
            for name in [name for name in element.attrib if _local(name) == "href"]:
                if _stays_inside(element, element.attrib[name].strip()):
                    continue
                target = element.attrib.pop(name).strip()
                if target.startswith("data:") and _is_image(element) and not embedded:
                    element.attrib[name], image_pixels = _embed(target)
                    pixels += image_pixels
                    check_embedded(pixels)
                elif not hidden:
                    raise _undrawable(f"refers to {target[:60]!r}", "Embed it as a PNG or JPEG")
        return root, pixels


def _parse(data: bytes) -> Element:
    """Decompress and parse the XML, within the limits on bytes, depth and elements."""
    if data.startswith(GZIP):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_SVG_BYTES + 1)
    if len(data) > MAX_SVG_BYTES:
        raise CounterformError(
            "file_too_large", f"The SVG holds more than {MAX_SVG_BYTES:,} bytes, uncompressed."
        )
    root: Element | None = None
    depth = elements = 0
    try:
        for event, element in iterparse(_as_xml(data.lstrip()), ("start", "end")):
            if event == "end":
                depth -= 1
                continue
            if "}" not in element.tag:  # SVG copied out of a web page has no namespace
                element.tag = SVG + element.tag
            if root is None:
                if element.tag != SVG + "svg":
                    raise unsupported("a web page or other markup, not SVG")
                root = element
                if "viewbox" in root.attrib:  # HTML ignores case
                    root.set("viewBox", root.attrib["viewbox"])
            depth, elements = depth + 1, elements + 1
            if depth > MAX_SVG_DEPTH:
                raise _too_complex(f"nests elements more than {MAX_SVG_DEPTH} deep")
            if elements > MAX_SVG_ELEMENTS:
                raise _too_complex(f"has more than {MAX_SVG_ELEMENTS:,} elements")
    except ParseError as error:
        if str(error).startswith(_ENTITY_BOMB):
            raise _too_complex("has entities that expand enormously") from error
        if root is None and b"<svg" not in data:
            raise unsupported("markup or compressed data, but not SVG") from error
        raise
    assert root is not None  # a document with no element is a ParseError
    return root


def _as_xml(data: bytes) -> io.BytesIO | io.StringIO:
    if b"xmlns:xlink" not in data:  # inside a web page, the prefix needs no declaration
        data = re.sub(rb"<svg(?=[\s>])", b'<svg xmlns:xlink="http://www.w3.org/1999/xlink"', data)
    # Expat cannot decode Shift JIS, GBK and the like.
    declared = _ENCODING.match(data)
    return io.StringIO(data.decode(declared[1].decode())) if declared else io.BytesIO(data)


def _walk(
    element: Element, parent: Element, hidden: bool
) -> Iterator[tuple[Element, Element, bool]]:
    """Yield each element with its parent, and whether it is hidden and so never drawn."""
    style = element.get("style", "").replace(" ", "")
    hidden = hidden or element.get("display") == "none" or "display:none" in style
    yield element, parent, hidden
    # What a foreignObject holds is never drawn, so its links do not matter.
    hidden = hidden or element.tag in (SVG + "foreignObject", SVG + "metadata")
    for child in element:
        yield from _walk(child, element, hidden)


def _check_drawable(element: Element, parent: Element, ids: set[str]) -> None:
    """Refuse a visible element that resvg would leave out. `ids` holds every `#id` in the file."""
    paints = f"fill:{element.get('fill')};stroke:{element.get('stroke')};{element.get('style')}"
    if outside := _OUTSIDE_PAINT.search(paints):
        raise _undrawable(f"is painted with {outside[1][:60]!r}", "Define the paint in the file")
    if element.tag == SVG + "text":
        missing = sorted(filter(_lacks_glyph, set("".join(element.itertext()))))
        if missing:
            raise _undrawable(f"has text with the characters {''.join(missing[:20])!r}")
    elif element.tag in (SVG + "flowRoot", SVG + "textArea") and _has_text(element):
        raise _undrawable(f"has flowed text ({_local(element.tag)})")
    elif element.tag == SVG + "textPath" and _has_text(element):
        if not any(_local(name) == "href" and to in ids for name, to in element.items()):
            raise _undrawable("has text on a path that it does not link to (textPath)")
    elif element.tag == SVG + "foreignObject":
        if parent.tag == SVG + "switch" and parent[-1] is not element:
            element.set("requiredExtensions", "html")  # so that resvg takes the alternative
        elif _has_text(element) or any(
            _local(inner.tag) in ("img", "svg") for inner in element.iter()
        ):
            raise _undrawable("has HTML content (foreignObject)")


def _stays_inside(element: Element, target: str) -> bool:
    """Whether the link `target` can stay, because resvg will not follow it out of the file."""
    if _is_image(element):  # resvg tries whatever else an image names as a path
        return element.tag == SVG + "feImage" and re.fullmatch(r"#[^/\\]+", target) is not None
    drawn = element.tag.startswith(SVG) and _local(element.tag) not in (
        "a",
        "script",
        "color-profile",
        "font-face-uri",
    )
    return not drawn or target[:1] in ("", "#")


def _embed(target: str) -> tuple[str, int]:
    """Check the image in the `data:` URL `target`. Returns a new URL and the number of pixels.

    The URL is written afresh, so that resvg cannot read it differently than this check did.
    """
    header, _, body = target.partition(",")
    data = unquote_to_bytes(body)
    if header.endswith("base64"):
        data = base64.b64decode(data + b"==")
    format = identify(data)
    if format is Format.SVG:
        root, pixels = parse_svg(data, embedded=True)
        data = tostring(root)
    elif format in _EMBEDDABLE:
        image = open_raster(data, format, None)
        pixels = image.width * image.height
        image.draft(None, (1, 1))
        image.load()  # to find any damage
    else:
        raise _undrawable(f"embeds a {format.name} image", "Embed it as a PNG or JPEG")
    return f"data:{format};base64,{base64.b64encode(data).decode()}", pixels


@cache
def _font() -> ImageFont.FreeTypeFont:
    try:
        font = io.BytesIO(FONT_FILES[0].read_bytes())
    except PermissionError as error:  # the sandbox can open no file at all
        raise CounterformError(
            "unsupported_content",
            "The SVG has text, and the decoder cannot open its font because this Linux system "
            "does not offer Landlock. Convert the text to outlines, or send a PNG.",
        ) from error
    return ImageFont.FreeTypeFont(font, 24, layout_engine=ImageFont.Layout.BASIC)


def _lacks_glyph(character: str) -> bool:
    if character.isspace() or unicodedata.category(character) == "Cf":
        return False
    # No font has U+FFFF, so it shows what a missing glyph looks like.
    return bytes(_font().getmask(character)) == bytes(_font().getmask("\uffff"))


def _has_text(element: Element) -> bool:
    return bool("".join(element.itertext()).strip())


def _is_image(element: Element) -> bool:
    return _local(element.tag) in ("image", "feImage")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _too_complex(cause: str) -> CounterformError:
    return CounterformError("image_too_complex", f"The SVG {cause}. Simplify it or send a PNG.")


def _undrawable(cause: str, remedy: str = "Convert it to outlines") -> CounterformError:
    return CounterformError(
        "unsupported_content", f"The SVG {cause}, which cannot be drawn. {remedy}, or send a PNG."
    )
