"""An import's CSV, which gives files their ids, pages and metadata."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import orjson

from counterform.files.columns import Column
from counterform.files.ids import clean_path
from counterform.files.tables import csv_error, read_table

_SYNONYMS = {
    "file": (
        *("file path", "path", "file name", "image file", "image path", "image file name"),
        *("logo file", "image name", "image", "logo"),
    ),
    "id": ("logo id",),
    "page": (),
}
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_SEVERAL = -1


class SheetRow(NamedTuple):
    line: int
    file: str
    id: str | None
    page: str | None
    packed: str  # the other cells as JSON: a million dictionaries would take a gigabyte

    @property
    def meaning(self) -> tuple[str | None, ...]:
        """All that the row says about its file."""
        return self.id, self.page, self.packed


class Sheet:
    def __init__(self, data: bytes) -> None:
        self._table = read_table(data, ["file"], _SYNONYMS)
        self._columns = {
            name: Column(name) for name in self._table.columns if name not in _SYNONYMS
        }
        # Spreadsheets pad rows with columns that have neither a name nor a value.
        self._padding = {
            name
            for name, written in zip(self._table.columns, self._table.header, strict=True)
            if not written
        }
        if len({column.name for column in self._columns.values()}) < len(self._columns):
            raise csv_error(self._table.header_line, "has two columns of one name. Rename one.")

    def rows(self) -> Iterator[SheetRow]:
        """Read this to its end, which may raise `invalid_csv`, before asking for `changes`."""
        columns = self._columns
        for line, cells in self._table.rows():
            file, id, page = cells.pop("file", ""), cells.pop("id", None), cells.pop("page", None)
            for name, cell in cells.items():
                if not (cell.isascii() and cell.isprintable()):
                    cell = cells[name] = _as_typed(cell)
                columns[name].observe(line, cell)
                self._padding.discard(name)
            yield SheetRow(line, file, id, page, orjson.dumps([*map(cells.get, columns)]).decode())
        for column in columns.values():
            column.settle()

    def changes(self, row: SheetRow) -> dict[str, Any]:
        """The row's value for each of the CSV's metadata fields, and None for an empty cell."""
        cells = zip(self._columns.items(), orjson.loads(row.packed), strict=True)
        return {
            column.name: column.value(cell) if cell else None
            for (name, column), cell in cells
            if name not in self._padding
        }


class FileFinder:
    """Finds the path that a row means, among an archive's."""

    def __init__(self, paths: Sequence[str], folders: Sequence[str]) -> None:
        """A row's path may start in any of `folders`, best first; each ends in `/` or is empty."""
        self._paths = paths
        self._known = set(paths)
        self._folders = folders

    def find(self, row: SheetRow) -> str | None:
        path = clean_path(row.file)
        for folder in self._folders:
            if folder + path in self._known:
                return folder + path
        for spelling, index in self._looser_spellings(row, path.casefold()):
            if (found := index.get(spelling)) == _SEVERAL:
                raise csv_error(
                    row.line,
                    f"names {row.file!r}, which fits several files. Give its exact path.",
                )
            if found is not None:
                return self._paths[found]
        return None

    def _looser_spellings(self, row: SheetRow, path: str) -> Iterator[tuple[str, dict[str, int]]]:
        steps = path.split("/")
        # Of a path on the user's own disk, only the end can be in the archive.
        for skipped in range(len(steps) if _ABSOLUTE.match(row.file) else 1):
            for folder in self._folders:
                yield folder.casefold() + "/".join(steps[skipped:]), self._by_path
        if len(steps) == 1:
            yield path, self._by_name

    @cached_property
    def _by_path(self) -> dict[str, int]:
        return _positions(path.casefold() for path in self._paths)

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return _positions(path.rpartition("/")[2].casefold() for path in self._paths)


def without_shared_folder(rows: Sequence[SheetRow]) -> list[SheetRow]:
    """The rows without the folder that all their paths start with; none if they share no folder."""
    steps = [clean_path(row.file).partition("/") for row in rows]
    if len({folder for folder, _, _ in steps}) != 1 or not all(rest for _, _, rest in steps):
        return []
    return [row._replace(file=rest) for row, (_, _, rest) in zip(rows, steps, strict=True)]


def _as_typed(cell: str) -> str:
    """`cell` as someone would type it into a filter, without differences that cannot be seen."""
    spaced = cell.replace("\xa0", " ").replace("\u202f", " ").replace("\r\n", "\n")
    return unicodedata.normalize("NFC", spaced).strip("\0\u200b\ufeff ")


def _positions(keys: Iterator[str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, key in enumerate(keys):
        positions[key] = _SEVERAL if key in positions else position
    return positions
