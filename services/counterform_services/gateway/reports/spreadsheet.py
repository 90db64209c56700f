"""The report as CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from counterform.results import Match
from counterform_services.gateway.reports.search import Search, spelt

MOST_METADATA_COLUMNS = 200
# Where a spreadsheet would begin a formula. Where the list separator is a semicolon, Excel ignores
# our quotes and begins a cell after each semicolon and line break. It takes full-width signs too.
_FORMULA = re.compile(
    r'(^|[;\t\r\n])(?=[^\S\t\r\n]*+"*+[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r\n])'
)
_COLUMNS: dict[str, Callable[[Match], Any]] = {
    "rank": lambda match: match.rank,
    "id": lambda match: match.id,
    "score": lambda match: _rounded(match.score),
    "distance": lambda match: _rounded(match.distance),
    "summary": lambda match: match.explanation.summary,
    "rotation_degrees": lambda match: round(match.explanation.rotation_degrees, 1),
    "mirrored": lambda match: match.explanation.mirrored,
    "contrast_reversed": lambda match: match.explanation.contrast_reversed,
    "query_region": lambda match: " ".join(map(str, match.explanation.query_region)),
    "logo_region": lambda match: " ".join(map(str, match.explanation.logo_region)),
    "text": lambda match: match.text,
    "has_image": lambda match: match.has_image,
    "others": lambda match: match.others,
}


def as_csv(search: Search) -> str:
    """A row for each match. The byte order mark tells Excel that it is UTF-8."""
    settings = {
        "query": search.title,
        "collection": search.collection,
        "method": search.request.method,
        "searched_at": f"{search.finished_at:%Y-%m-%dT%H:%M:%SZ}",
        "searched": search.searched,
        "unknown_fields": [unknown.field for unknown in search.unknown_fields],
        "query_text": search.text,
        "subject": search.request.subject,
        "group_by": search.request.group_by,
    }
    counts = Counter(name for match in search.matches for name in match.metadata)
    fields = [name for name, _ in counts.most_common(MOST_METADATA_COLUMNS)]
    signals = search.signals
    header = [*_COLUMNS, *settings, *(f"scores.{name}" for name in signals)]
    header += [f"metadata.{name}" for name in fields]
    rows: list[list[Any]] = [header + ["other_metadata"] * (len(counts) > len(fields))]
    for match in search.matches:
        rest = dict(match.metadata)
        row = [*(read(match) for read in _COLUMNS.values()), *settings.values()]
        row += [_rounded(match.scores.get(name)) for name in signals]
        row += [rest.pop(name, None) for name in fields]
        rows.append([*row, rest or None][: len(rows[0])])
    file = io.StringIO()
    csv.writer(file).writerows(map(_cell, row) for row in rows)
    return "\ufeff" + file.getvalue()


def _rounded(value: float | None) -> float | None:
    return value and round(value, 6)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    text = spelt(value)
    return text if isinstance(value, int | float) else _FORMULA.sub(r"\g<0>'", text)
