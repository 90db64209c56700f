"""Limits on the uploads that one gateway process has in hand, which cost it memory and threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from counterform.errors import CounterformError

Kind = Literal["file", "archive", "slow"]

LARGE_BYTES = 8 * 2**20
MOST_UPLOADS: dict[Kind, int] = {
    "file": 4,  # over LARGE_BYTES, and held whole in memory
    "archive": 16,  # over LARGE_BYTES, and passed to the bucket a part at a time, perhaps for hours
    "slow": 256,  # keeping a thread waiting, for the client's bytes or for a permit of another kind
}
_QUEUE_SECONDS = 10


class Permits:
    """The permits that one request holds: at most one of each kind."""

    def __init__(self, free: dict[Kind, threading.BoundedSemaphore]) -> None:
        self._free = free
        self._held: set[Kind] = set()

    def acquire(self, kind: Kind) -> None:
        """Take a permit unless the request has it, or raise `overloaded`.

        A large upload queues for a while, and counts as slow meanwhile.
        """
        if kind in self._held:
            return
        if not self._free[kind].acquire(blocking=False):
            if kind == "slow":
                raise CounterformError("overloaded", "Too many slow uploads are in progress.", 2)
            self.acquire("slow")
            if not self._free[kind].acquire(timeout=_QUEUE_SECONDS):
                raise CounterformError("overloaded", "Too many large uploads are in progress.", 2)
        self._held.add(kind)

    def release(self, *kinds: Kind) -> None:
        for kind in self._held.intersection(kinds):
            self._held.remove(kind)
            self._free[kind].release()


class UploadLimiter:
    """A small upload that arrives promptly needs no permit, so no other upload can hold it up."""

    def __init__(self) -> None:
        self._free = {kind: threading.BoundedSemaphore(n) for kind, n in MOST_UPLOADS.items()}

    @contextmanager
    def permits(self) -> Iterator[Permits]:
        """For one request. It starts with none, and all that it acquires are released after it."""
        permits = Permits(self._free)
        try:
            yield permits
        finally:
            permits.release(*MOST_UPLOADS)
