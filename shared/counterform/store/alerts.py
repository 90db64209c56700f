"""Alerts, and the one rule that says which there are.

An alert stands exactly while its watch covers its logo and the two score enough. A watch covers a
logo whose present image arrived after the watch was first set, and whose metadata passes the
watch's filter. So alerts follow from the slots, and Redis alone holds them.

Two facts about an alert do not follow, and are kept in the bucket like any write: its dismissal,
and its *raising*, the time when it was raised if that was not when the later image arrived. Both
count only for the images that they were made for.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from counterform.api.resources import Alert
from counterform.results import Comparison
from counterform.store import scripts
from counterform.store.catalogue.packs import Entry, Pack, Shelf, pack_name, sequence_of
from counterform.store.catalogue.reader import BATCH, Catalogue, Record
from counterform.store.catalogue.slots import Slot
from counterform.store.catalogue.writer import CatalogueWriter
from counterform.store.connection import Redis, moment
from counterform.store.jobs.record import JobRecord

_FACT_SHELVES: tuple[Shelf, ...] = ("dismissals", "raisings")


class Hit(NamedTuple):
    """A watch that covers a logo, and scores enough against it."""

    watch: Record
    logo: Record
    comparison: Comparison


@dataclass(frozen=True, slots=True)
class StoredAlert:
    id: str
    document: dict[str, Any]  # as `AlertStore.settle` writes it
    raised: int  # a sequence
    dismissed: bool

    @property
    def since(self) -> int:
        """When the later of its two images arrived; 0 if that was under store format 1."""
        return int(self.document.get("since", 0))

    def resource(self) -> Alert:
        raised_at = moment(self.raised)
        return Alert(id=self.id, dismissed=self.dismissed, raised_at=raised_at, **self.document)

    def dismissal(self, dismissed: bool) -> Entry:
        """The write that dismisses this alert, or reopens it."""
        return Entry("put" if dismissed else "erase", self.id, options={"since": self.since})


class AlertStore:
    def __init__(self, redis: Redis, catalogue: Catalogue, writer: CatalogueWriter) -> None:
        self._redis = redis
        self._catalogue = catalogue
        self._writer = writer
        self._run = scripts.load(redis, "alerts")

    # Reading

    def get(self, collection: str, ids: Sequence[str]) -> list[StoredAlert]:
        """Those of the alerts that exist."""
        if not ids:
            return []
        pipeline = self._redis.pipeline().hmget(f"cf:alerts:{collection}", ids)
        documents, places = pipeline.zmscore(f"cf:alert-order:{collection}", ids).execute()
        facts, alerts = self._facts(collection, ids), []
        for id, data, place in zip(ids, documents, places, strict=True):
            if data:
                # In store format 1, an alert's place in the order is all that tells its time.
                document = {"arrived": int(place), **orjson.loads(data)}
                alerts.append(_with_facts(id, document, *facts[id]))
        return alerts

    def in_order(
        self, collection: str, after: int, count: int, *, newest_first: bool
    ) -> list[tuple[str, Alert | None]]:
        """The next alerts in the order of their raising, each with the cursor that follows it."""
        low, high = ("+inf", "-inf") if newest_first else ("-inf", "+inf")
        found = self._redis.zrange(
            f"cf:alert-order:{collection}",
            f"({after}" if after else low,
            high,
            desc=newest_first,
            byscore=True,
            withscores=True,
            offset=0,
            num=count,
        )
        stored = self.get(collection, [id.decode() for id, _ in found])
        alerts = {alert.id: alert.resource() for alert in stored}
        return [(str(int(place)), alerts.get(id.decode())) for id, place in found]

    def of_logos(self, collection: str, ids: Sequence[str]) -> list[StoredAlert]:
        return self.get(collection, [id.decode() for id in self._run("of_logos", collection, *ids)])

    def collections(self) -> set[str]:
        """Those that have alerts."""
        keys = self._redis.scan_iter("cf:alerts:*", count=10_000)
        return {key.decode().removeprefix("cf:alerts:") for key in keys}

    def alerted_logos(self, collection: str, watch: str | None = None) -> Iterator[list[str]]:
        """In batches, the logos that have an alert: of one watch, or of any."""
        prefix = "logos" if watch is None else f"watches/{watch}"
        index, after, end = f"cf:alert-index:{collection}", f"({prefix}/", f"({prefix}0"
        while members := self._redis.zrangebylex(index, after, end, 0, BATCH):
            after = f"({members[-1].decode()}"
            ids = [member.decode().rpartition("/")[2] for member in members]
            yield sorted({alert.document["logo_id"] for alert in self.get(collection, ids)})

    # Writing

    def settle(
        self,
        collection: str,
        hits: Sequence[Hit],
        standing: Sequence[StoredAlert],
        logos: Mapping[str, Record],
        watches: Mapping[str, Record],
        job: JobRecord,
        *,
        is_rebuild: bool = False,
    ) -> set[str]:
        """Raise or update an alert for each of `hits`, and remove the others of `standing`.

        `logos` and `watches` are the records that were compared. Returns the logos to check again,
        because one of those has changed since. A rebuild's alerts are not new: they keep their
        times, and webhooks do not hear of them.
        """
        due = {_alert_id(collection, hit.watch, hit.logo): hit for hit in hits}
        earlier = {alert.id: alert for alert in standing}
        cause = 0 if is_rebuild else sequence_of(job.pack) if job.pack else job.created
        upgraded = int(self._redis.hget("cf:state", "upgraded") or 0) if due else 0
        facts, changes, raisings = self._facts(collection, list(due)), [], {}
        for id, (watch, logo, comparison) in due.items():
            arrived = max(watch.slot.arrived, logo.slot.arrived)
            # Format 1 dated an image by its latest resending, which must not undo a dismissal.
            times = {"arrived": arrived, "since": arrived if arrived > upgraded else 0}
            shown = comparison.model_dump(include={"score", "scores", "explanation"}, mode="json")
            document = {"watch": watch.id, "logo_id": logo.id, **times, **shown}
            alert = _with_facts(id, document, *facts[id])
            is_new = id not in earlier or earlier[id].since < alert.since
            raised = max(alert.raised, cause) if is_new else earlier[id].raised
            if raised != alert.raised:
                raisings[id] = raised
            is_announced = int(not (is_rebuild or alert.dismissed))
            pair = logo.id, logo.slot_bytes, watch.id, watch.slot_bytes
            changes.append((id, *pair, orjson.dumps(document), is_announced))
        ended = []
        for id in earlier.keys() - due.keys():
            document = earlier[id].document
            logo, watch = logos[document["logo_id"]], watches[document["watch"]]
            changes.append((id, logo.id, logo.slot_bytes, watch.id, watch.slot_bytes, b"", 0))
            both_stand = logo.slot.stored and watch.slot.stored
            if not both_stand or _alert_id(collection, watch, logo) != id:
                ended.append(id)  # for good, unlike one whose logo has only left the filter
        self._record_raisings(collection, raisings)
        for shelf in _FACT_SHELVES:
            # With no lease: what a job has committed needs its alerts even if it is then canceled.
            self._writer.forget(collection, shelf, ended, pack_name(cause), None)
        stale = set()
        for start in range(0, len(changes), BATCH):
            arguments = (value for change in changes[start : start + BATCH] for value in change)
            stale |= {id.decode() for id in self._run("settle", collection, *arguments)}
        return stale

    def order_by_time(self, collection: str) -> None:
        """Put the alerts in the order of their times, after a rebuild has raised them by logo."""
        order = f"cf:alert-order:{collection}"
        places = {id.decode(): at for id, at in self._redis.zrange(order, 0, -1, withscores=True)}
        ids = list(places)
        times = sorted(
            (alert.raised, places[alert.id], alert.id)
            for start in range(0, len(ids), BATCH)
            for alert in self.get(collection, ids[start : start + BATCH])
        )
        if times:  # they trade places, so all still come after any cursor from before the rebuild
            traded = zip((id for *_, id in times), places.values(), strict=False)
            self._redis.zadd(order, dict(traded), xx=True)

    def _facts(self, collection: str, ids: Sequence[str]) -> dict[str, tuple[Slot, Slot]]:
        """Each alert's dismissal and raising."""
        dismissals, raisings = (self._catalogue.slots(collection, s, ids) for s in _FACT_SHELVES)
        return dict(zip(ids, zip(dismissals, raisings, strict=True), strict=True))

    def _record_raisings(self, collection: str, sequences: Mapping[str, int]) -> None:
        entries = [Entry("put", id, options={"sequence": at}) for id, at in sequences.items()]
        for start in range(0, len(entries), BATCH):
            some = entries[start : start + BATCH]
            digest = hashlib.sha256(" ".join(entry.id for entry in some).encode()).hexdigest()
            name = f"{pack_name(max(sequences.values()))}-{digest[:16]}"
            self._writer.record(Pack(name, collection, "raisings", some))


def _alert_id(collection: str, watch: Record, logo: Record) -> str:
    assert logo.slot.stored is not None
    sha256, options = logo.slot.stored.image["sha256"], logo.slot.stored.options
    # The words of an image may be given or corrected, and it stays the same image.
    image = sha256, {name: value for name, value in options.items() if name != "text" or not sha256}
    identity = orjson.dumps([collection, watch.id, logo.id, *image], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(identity).hexdigest()[:32]


def _with_facts(id: str, document: dict[str, Any], dismissal: Slot, raising: Slot) -> StoredAlert:
    """The alert, with those of the two facts that were made for the images which it has now."""
    since = document.get("since", 0)
    raised = raising.stored.options["sequence"] if raising.stored else -1
    dismissed = bool(dismissal.stored and dismissal.stored.options.get("since", 0) >= since)
    return StoredAlert(id, document, raised if raised >= since else document["arrived"], dismissed)
