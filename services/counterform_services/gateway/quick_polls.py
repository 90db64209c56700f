"""A shortcut past Flask for `GET /v1/jobs/{id}` with no options.

Most requests are such polls, and setting up Flask's request context would be half of their cost.
The shortcut makes the same checks and gives the same answers as the route in `routes/jobs.py`.
"""

import re
import time
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from counterform.store import Store
from counterform_services.gateway.access import Authenticator
from counterform_services.gateway.long_polls import no_job
from counterform_services.gateway.refusals import refusal
from counterform_services.gateway.routes import jobs

_ROUTE = next(route for route in jobs.routes if route.handler is jobs.get_job)
_PATH = re.compile(_ROUTE.path.format(job_id="([0-9a-f]+)"))
_HEADERS = ("Content-Type", "application/json"), ("Cache-Control", "no-store")


def with_quick_polls(
    app: WSGIApplication, authenticator: Authenticator, store: Store
) -> WSGIApplication:
    """Answer a poll that has no options, and pass every other request on to `app`."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        is_plain = environ["REQUEST_METHOD"] == _ROUTE.method and not environ["QUERY_STRING"]
        if not (is_plain and (path := _PATH.fullmatch(environ["PATH_INFO"]))):
            return app(environ, start_response)
        started, status = time.perf_counter(), 200
        try:
            _, job = authenticator.admit(environ, _ROUTE, path[1])
            if not (document := job and store.results.document(job)):
                raise no_job(path[1])
            body: Iterable[bytes] = [document]
            start_response("200 OK", list(_HEADERS))
        except Exception as error:
            response = refusal(store.telemetry, error)
            body, status = response(environ, start_response), response.status_code
        seconds = time.perf_counter() - started
        store.telemetry.observe("request_seconds", seconds, _ROUTE.handler.__name__, str(status))
        return body

    return application
