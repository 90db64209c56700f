"""Rewriting the newer CSS that design tools emit. resvg would paint such shapes black."""

import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from counterform.errors import CounterformError

_STYLED = {"style", "fill", "stroke", "stop-color", "flood-color", "color"}
_ARGUMENT = r"(?:[^(),]|\([^()]*\))*"
_DEFINITION = re.compile(r"(?<![\w-])(--[\w-]{1,80})\s*:\s*([^;}]{1,200});?")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)")
_MAX_VARIABLE_DEPTH = 4
_THEMED = re.compile(rf"light-dark\(({_ARGUMENT}),{_ARGUMENT}\)")
# The older `rgb()` and `hsl()`, which resvg knows, have commas.
_NEW_COLOUR = re.compile(
    r"(?<![\w-])(?:(?:rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch)|color)\([^(),]*\)|color-mix\()"
)


def simplify_styles(root: Element, sheets: list[Element]) -> None:
    """Replace CSS variables, `light-dark()` and CSS Color 4 colours with plain values, in place.

    `sheets` are the tree's `<style>` elements.
    """
    styles = [sheet.text or "" for sheet in sheets] + [e.get("style", "") for e in root.iter()]
    # The first definition wins: later ones are usually for a dark theme.
    values = dict(reversed(_DEFINITION.findall(";".join(styles))))

    def value(use: re.Match[str]) -> str:
        return str(values.get(use[1]) or use[2] or "currentColor").strip()

    def simplify(text: str) -> str:
        if "(" not in text and "--" not in text:
            return text
        text = _DEFINITION.sub("", text)  # resvg would give up on the declarations after one
        for _ in range(_MAX_VARIABLE_DEPTH):
            text = _VARIABLE.sub(value, text)
        return _NEW_COLOUR.sub(lambda colour: _as_srgb(colour[0]), _THEMED.sub(r"\1", text))

    for sheet in sheets:
        sheet.text = simplify(sheet.text or "").replace(":root", "svg")
    for element in root.iter():
        for name in element.attrib.keys() & _STYLED:
            element.set(name, simplify(element.attrib[name]))


@lru_cache(maxsize=256)
def _as_srgb(colour: str) -> str:
    from coloraide import Color  # slow to load, and few files need it

    try:
        return Color(colour).convert("srgb").to_string(hex=True, fit="clip")
    except ValueError as error:
        raise CounterformError(
            "unsupported_content",
            f"The SVG has the colour {colour[:60]!r}, which cannot be drawn. "
            "Write it as #rrggbb, or send a PNG.",
        ) from error
