"""Reports"""

from typing import Literal

from flask import Response
from pydantic import Field

from counterform.api.jobs import Preview
from counterform.errors import CounterformError
from counterform.options import Options
from counterform.store.jobs.record import JobRecord
from counterform_services.gateway.access import may_see
from counterform_services.gateway.long_polls import no_job
from counterform_services.gateway.reports.document import POLICY, as_html
from counterform_services.gateway.reports.figures import gather_figures
from counterform_services.gateway.reports.search import Search
from counterform_services.gateway.reports.spreadsheet import as_csv
from counterform_services.gateway.routing import Call, Routes

routes = Routes()


class ReportRequest(Options):
    format: Literal["html", "csv"] = "html"
    preview: str | None = Field(
        None,
        max_length=64,
        description="The id of a preview job of the query's file. A search does not keep its "
        "upload, so the report shows it only if this is given. A `logo_id` needs none.",
    )
    title: str = Field("", max_length=1000, description="Names the query, such as by its file.")


@routes.declare("GET /v1/jobs/{job_id}/report", "search", ReportRequest, "text/*")
def get_report(call: Call[ReportRequest], job_id: str) -> Response:
    """Download a search that has succeeded, as one printable HTML file or as CSV."""
    options = call.options
    if call.job is None:
        raise no_job(job_id)
    search = Search.from_job(call.job, _result(call, call.job, "search"), options.title)
    if options.format == "csv":
        text = as_csv(search)
    else:
        text = as_html(search, *gather_figures(call, search, _preview(call)))
    name = f"search-{search.finished_at:%Y%m%d-%H%M%S}.{options.format}"
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Content-Security-Policy": POLICY,
        "X-Content-Type-Options": "nosniff",
    }
    return Response(text, mimetype=f"text/{options.format}", headers=headers)


def _preview(call: Call[ReportRequest]) -> Preview | None:
    if not (id := call.options.preview):
        return None
    job = call.store.jobs.get(id)
    if job is None or not may_see(call.key, job):
        raise no_job(id)
    if job.type == "preview":
        job = call.long_polls.wait_for_drawing(job)
    return Preview.model_validate_json(_result(call, job, "preview"))


def _result(call: Call[ReportRequest], job: JobRecord, type: str) -> str | bytes:
    if (job.type, job.status) != (type, "succeeded"):
        raise CounterformError(
            "invalid_request",
            f"A report needs a {type} that has succeeded. "
            f"Job {job.id} has the type {job.type} and the status {job.status}.",
        )
    if result := call.store.results.result(job):
        return result
    raise no_job(job.id)
