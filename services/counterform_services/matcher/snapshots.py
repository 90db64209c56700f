"""A collection's snapshot on this host, which all its matcher processes map."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from counterform.errors import CounterformError
from counterform.index import Index
from counterform.store.catalogue.changes import order_of


class Snapshots:
    """A folder that holds one snapshot, named after its position in the change log."""

    def __init__(self, root: Path, collection: str) -> None:
        self.folder = root / hashlib.sha256(collection.encode()).hexdigest()[:32]

    def latest(self) -> str | None:
        return max((path.name for path in self.folder.glob("[0-9]*")), key=order_of, default=None)

    def open(self, position: str) -> Index | None:
        """None if it was replaced meanwhile, is damaged, or comes from another release."""
        try:
            return Index.open(self.folder / position)
        except (OSError, CounterformError):
            return None

    @contextmanager
    def writing(self, beat: Callable[[], None]) -> Iterator[None]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.folder / "lock")
        while not lock.is_locked:
            try:
                lock.acquire(timeout=1)
            except Timeout:
                beat()
        try:
            yield
        finally:
            lock.release()

    def publish(self, index: Index, position: str, beat: Callable[[], None]) -> None:
        """Make this the one snapshot. Call it while `writing`."""
        shutil.rmtree(self.folder / position, ignore_errors=True)
        index.save(self.folder / position, beat)
        for path in self.folder.iterdir():
            if path.is_dir() and path.name != position:
                shutil.rmtree(path, ignore_errors=True)
