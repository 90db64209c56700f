"""The matcher's jobs."""

from functools import partial
from typing import Any

from counterform.api.jobs import Duplicates, SearchResult, WrittenWatch
from counterform.api.requests import DuplicatesRequest, SearchRequest
from counterform.description import Description
from counterform.filters import Filter, unknown_fields
from counterform.index import Index
from counterform.query import Query
from counterform.store.catalogue.reader import BATCH
from counterform.store.jobs.types import EXTRACT_QUERY
from counterform_services.matcher.replicas import Replicas
from counterform_services.runtime import watch_checks
from counterform_services.runtime.work import Handlers, Work


def for_searches(replicas: Replicas) -> Handlers:
    return {"search": partial(search, replicas)}


def for_long_jobs(replicas: Replicas) -> Handlers:
    return {"duplicates": partial(duplicates, replicas), "watch": partial(look_back, replicas)}


def search(replicas: Replicas, work: Work) -> SearchResult | None:
    """The second stage of a search: rank the collection by the query that an extractor made."""
    store, job = work.store, work.job
    request = SearchRequest.model_validate(job.parameters)
    query = Query.from_bytes(job.inputs["query"])
    with replicas.current(job.collection, query.keys, work.beat) as index:
        matches = index.rank(
            query,
            limit=request.limit,
            min_score=request.min_score,
            filter=request.filter,
            group_by=request.group_by,
        )
        coverage = _coverage(index, request.filter, request.group_by)
    if not set(query.keys) <= set(store.catalogue.signals(job.collection).in_use):
        # The collection has switched over since, so the index may lack what the query reads.
        store.jobs.hand_over(job, EXTRACT_QUERY)
        return None
    return SearchResult(matches=matches, text=Description(query.signals).text, **coverage)


def duplicates(replicas: Replicas, work: Work) -> Duplicates:
    store, job = work.store, work.job
    request = DuplicatesRequest.model_validate(job.parameters)
    keys = store.catalogue.signals(job.collection).in_use
    with replicas.current(job.collection, keys, work.beat) as index:
        groups = index.duplicates(
            min_score=request.min_score,
            filter=request.filter,
            progress=lambda done, total: work.report(done=done, total=total),
        )
        store.jobs.renew(job, done=len(index), total=len(index))
        return Duplicates(groups=groups, **_coverage(index, request.filter))


def look_back(replicas: Replicas, work: Work) -> WrittenWatch:
    """The second stage of setting a watch: check it against the logos committed before it."""
    store, collection, name = work.store, work.job.collection, work.job.parameters["id"]
    keys = store.catalogue.signals(collection).in_use
    [record] = store.catalogue.records(collection, "watches", [name], keys)
    watch_checks.check_alerted_logos(work, collection, watch=name)
    result = WrittenWatch(collection=collection, id=name)
    if record.slot.stored:
        watch = watch_checks.StandingSearch(record, keys)
        with replicas.current(collection, keys, work.beat) as index:
            found = index.rank(
                watch.query, limit=None, min_score=watch.min_score, filter=watch.filter
            )
            if watch.filter and len(index):
                result.unknown_fields = unknown_fields(watch.filter, index.fields())
        for start in range(0, len(found), BATCH):
            work.report()
            work.require_memory()
            ids = [match.id for match in found[start : start + BATCH]]
            watch_checks.check_logos(work, collection, ids, watch=name)
    return result


def _coverage(index: Index, filter: Filter | None, group_by: str | None = None) -> dict[str, Any]:
    """The fields of `api.jobs.Filtered`."""
    named = dict.fromkeys([*(filter or ()), *([group_by] if group_by else ())])
    unknown = unknown_fields(named, index.fields()) if named else []
    return {"searched": index.count(filter), "unknown_fields": unknown}
