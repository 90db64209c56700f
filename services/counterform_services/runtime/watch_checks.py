"""Checking logos against their collection's watches, by the rule in `counterform.store.alerts`.

Whoever changes a logo or a watch checks it after committing it. So of a logo and a watch that
arrive together, at least one sees the other. Extractors check logos, and matchers new watches.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from pydantic import TypeAdapter

from counterform.artwork import Artwork
from counterform.description import Description, describe_artwork
from counterform.filters import Filter, predicate
from counterform.index.watches import WatchSet
from counterform.options import SIGNAL_OF_INPUT
from counterform.query import Query, compare, query_of
from counterform.signals.registry import name_of
from counterform.store.alerts import Hit
from counterform.store.catalogue.reader import Catalogue, Record
from counterform.store.catalogue.signals import SignalKeys, require_known
from counterform_services.runtime.work import Work

_FILTER: TypeAdapter[Filter] = TypeAdapter(Filter)


class StandingSearch:
    """A stored watch, ready to be compared with logos."""

    def __init__(self, record: Record, keys: SignalKeys) -> None:
        assert record.slot.stored is not None
        options = record.slot.stored.options
        self.record = record
        self.query = _query(description_of(record), keys)
        self.min_score: float = options["min_score"]
        self.filter = _FILTER.validate_python(options.get("filter") or {})
        self._passes = predicate(self.filter)
        self._covers_after = record.slot.covers_after

    def covers(self, logo: Record) -> bool:
        slot = logo.slot
        return slot.arrived > self._covers_after and self._passes(slot.metadata)


class _Watches:
    def __init__(self, records: Iterable[Record], keys: SignalKeys) -> None:
        self.records = {record.id: record for record in records}
        self._searches = {
            n: StandingSearch(r, keys) for n, r in self.records.items() if r.slot.stored
        }
        self._set = WatchSet({n: (s.query, s.min_score) for n, s in self._searches.items()})

    def hits(self, work: Work, logos: Sequence[Record]) -> Iterator[Hit]:
        descriptions = [description_of(logo) for logo in logos]
        for name, position, _ in self._set.check(descriptions):
            if (search := self._searches[name]).covers(logos[position]):
                work.beat()
                comparison = compare(search.query, descriptions[position])
                yield Hit(search.record, logos[position], comparison)


def description_of(record: Record) -> Description:
    """What Redis holds for a mark, with its words as they were last corrected.

    Text needs no image to be described, so a correction is only ever stored as text.
    """
    signals = {key: data for key, data in record.signals.items() if data}
    if record.slot.correction:
        keys = [key for key in record.signals if name_of(key) == SIGNAL_OF_INPUT["text"]]
        signals = {key: data for key, data in signals.items() if key not in keys}
        if text := record.slot.correction[1]:
            signals |= describe_artwork(Artwork(b"", text=text), keys).signals
    return Description(signals)


def check_logos(
    work: Work,
    collection: str,
    ids: Sequence[str],
    *,
    watch: str | None = None,
    is_rebuild: bool = False,
) -> None:
    """Give these logos, stored or not, just the alerts that they are due: all, or one watch's."""
    store, catalogue = work.store, work.store.catalogue
    while ids:
        keys = require_known(catalogue.signals(collection).in_use)
        if watch is None:
            watches = _all_watches(
                catalogue, collection, catalogue.watch_revision(collection), keys
            )
        else:
            watches = _Watches(catalogue.records(collection, "watches", [watch], keys), keys)
        standing = store.alerts.of_logos(collection, ids)
        standing = [alert for alert in standing if watch in (None, alert.document["watch"])]
        logos = {logo.id: logo for logo in catalogue.records(collection, "logos", ids, keys)}
        hits = list(watches.hits(work, [logo for logo in logos.values() if logo.slot.stored]))
        if not (hits or standing):
            return
        # An erased watch is not among all the watches, but may have a slot still.
        gone = list({alert.document["watch"] for alert in standing} - watches.records.keys())
        records = {r.id: r for r in catalogue.records(collection, "watches", gone, ())}
        if any(record.slot.stored for record in records.values()):
            continue  # it was set just now
        records |= watches.records
        stale = store.alerts.settle(
            collection, hits, standing, logos, records, work.job, is_rebuild=is_rebuild
        )
        ids = sorted(stale)


def check_alerted_logos(
    work: Work, collection: str, *, watch: str | None = None, is_rebuild: bool = False
) -> None:
    """Remove or update the alerts that there are: all, or one watch's."""
    for ids in work.store.alerts.alerted_logos(collection, watch):
        work.report()
        check_logos(work, collection, ids, watch=watch, is_rebuild=is_rebuild)


def check_collection(work: Work, collection: str, *, is_rebuild: bool = False) -> None:
    """Check every logo against every watch."""
    check_alerted_logos(work, collection, is_rebuild=is_rebuild)
    catalogue, ids = work.store.catalogue, [""]
    while catalogue.watch_revision(collection) and (
        ids := catalogue.ids(collection, "logos", ids[-1])
    ):
        work.report()
        check_logos(work, collection, ids, is_rebuild=is_rebuild)


@lru_cache(maxsize=16)
def _all_watches(
    catalogue: Catalogue, collection: str, revision: bytes | None, keys: SignalKeys
) -> _Watches:
    """`revision` must have been read after the logos were committed. It only keys the cache."""
    batches = catalogue.scan(collection, "watches", keys)
    return _Watches((record for batch in batches for record in batch), keys)


@lru_cache(maxsize=4096)
def _query(description: Description, keys: SignalKeys) -> Query:
    """Setting one watch of a thousand need not prepare the others again."""
    return query_of(description, keys)
