"""Turns any exception into an HTTP answer: an RFC 9457 problem document with one of our codes."""

import errno

from flask import Response
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from counterform.errors import CounterformError
from counterform.store.connection import as_outage
from counterform.store.telemetry import Telemetry
from counterform_services.runtime.logs import log

_HTTP_ERRORS = {
    404: ("not_found", "No route has this path. /openapi.json lists them."),
    405: ("method_not_allowed", "The Allow header lists the methods that it takes."),
    413: ("file_too_large", "The request, or one of its fields, is over the limit."),
}


def refusal(telemetry: Telemetry, error: Exception) -> Response:
    """The answer to a request that raised `error`, which is also counted in the metrics."""
    known = _explained(error)
    telemetry.count("refusals", known.code)
    response = Response(
        known.problem().model_dump_json(), known.status, content_type="application/problem+json"
    )
    if known.status in (429, 503):
        response.headers["Retry-After"] = str(known.retry_after_seconds or 1)
    elif known.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif isinstance(error, MethodNotAllowed):
        response.headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
    response.headers["Cache-Control"] = "no-store"
    return response


def _explained(error: Exception) -> CounterformError:
    """`error` as one of ours. One that nothing expects is logged, and its text is not shown."""
    if isinstance(error, CounterformError):
        return error
    if isinstance(error, HTTPException):
        malformed = ("invalid_request", error.description or "The request cannot be read.")
        return CounterformError(*_HTTP_ERRORS.get(error.code or 0, malformed))
    if outage := as_outage(error):
        return outage
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return CounterformError("storage_full", "The gateway has no disk space for uploads.", 30)
    log.error("unexpected error", exc_info=error)
    return CounterformError("internal_error", "The gateway's log has the cause.")
