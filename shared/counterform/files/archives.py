"""Plans an import: which logos an archive and its CSVs describe, and what is wrong with each.

`plan_import` lists the whole archive and reads every CSV before it returns, so whatever spoils
the import as a whole is raised before a logo is added. A fault of one file becomes that file's
`Item.error`.
"""

import bz2
import gzip
import io
import lzma
import re
import tarfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO

from counterform.errors import CounterformError
from counterform.files.code_pages import UNKNOWN_ENCODING, decode_names
from counterform.files.ids import default_id, word_mark_id
from counterform.files.members import BUFFER_BYTES, Archive, Member
from counterform.files.pairing import Pair, pair_up
from counterform.files.raw_archive import RawArchive
from counterform.files.sheets import MetadataSheet, is_sheet, read_packed_sheets
from counterform.files.tars import TarArchive, is_tar
from counterform.files.zips import ZipArchive
from counterform.metadata import Metadata
from counterform.options import ImageOptions, LogoId, Text, parse_options

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}


@dataclass(slots=True)
class Item:
    """One logo to add, or with `error`, one failure to report.

    With neither `data` nor `error` it is a word mark, or a change to a stored logo that keeps its
    image.
    """

    file: str  # "" for a row that names none
    id: str
    page: int | None = None
    # The mark's words. None if the CSV has no `text` column or the file has no row, and "" for an
    # empty cell, which leaves them to be read from the image.
    text: str | None = None
    # The metadata fields that the CSV sets, with None for one that it clears. Others are kept.
    changes: dict[str, Any] = field(default_factory=dict)
    id_is_explicit: bool = False  # the id is from a CSV's `id` cell, not from a file's name or text
    data: bytes = b""
    error: CounterformError | None = None


class _ItemFields(ImageOptions):
    """Holds an item to the limits that a single upload has."""

    id: LogoId
    text: Text | None
    metadata: Metadata


class Plan:
    """The `total` items of an import. A file's bytes are read only when its turn comes."""

    def __init__(self, archive: Archive, pairs: list[Pair]) -> None:
        self.total = len(pairs)
        self._archive = archive
        self._pairs = pairs
        counts = Counter(_id_of(pair) for pair in pairs if pair.member or not pair.error())
        self._shared_ids = {id: count for id, count in counts.items() if count > 1}

    def items(self, start: int = 0) -> Iterator[Item]:
        """Yield the files in their stored order, then the rows that have no file.

        The order never varies, so an import that was interrupted resumes at the position `start`.
        """
        last_member: Member | None = None
        data: bytes | CounterformError = b""
        for pair in islice(self._pairs, start, None):
            item = self._item(pair)
            if pair.member and not item.error:
                if pair.member is not last_member:  # going back would restart a compressed stream
                    last_member, data = pair.member, self._archive.read(pair.member)
                if isinstance(data, bytes):
                    item.data = data
                else:
                    item.error = data
            yield item

    def _item(self, pair: Pair) -> Item:
        """The item without its bytes."""
        member, row = pair.member, pair.row
        item = Item(pair.file, _id_of(pair), id_is_explicit=bool(row and row.id))
        where = row.where if row else "The file's path"
        if member and member.undecoded_name and not item.id_is_explicit:
            item.error = CounterformError("invalid_archive", UNKNOWN_ENCODING)
        elif error := pair.error():
            item.error = error
        elif count := self._shared_ids.get(item.id):
            item.error = CounterformError(
                "duplicate_id",
                f"{where} gives an id that {count:,} files or rows share, so none of them is "
                "added. Give each an id of its own.",
            )
        else:
            item.text = row.text if row else None
            item.changes = row.sheet.changes(row) if row else {}
            values = {name: value for name, value in item.changes.items() if value is not None}
            fields = {
                "id": item.id,
                "page": row and row.page,
                "text": item.text,
                "metadata": values,
            }
            try:
                item.page = parse_options(_ItemFields, fields).page
            except CounterformError as error:
                cause = re.sub(
                    r"String should match pattern '.*?'", "must not hold /", error.detail
                )
                item.error = CounterformError(error.code, f"{where} gives a bad value. {cause}")
        return item


def plan_import(archive: BinaryIO, sheet: bytes | None, on_progress: Callable[[], None]) -> Plan:
    """List `archive` and pair its files with the CSV `sheet`, or else with each `metadata.csv`.

    A bad archive or CSV raises CounterformError. `on_progress` is called often, so that the caller
    can renew a lease or cancel. What it or `archive` raises, here or in `Plan.items`, passes
    through unchanged. `archive` must stay open while the plan is used.
    """
    opened = _open_archive(archive, on_progress)
    members = opened.files()
    sheets = read_packed_sheets(opened, members) if sheet is None else [MetadataSheet(sheet)]
    files = [member for member in members if not is_sheet(member)]
    decode_names(files, sheets, on_progress)
    pairs = pair_up(files, sheets, on_progress)
    if not files and not any(pair.row and pair.row.needs_no_file for pair in pairs):
        cause = " Without files, a CSV needs a column named text, with each mark's words."
        raise CounterformError(
            "invalid_archive", "The archive holds no files to add." + (cause if sheets else "")
        )
    return Plan(opened, pairs)


def _open_archive(file: BinaryIO, on_progress: Callable[[], None]) -> Archive:
    """Choose the reader by the file's first bytes."""
    raw = RawArchive(file, on_progress)
    stream = io.BufferedReader(raw, BUFFER_BYTES)
    head = stream.read(tarfile.BLOCKSIZE)
    stream.seek(0)
    if not head:
        raise CounterformError("empty_file", "The archive is empty.")
    if is_tar(head):  # first, as a tar starts with a name, which may look like any signature
        return TarArchive(raw, stream)
    if head.startswith(b"PK"):
        return ZipArchive(raw, stream)
    for signature, decompress in _DECOMPRESSORS.items():
        if head.startswith(signature):
            return TarArchive(raw, decompress(stream))
    raise CounterformError(
        "invalid_archive", "The file is not a zip, or a tar (plain, gzip, bzip2 or xz)."
    )


def _id_of(pair: Pair) -> str:
    row = pair.row
    if row and row.id:
        return row.id
    return word_mark_id(row.text) if row and row.text and not pair.file else default_id(pair.file)
