"""What zip and tar archives share: a list of files, each read within limits."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from counterform.errors import CounterformError
from counterform.files.ids import is_clutter
from counterform.files.source import Source
from counterform.options import MAX_IMAGE_BYTES

MAX_ENTRIES = 3_000_000  # with folders and clutter: macOS adds a hidden file for each real one
MAX_PATH_LENGTH = 4096
MAX_LISTING_BYTES = 512 * 2**20
MAX_EXPANDED_BYTES = 4 * 2**40
# Uncompressed scans are mostly blank paper, and do shrink a hundredfold.
MAX_EXPANSION = 300
EXPANSION_ALLOWANCE_BYTES = 2**30

BUFFER_BYTES = 256 * 2**10
NOT_A_FILE = "is a link, a device or a sparse file. Put the plain file in the archive."


class Entry(NamedTuple):
    path: str  # empty for a folder
    size_bytes: int
    place: Any  # where its archive finds it
    defect: str | None  # why it cannot be read


class Archive(ABC):
    def __init__(self, source: Source, stream: io.BufferedIOBase) -> None:
        self._source = source
        self._stream = stream
        self._max_expanded_bytes = min(
            MAX_EXPANDED_BYTES, EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION * source.size_bytes
        )

    def files(self) -> list[Entry]:
        """Every file but clutter, in the order in which they are stored."""
        files = []
        expanded_bytes = listing_bytes = 0
        with self._source.damage_as("The archive is damaged or cut short"):
            for count, entry in enumerate(self._entries(), 1):
                expanded_bytes += entry.size_bytes
                listing_bytes += len(entry.path)
                self._check_expansion(expanded_bytes)
                check_listing(count, listing_bytes)
                if len(entry.path) > MAX_PATH_LENGTH:
                    raise ValueError(f"a path is over {MAX_PATH_LENGTH:,} characters long")
                if entry.path and not is_clutter(entry.path):
                    files.append(entry)
                if count % 1000 == 0:
                    self._source.report_progress()
        return files

    def read(self, entry: Entry, max_bytes: int = MAX_IMAGE_BYTES) -> bytes | CounterformError:
        """The file's bytes, or why this one file has none. An error that is raised ends all."""
        if entry.defect:
            return CounterformError("invalid_archive", f"The file {entry.defect}")
        if not entry.size_bytes:
            return CounterformError("empty_file", "The file is empty.")
        if entry.size_bytes > max_bytes:
            return CounterformError(
                "file_too_large",
                f"The file has {entry.size_bytes:,} bytes; the limit is {max_bytes:,}.",
            )
        try:
            with self._source.damage_as("The file cannot be unpacked"):
                return self._read(entry)
        except CounterformError as error:
            if error is self._source.fault:
                raise
            return error

    @abstractmethod
    def _entries(self) -> Iterator[Entry]: ...

    @abstractmethod
    def _read(self, entry: Entry) -> bytes: ...

    def _check_expansion(self, expanded_bytes: int) -> None:
        if expanded_bytes > self._max_expanded_bytes:
            raise CounterformError(
                "archive_too_large",
                f"The archive expands to over {self._max_expanded_bytes:,} bytes, the limit for "
                "one of its size. Split it, or pack it without compression.",
            )


def check_listing(count: int, listing_bytes: int) -> None:
    if count > MAX_ENTRIES or listing_bytes > MAX_LISTING_BYTES:
        raise CounterformError(
            "archive_too_large",
            f"The archive has over {MAX_ENTRIES:,} entries, or their names take over "
            f"{MAX_LISTING_BYTES:,} bytes. Split it.",
        )


class Proxy:
    """Lets a subclass refuse reads: `zipfile` and `tarfile` read as much as a header claims."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self.stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
