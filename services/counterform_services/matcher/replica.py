"""One process's index of one collection: the host's snapshot, plus the changes since.

A small collection has no snapshot. It is read from Redis, and so holds no file open.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from counterform.index import Index
from counterform.signals import registry
from counterform.store import Store
from counterform.store.catalogue.changes import order_of
from counterform.store.catalogue.reader import Record, no_collection
from counterform.store.catalogue.signals import SignalKeys
from counterform_services.matcher.snapshots import Snapshots
from counterform_services.runtime.logs import log
from counterform_services.runtime.watch_checks import description_of

Beat = Callable[[], None]  # called often during long work, to show that it goes on

FEWEST_IN_A_SNAPSHOT = 5_000  # logos


@dataclass
class View:
    """An index that reflects at least the changes up to `position` in the change log."""

    index: Index
    position: str
    snapshot: str | None  # the position of the snapshot that it was opened from
    opened_at: float = field(default_factory=time.monotonic)

    def has(self, keys: SignalKeys) -> bool:
        return set(keys) <= set(self.index.keys)


class Replica:
    def __init__(self, store: Store, collection: str, snapshots: Snapshots) -> None:
        self._store = store
        self._collection = collection
        self._lock = threading.Lock()
        self.snapshots = snapshots
        self.view: View | None = None
        self.used_at = time.monotonic()

    @contextmanager
    def current(self, head: str, keys: SignalKeys, beat: Beat) -> Iterator[Index]:
        """The index, for this thread alone, once it reflects the change at `head`.

        It has those of the signals `keys` that the collection still keeps.
        """
        while not self._lock.acquire(timeout=1):
            beat()  # another thread is loading it, which takes minutes for a million logos
        try:
            view = self.view
            if not (
                view
                and (view.has(keys) or self.has_kept_signals())
                and self._follow(view, head, beat)
            ):
                self.view = view = None  # frees its memory before the next is loaded
                self.view = view = self._opened(head, keys, beat)
            yield view.index
            self.used_at = time.monotonic()
        finally:
            self._lock.release()

    def has_kept_signals(self) -> bool:
        """Whether the index is of just the signals that the collection uses or wants."""
        return self.view is not None and set(self.view.index.keys) == set(self._kept_keys())

    def renew(self, head: str, beat: Beat, *, may_build: bool) -> None:
        """Move to a better index, if there is one, while searches go on in the present one.

        That is a newer snapshot, which frees the changes held here, or an index of the signals that
        the collection has now. Only a process that `may_build` makes a large one from Redis.
        """
        view, keys, better = self.view, self._kept_keys(), None
        if view is None:
            return
        if self.snapshots.latest() not in (None, view.snapshot):
            better = self._from_snapshot(head, keys, beat)
        is_outdated = set((better or view).index.keys) != set(keys)
        if is_outdated and (may_build or len(view.index) < FEWEST_IN_A_SNAPSHOT):
            better = self._from_redis(head, keys, beat)
        if better:
            with self._lock:
                self.view = better

    def save(self, beat: Beat) -> None:
        with self._lock, self.snapshots.writing(beat):
            if self.view:
                self.view = self._published(self.view, beat)

    def _kept_keys(self) -> SignalKeys:
        kept = self._store.catalogue.signals(self._collection).kept
        return tuple(key for key in kept if key in registry.SIGNALS)

    def _opened(self, head: str, needed: SignalKeys, beat: Beat) -> View:
        kept = self._kept_keys()
        needed = tuple(key for key in needed if key in kept)
        return self._from_snapshot(head, needed, beat) or self._from_redis(head, kept, beat)

    def _follow(self, view: View, head: str, beat: Beat) -> bool:
        """Apply the changes up to `head`. False if the log no longer reaches back to the view."""
        while view.position != head:
            beat()
            batch = self._store.changes.after(self._collection, view.position)
            if batch is None:
                return False
            ids, position = batch
            catalogue, index = self._store.catalogue, view.index
            _apply(index, catalogue.records(self._collection, "logos", ids, index.keys))
            at_end, view.position = position == view.position, position
            if at_end or order_of(position) > order_of(head):
                break
        return True

    def _from_snapshot(self, head: str, keys: SignalKeys, beat: Beat) -> View | None:
        """The host's snapshot, brought up to date, if there is one and it has these signals."""
        position = self.snapshots.latest()
        if position and (index := self.snapshots.open(position)) is not None:
            view = View(index, position, position)
            if view.has(keys) and self._follow(view, head, beat):
                return view
        return None

    def _from_redis(self, head: str, keys: SignalKeys, beat: Beat) -> View:
        """An index of just these signals. A large one also becomes the host's snapshot."""
        [count] = self._store.catalogue.counts([self._collection])
        if count < FEWEST_IN_A_SNAPSHOT and self.snapshots.latest() is None:
            return self._load(keys, beat)
        try:
            with self.snapshots.writing(beat):
                # Another process may have done the work while this one waited.
                view = self._from_snapshot(head, keys, beat)
                if view and len(view.index.keys) == len(keys):
                    return view
                return self._published(self._load(keys, beat), beat)
        except OSError as error:
            log.warning("no snapshot can be kept", collection=self._collection, cause=str(error))
            return self._load(keys, beat)

    def _load(self, keys: SignalKeys, beat: Beat) -> View:
        position = self._store.changes.head(self._collection)
        if position is None:
            raise no_collection(self._collection)
        view = View(Index.of_keys(keys), position, None)
        for batch in self._store.catalogue.scan(self._collection, "logos", keys):
            beat()
            _apply(view.index, batch)
        return view

    def _published(self, view: View, beat: Beat) -> View:
        self.snapshots.publish(view.index, view.position, beat)
        log.info("snapshot saved", collection=self._collection, logos=len(view.index))
        mapped = self.snapshots.open(view.position)
        return view if mapped is None else View(mapped, view.position, view.position)


def _apply(index: Index, logos: Sequence[Record]) -> None:
    index.apply(
        (logo.id, description_of(logo) if logo.slot.stored else None, logo.slot.metadata)
        for logo in logos
    )
