"""The matcher's jobs."""

from functools import partial
from typing import Any

from counterform.api.jobs import Duplicates, SearchResult, Written
from counterform.api.requests import DuplicatesRequest, SearchRequest
from counterform.description import Description
from counterform.filters import Filter, unknown_fields
from counterform.index import Index
from counterform.matching import Query, compare
from counterform.store.alerts import StandingSearch
from counterform.store.catalogue import BATCH
from counterform_services.matcher.replicas import Replicas
from counterform_services.runtime.work import Handlers, Work


def for_searches(replicas: Replicas) -> Handlers:
    return {"search": partial(search, replicas)}


def for_long_jobs(replicas: Replicas) -> Handlers:
    return {"duplicates": partial(duplicates, replicas), "watch": partial(look_back, replicas)}


def search(replicas: Replicas, work: Work) -> SearchResult:
    request = SearchRequest.model_validate(work.parameters)
    query = Query.from_bytes(work.job.inputs["query"])
    with replicas.current(work.job.collection, work.beat) as index:
        matches = index.rank(
            query, limit=request.limit, min_score=request.min_score, filter=request.filter
        )
        return SearchResult(matches=matches, **_coverage(index, request.filter))


def duplicates(replicas: Replicas, work: Work) -> Duplicates:
    request = DuplicatesRequest.model_validate(work.parameters)
    with replicas.current(work.job.collection, work.beat) as index:
        groups = index.duplicates(
            min_score=request.min_score,
            filter=request.filter,
            progress=lambda done, total: work.report(done=done, total=total),
        )
        work.store.jobs.renew(work.job, done=len(index), total=len(index))
        return Duplicates(groups=groups, **_coverage(index, request.filter))


def _coverage(index: Index, filter: Filter | None) -> dict[str, Any]:
    unknown = unknown_fields(filter, index.fields()) if filter else []
    return {"searched": index.count(filter), "unknown_fields": unknown}


def look_back(replicas: Replicas, work: Work) -> Written:
    """Check a new watch against the logos that were committed before it was."""
    store, collection, name = work.store, work.job.collection, work.parameters["id"]
    for watch in StandingSearch.among(store.catalogue.described(collection, "watches", [name])):
        query = Query.from_bytes(watch.query)
        with replicas.current(collection, work.beat) as index:
            matches = index.rank(query, limit=None, min_score=watch.min_score, filter=watch.filter)
        for start in range(0, len(matches), BATCH):
            work.report()
            work.require_memory()
            ids = [match.id for match in matches[start : start + BATCH]]
            for logo in store.catalogue.described(collection, "logos", ids):
                if logo.description and watch.covers(logo):
                    # The logo may have been replaced since the search.
                    comparison = compare(query, Description.from_bytes(logo.description))
                    if comparison.score >= watch.min_score:
                        store.alerts.raise_alert(collection, watch, logo, comparison)
    store.alerts.prune(collection, "watches", [name])
    return Written(collection=collection, id=name)
