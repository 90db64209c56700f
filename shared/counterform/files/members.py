"""What the zip and tar readers share: an archive's members (its files), and the limits on them.

The limits are checked against the sizes that headers declare, before anything is expanded.
"""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from counterform.errors import CounterformError
from counterform.files.ids import is_clutter
from counterform.files.raw_archive import RawArchive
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


class Member(NamedTuple):
    """A file in an archive."""

    path: str  # as `clean_path` gives it; empty for a folder
    size_bytes: int
    place: Any  # whatever its archive's `_read` needs to find it
    defect: str | None  # why it cannot be read, as the end of a sentence that starts "The file"
    # The name's bytes, if their encoding is unknown. `path` then spells them as %XX.
    undecoded_name: bytes = b""
    folder: str = ""  # the sender's folder that `path` starts in; see `tars.FOLDER_KEYWORD`

    @property
    def full_path(self) -> str:
        """The path as the sender knows it. CSV rows are matched with it, but ids omit `folder`."""
        return f"{self.folder}/{self.path}" if self.folder else self.path


class Archive(ABC):
    """A reader of one format. `stream` gives the bytes of `raw`, buffered and decompressed."""

    def __init__(self, raw: RawArchive, stream: io.BufferedIOBase) -> None:
        self._raw = raw
        self._stream = stream
        self._max_expanded_bytes = min(
            MAX_EXPANDED_BYTES, EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION * raw.size_bytes
        )

    def files(self) -> list[Member]:
        """List the files in stored order, without folders or clutter such as `.DS_Store`."""
        files = []
        expanded_bytes = listing_bytes = 0
        with self._raw.damage_as("The archive is damaged or cut short"):
            for count, member in enumerate(self._members(), 1):
                expanded_bytes += member.size_bytes
                listing_bytes += len(member.full_path)
                self._check_expansion(expanded_bytes)
                check_listing(count, listing_bytes)
                if len(member.full_path) > MAX_PATH_LENGTH:
                    raise ValueError(f"a path is over {MAX_PATH_LENGTH:,} characters long")
                if member.path and not is_clutter(member.path):
                    files.append(member)
                if count % 1000 == 0:
                    self._raw.report_progress()
        return files

    def read(self, member: Member, max_bytes: int = MAX_IMAGE_BYTES) -> bytes | CounterformError:
        """Return the file's bytes, or the error that fails this file alone.

        An error that is raised instead, such as an outage of the store, concerns the whole import.
        """
        if member.defect:
            return CounterformError("invalid_archive", f"The file {member.defect}")
        if not member.size_bytes:
            return CounterformError("empty_file", "The file is empty.")
        if member.size_bytes > max_bytes:
            return CounterformError(
                "file_too_large",
                f"The file has {member.size_bytes:,} bytes; the limit is {max_bytes:,}.",
            )
        try:
            with self._raw.damage_as("The file cannot be unpacked"):
                return self._read(member)
        except CounterformError as error:
            if error is self._raw.fault:
                raise
            return error

    @abstractmethod
    def _members(self) -> Iterator[Member]: ...

    @abstractmethod
    def _read(self, member: Member) -> bytes: ...

    def _check_expansion(self, expanded_bytes: int) -> None:
        if expanded_bytes > self._max_expanded_bytes:
            raise CounterformError(
                "archive_too_large",
                f"The archive expands to over {self._max_expanded_bytes:,} bytes, the limit for "
                "one of its size. Split it, or pack it without compression.",
            )


def check_listing(count: int, listing_bytes: int) -> None:
    """Refuse an archive whose list of `count` entries would take too much memory."""
    if count > MAX_ENTRIES or listing_bytes > MAX_LISTING_BYTES:
        raise CounterformError(
            "archive_too_large",
            f"The archive has over {MAX_ENTRIES:,} entries, or their names take over "
            f"{MAX_LISTING_BYTES:,} bytes. Split it.",
        )


class GuardedStream:
    """A stream whose subclass adds a `read` that refuses oversized requests.

    `zipfile` and `tarfile` read as many bytes as a header claims, however many that is.
    """

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self.stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
