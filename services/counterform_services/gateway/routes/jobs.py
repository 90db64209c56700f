"""Jobs"""

import time

import orjson
from flask import Response

from counterform.api.jobs import AnyResult, Failure, FailureList, Job, JobList
from counterform.api.requests import (
    MAX_POLLED_JOBS,
    MAX_WAIT_SECONDS,
    DeleteJobRequest,
    JobsRequest,
    Paging,
    Waiting,
)
from counterform.errors import CounterformError
from counterform.options import Options
from counterform.store.jobs.record import JobRecord
from counterform_services.gateway.access import may_see
from counterform_services.gateway.long_polls import no_job
from counterform_services.gateway.paging import page_of, whole_number
from counterform_services.gateway.routing import Call, Routes
from counterform_services.gateway.submitting import job_response

routes = Routes()


@routes.declare("GET /v1/jobs/{job_id}", "search", Waiting, Job[AnyResult], while_restoring=True)
def get_job(call: Call[Waiting], job_id: str) -> Response:
    """Poll a job. A key sees its own jobs; an admin also sees those of its collections."""
    return job_response(call, call.long_polls.wait(_named(call, job_id), call.options.wait))


@routes.declare("GET /v1/jobs", "search", JobsRequest, JobList, while_restoring=True)
def get_jobs(call: Call[JobsRequest]) -> Response:
    """Poll many jobs at once."""
    ids = [id.strip() for id in call.options.ids.split(",") if id.strip()]
    if len(ids) > MAX_POLLED_JOBS:
        raise CounterformError("invalid_option", f"ids: at most {MAX_POLLED_JOBS} at once")
    deadline = time.monotonic() + min(call.options.wait, MAX_WAIT_SECONDS)
    jobs, missing = [], []
    results = call.store.results
    for id, job in zip(ids, results.find(ids), strict=True):
        is_seen = job and may_see(call.key, job)
        waited = job and is_seen and call.long_polls.wait(job, deadline - time.monotonic())
        if document := waited and results.document(waited):
            jobs.append(orjson.Fragment(document))
        else:
            missing.append(id)
    return Response(
        orjson.dumps({"jobs": jobs, "missing": missing}), content_type="application/json"
    )


@routes.declare("DELETE /v1/jobs/{job_id}", "search", DeleteJobRequest, Job[AnyResult])
def delete_job(call: Call[DeleteJobRequest], job_id: str) -> Response:
    """Cancel a job, or delete one that has ended, with its result.

    A canceled import keeps what it has added; any other write must not have started.
    """
    store = call.store
    job = store.jobs.cancel(_named(call, job_id))
    if job.status == "canceled" and job.type == "import":
        store.uploads.discard_receipt(job)
    is_deletable = job.ended and not job.rules.is_upkeep
    if is_deletable and (call.options.forget or not (job.rules.writes or job.status == "canceled")):
        store.results.delete(job)
    elif job.status != "canceled":
        how = " To delete its record, add forget=true." if is_deletable else ""
        raise CounterformError("not_cancelable", f"Its status is {job.status}.{how}")
    return Response(job.to_json(result=""), content_type="application/json")


@routes.declare("GET /v1/jobs/{job_id}/failures", "search", Paging, FailureList)
def list_failures(call: Call[Paging], job_id: str) -> FailureList:
    """List the files that an import, a backfill or a rebuild could not read, and why."""
    job = _named(call, job_id)

    def source(place: str, count: int) -> list[tuple[str, Failure]]:
        start = whole_number(place)
        found = call.store.results.failures(job, start, count)
        return [(str(number), failure) for number, failure in enumerate(found, start + 1)]

    failures, cursor = page_of(call.options, source)
    return FailureList(failures=failures, next_cursor=cursor)


def _named(call: Call[Options], job_id: str) -> JobRecord:
    if call.job is None:
        raise no_job(job_id)
    return call.job
