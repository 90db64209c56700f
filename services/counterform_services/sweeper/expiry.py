"""Removing what is no longer needed: ended jobs' uploads, and tombstones."""

import time

from counterform.store import Store, recovery
from counterform.store.catalogue.packs import pack_name

# An upload is stored just before its job is recorded.
_UNCLAIMED_SECONDS = 300


class Expiry:
    """Each pass removes what the pass before found, by when Redis has that state on its disk."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sequence = 0
        self._spent_uploads: list[str] = []
        self._unclaimed_since: dict[str, float] = {}

    def expire(self) -> None:
        store = self._store
        sequence, spent = self._sequence, self._spent_uploads
        self._sequence, self._spent_uploads = 0, []
        if store.state.phase() != "ready":
            return
        before = min(
            pack_name(sequence), store.compactor.earliest_unsettled() or pack_name(sequence)
        )
        if spent or store.writer.has_tombstones(before):
            recovery.raise_horizon(store, sequence)
            store.writer.drop_tombstones(before)
            for name in spent:
                store.bucket.remove(name)
        found = self._find_spent_uploads()
        self._sequence, self._spent_uploads = store.state.advance_sequence(), found

    def _find_spent_uploads(self) -> list[str]:
        uploads = list(self._store.uploads.all())
        jobs = self._store.results.find([job_id for job_id, _ in uploads])
        now, spent, unclaimed = time.monotonic(), [], {}
        for (_, name), job in zip(uploads, jobs, strict=True):
            if job is None:
                unclaimed[name] = self._unclaimed_since.get(name, now)
            if job.ended if job else now - unclaimed[name] > _UNCLAIMED_SECONDS:
                spent.append(name)
        self._unclaimed_since = unclaimed
        return spent
