"""The report as one HTML file, which holds its own pictures and styles and runs nothing."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from counterform.filters import Condition, Test
from counterform.options import NOWHERE, SAME_MARK, WORTH_A_LOOK, Box
from counterform_services.gateway.reports.figures import Figure, Shown, Words, framed, square_around
from counterform_services.gateway.reports.search import Search, spelt

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_TESTS = {
    "gt": "above",
    "gte": "at least",
    "lt": "below",
    "lte": "at most",
    "under": "under",
    "not": "not",
}
_templates = Environment(
    loader=PackageLoader(__package__, "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(spelt=spelt, framed=framed, square_around=square_around)
_templates.tests.update(
    figure=lambda shown: isinstance(shown, Figure), words=lambda shown: isinstance(shown, Words)
)
_templates.globals.update(
    policy=POLICY, version=version("counterform"), same_mark=SAME_MARK, worth_a_look=WORTH_A_LOOK
)


def as_html(search: Search, query: Shown, logos: dict[str, Shown]) -> str:
    tests = search.request.filter or {}
    return _templates.get_template("report.html").render(
        search=search,
        request=search.request,
        query=query,
        query_view=isinstance(query, Figure) and _searched_part(search, query),
        logos=logos,
        conditions={name: _in_words(test) for name, test in tests.items()},
    )


def _searched_part(search: Search, query: Figure) -> Box:
    """The part of the query to show beside each match: all that any of them matched."""
    regions = [match.explanation.query_region for match in search.matches]
    regions = [region for region in regions if region != NOWHERE]
    if search.request.crop or search.request.component or not regions:
        return search.request.crop or query.box
    left, top = min(box.x for box in regions), min(box.y for box in regions)
    right = max(box.x + box.width for box in regions)
    bottom = max(box.y + box.height for box in regions)
    return Box(left, top, right - left, bottom - top)


def _in_words(test: Test) -> str:
    def any_of(values: object) -> str:
        return " or ".join(map(spelt, values if isinstance(values, list) else [values]))

    if not isinstance(test, Condition):
        return any_of(test)
    parts = test.model_dump(exclude_none=True)
    return ", ".join(f"{_TESTS[name]} {any_of(value)}" for name, value in parts.items())
