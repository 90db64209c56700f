"""Comparing Redis with the bucket after a restart, so that a loss never passes unnoticed.

Redis refuses all work from when it restarts until `check` has passed it. If the bucket holds writes
that it lacks, `check` starts a rebuild, and Redis is "restoring" until that job ends.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from pydantic import BaseModel
from redis.exceptions import LockError

from counterform.errors import CounterformError
from counterform.store import Store
from counterform.store.catalogue.packs import pack_name, sequence_of
from counterform.store.jobs.record import JobRecord, new_job_id
from counterform.store.migration import migrate_redis
from counterform.versions import STORE_FORMAT, require_readable

STAMP = "counterform.json"
_LOCK = "cf-recovery"  # outside the keys that a wipe removes


class Stamp(BaseModel):
    """The bucket's own record."""

    format: int
    id: str
    # Erases and archives from before this sequence may be gone from the bucket. A Redis that has
    # not reached it cannot be brought up to date by replaying later packs.
    horizon: int = 0
    upgraded: int = 0  # the sequence at which it left store format 1, if it ever had that


def check(store: Store, *, afresh: bool = False) -> str | None:
    """Put Redis in service, by way of a rebuild if it lacks anything. Returns what it found.

    `afresh` discards what Redis holds, jobs included, as is needed after restoring the bucket.
    """
    if not afresh and not _needs_attention(store):
        return None
    with _exclusively(store):
        if not afresh and not _needs_attention(store):
            return None
        stamp = _read_stamp(store)
        run, attempt = store.state.run("notice_restart"), secrets.token_hex(8)
        state = store.state.fields()
        _refuse_foreign(state, stamp, afresh)
        known = int(state.get("sequence" if "checked" in state else "known", 0))
        if afresh or "store" not in state or known < stamp.horizon:
            finding, after = "Redis is empty or too far behind the bucket", 0
            _wipe(store)
            state = {}
        else:
            finding, after = "Redis lacks writes that the bucket has", known + 1
        if is_migrated := int(state.get("format", STORE_FORMAT)) < STORE_FORMAT:
            migrate_redis(store.redis)
        after = min(after, int(state.get("restoring_after", after)))

        pipeline = store.redis.pipeline().hdel("cf:state", "checked")
        pipeline.hset("cf:state", mapping={"attempt": attempt, "known": known}).execute()
        store.keys.documents.reload()
        store.webhooks.documents.reload()
        fields: list[str | int] = ["store", stamp.id, "format", STORE_FORMAT]
        fields += ["upgraded", stamp.upgraded]
        if behind := "restoring" in state or _has_packs(store, after):
            after = 0 if is_migrated else after
            fields += ["restoring", job_id := new_job_id(), "restoring_after", after]
            start_rebuild(store, job_id, after)
        elif is_migrated:
            start_rebuild(store, new_job_id())
        for receipt in store.uploads.receipts():  # one that Redis still has is left as it is
            store.jobs.create("import", **receipt)
            store.state.advance_sequence(sequence_of(receipt["pack"]))
        store.state.advance_sequence(stamp.horizon)
        store.state.run("pass_check", run, attempt, store.settings.lease_seconds * 1e6, *fields)
        return f"{finding}: rebuilding" if behind else "Redis agrees with the bucket"


def start_rebuild(store: Store, job_id: str, after: int = 0) -> JobRecord:
    """Start a job that replays the packs from the sequence `after` on."""
    return store.jobs.create("rebuild", id=job_id, parameters={"after": after})


def raise_horizon(store: Store, sequence: int) -> None:
    """From now on, a Redis that comes back from before `sequence` is rebuilt in full."""
    with _exclusively(store):
        stamp = _read_stamp(store)
        if stamp.horizon < sequence:
            stamp.horizon = sequence
            store.bucket.put(STAMP, stamp.model_dump_json().encode())


def _has_packs(store: Store, after: int) -> bool:
    return any(islice(store.packs.after(pack_name(after)), 1)) or (
        not after and any(islice(store.packs.about_signals(), 1))
    )


def _needs_attention(store: Store) -> bool:
    state = store.state.fields()
    if "checked" not in state or int(state["format"]) < STORE_FORMAT:
        return True
    if "restoring" not in state:
        return False
    rebuild = store.jobs.get(state["restoring"])
    return rebuild is None or rebuild.ended


def _refuse_foreign(state: dict[str, str], stamp: Stamp, afresh: bool) -> None:
    if not afresh and state.get("store", stamp.id) != stamp.id:
        raise CounterformError(
            "incompatible_data",
            "Redis holds the catalogue of another bucket. Check COUNTERFORM_S3_ENDPOINT and "
            "COUNTERFORM_S3_BUCKET, or discard that catalogue with `counterform rebuild --afresh`.",
        )


def _read_stamp(store: Store) -> Stamp:
    if not store.bucket.exists():
        store.bucket.create()
    data = store.bucket.get(STAMP)
    if data is None:
        data = Stamp(format=STORE_FORMAT, id=secrets.token_hex(16)).model_dump_json().encode()
        store.bucket.put(STAMP, data)
    stamp = Stamp.model_validate_json(data)
    require_readable("The bucket", stamp.format)
    if stamp.format < STORE_FORMAT:  # earlier releases refuse the bucket from here on
        seconds, microseconds = store.redis.time()
        stamp.format, stamp.upgraded = STORE_FORMAT, seconds * 10**6 + microseconds
        store.bucket.put(STAMP, stamp.model_dump_json().encode())
    return stamp


def _wipe(store: Store) -> None:
    store.redis.delete("cf:state")
    keys = store.redis.scan_iter("cf:*", count=1000)
    while batch := list(islice(keys, 1000)):
        store.redis.unlink(*batch)


@contextmanager
def _exclusively(store: Store) -> Iterator[None]:
    lock = store.redis.lock(_LOCK, store.settings.lease_seconds, blocking_timeout=2)
    if not lock.acquire():
        raise CounterformError("unavailable", "Another process is checking Redis.", 1)
    try:
        yield
    finally:
        with suppress(LockError):
            lock.release()
