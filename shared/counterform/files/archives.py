"""Plans an import: which logos an archive and its CSV describe, and what is wrong with each."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO

from counterform.errors import CounterformError
from counterform.files.entries import Archive, Entry
from counterform.files.ids import default_id
from counterform.files.sheets import FileFinder, Sheet, SheetRow, without_shared_folder
from counterform.files.unpacking import open_archive
from counterform.metadata import Metadata
from counterform.options import ImageOptions, LogoId, parse_options

SHEET_NAME = "metadata.csv"
MAX_SHEET_BYTES = 2**30
MAX_SHEET_ROWS = 3_000_000

# A file with a row that names it, a file without one, or a row without a file.
_Pair = tuple[Entry | None, SheetRow | None]


@dataclass(slots=True)
class Item:
    """One logo to add, or with `error`, one failure to report."""

    file: str
    id: str
    page: int | None = None
    # The metadata fields that the CSV sets, with None for one that it clears. Others are kept.
    changes: dict[str, Any] = field(default_factory=dict)
    id_is_explicit: bool = False  # the id is from a CSV's `id` cell, not from the file's name
    data: bytes = b""
    error: CounterformError | None = None

    @property
    def metadata(self) -> dict[str, Any] | None:
        return {name: value for name, value in self.changes.items() if value is not None} or None


class _Fields(ImageOptions):
    id: LogoId
    metadata: Metadata | None


class Plan:
    def __init__(self, archive: Archive, sheet: Sheet | None, pairs: list[_Pair]) -> None:
        self.total = len(pairs)
        self._archive = archive
        self._sheet = sheet
        self._pairs = pairs
        counts = Counter(_id_of(entry.path, row) for entry, row in pairs if entry)
        self._shared_ids = {id: count for id, count in counts.items() if count > 1}

    def items(self, start: int = 0) -> Iterator[Item]:
        """Files in their stored order, then rows that have no file. The order never varies."""
        last_entry: Entry | None = None
        data: bytes | CounterformError = b""
        for entry, row in islice(self._pairs, start, None):
            item = self._item(entry, row)
            if entry and not item.error:
                if entry is not last_entry:  # going back would restart a compressed stream
                    last_entry, data = entry, self._archive.read(entry)
                if isinstance(data, bytes):
                    item.data = data
                else:
                    item.error = data
            yield item

    def _item(self, entry: Entry | None, row: SheetRow | None) -> Item:
        file = entry.path if entry else row.file if row else ""
        item = Item(file, _id_of(file, row), id_is_explicit=bool(row and row.id))
        where = f"Line {row.line} of the CSV" if row else "The file's path"
        if entry is None:
            cause = "a file that is not in the archive" if file else "no file"
            item.error = CounterformError("missing_file", f"{where} names {cause}.")
        elif count := self._shared_ids.get(item.id):
            item.error = CounterformError(
                "duplicate_id",
                f"{where} gives an id that {count:,} files or rows share, so none of them is "
                "added. Give each an id of its own.",
            )
        else:
            item.changes = self._sheet.changes(row) if self._sheet and row else {}
            values = {name: value for name, value in item.changes.items() if value is not None}
            fields = {"id": item.id, "page": row and row.page, "metadata": values}
            try:
                item.page = parse_options(_Fields, fields).page
            except CounterformError as error:
                cause = re.sub(
                    r"String should match pattern '.*?'", "must not hold /", error.detail
                )
                item.error = CounterformError(error.code, f"{where} gives a bad value. {cause}")
        return item


def plan_import(archive: BinaryIO, sheet: bytes | None, on_progress: Callable[[], None]) -> Plan:
    """List `archive` and match it with `sheet`, or else with the `metadata.csv` that it holds.

    A bad archive or CSV raises CounterformError. What `archive` or `on_progress` raises, here or
    in `Plan.items`, passes through unchanged. `archive` must stay open while the plan is used.
    """
    opened = open_archive(archive, on_progress)
    entries = opened.files()
    top = _single_top_folder(entries)
    own_sheets = [entry for entry in entries if entry.path[len(top) :].lower() == SHEET_NAME]
    if own_sheets:
        entries = [entry for entry in entries if entry.path[len(top) :].lower() != SHEET_NAME]
    if not entries:
        raise CounterformError("invalid_archive", "The archive holds no files to add.")
    if sheet is None and own_sheets:
        sheet = _read_own_sheet(opened, own_sheets)
    if sheet is None:
        return Plan(opened, None, [(entry, None) for entry in entries])
    parsed = Sheet(sheet)
    return Plan(opened, parsed, _pair(entries, parsed, top, on_progress))


def _id_of(path: str, row: SheetRow | None) -> str:
    return (row and row.id) or default_id(path)


def _single_top_folder(entries: list[Entry]) -> str:
    """The folder, with its `/`, that holds every file, or ''."""
    top = entries[0].path.partition("/")[0] + "/" if entries else ""
    return top if all(entry.path.startswith(top) for entry in entries) else ""


def _read_own_sheet(archive: Archive, sheets: list[Entry]) -> bytes:
    if len(sheets) > 1:
        raise CounterformError("invalid_csv", f"The archive holds {SHEET_NAME} twice. Keep one.")
    data = archive.read(sheets[0], MAX_SHEET_BYTES)
    if isinstance(data, CounterformError):
        raise CounterformError(data.code, f"{sheets[0].path}: {data.detail}")
    return data


def _pair(
    entries: list[Entry], sheet: Sheet, top: str, on_progress: Callable[[], None]
) -> list[_Pair]:
    finder = FileFinder([entry.path for entry in entries], [top, ""] if top else [""])
    pairs, unmatched = _pair_rows(entries, sheet.rows(), finder, on_progress)
    # A sheet kept outside the folder that was packed has that folder at the start of every path.
    rows = unmatched
    while not any(row for _, row in pairs) and (rows := without_shared_folder(rows)):
        pairs, left = _pair_rows(entries, rows, finder, on_progress)
        if len(left) < len(rows):
            unmatched = left
    return pairs + [(None, row) for row in unmatched]


def _pair_rows(
    entries: list[Entry],
    rows: Iterable[SheetRow],
    finder: FileFinder,
    on_progress: Callable[[], None],
) -> tuple[list[_Pair], list[SheetRow]]:
    """Each file with each of its rows, and the rows that name no file."""
    first_rows: dict[str, SheetRow] = {}
    further_rows: dict[str, dict[tuple[str | None, ...], SheetRow]] = {}
    unmatched: list[SheetRow] = []
    for count, row in enumerate(rows, 1):
        if count % 10_000 == 0:
            on_progress()
        if count > MAX_SHEET_ROWS:
            raise CounterformError(
                "invalid_csv", f"The CSV has over {MAX_SHEET_ROWS:,} rows. Split the import."
            )
        if (path := finder.find(row)) is None:
            unmatched.append(row)
        elif first_rows.setdefault(path, row).meaning != row.meaning:  # a mere repeat is dropped
            further_rows.setdefault(path, {}).setdefault(row.meaning, row)
    pairs: list[_Pair] = []
    for entry in entries:
        pairs.append((entry, first_rows.get(entry.path)))
        if entry.path in further_rows:
            pairs += [(entry, row) for row in further_rows[entry.path].values()]
    return pairs, unmatched
