"""The gateway's entry point: runs the Flask application in granian's processes."""

import socket
import threading
from contextlib import closing, suppress
from ctypes import c_byte
from functools import partial
from multiprocessing.sharedctypes import RawValue
from multiprocessing.util import Finalize
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.server import MPServer
from redis import RedisError
from werkzeug.wsgi import ClosingIterator

from counterform.errors import CounterformError
from counterform.settings import PREFIX, Settings, load
from counterform_services.gateway.app import create_app
from counterform_services.gateway.long_polls import MOST_WAITERS, LongPolls
from counterform_services.gateway.timeouts import time_out_answers
from counterform_services.gateway.upload_limiter import MOST_UPLOADS
from counterform_services.runtime.background import die_with_parent, repeat_in_thread
from counterform_services.runtime.logs import configure_logs
from counterform_services.runtime.startup import open_store, run_service

# Long polls, waits for drawings and slow uploads each have a limit, and so can never take the spare
# threads. granian starts a thread only when it needs one.
_SPARE_THREADS = 256
_THREADS = 2 * MOST_WAITERS + MOST_UPLOADS["slow"] + _SPARE_THREADS
_GRACE_SECONDS = 5


def main() -> None:
    run_service("gateway", serve)


def load_app(stopping: c_byte) -> WSGIApplication:
    """Wire up one of granian's processes. `stopping` is shared memory that the parent sets."""
    settings = load(Settings)
    configure_logs("gateway", settings.log_level)
    die_with_parent()
    store = open_store(settings)
    repeat_in_thread(store.telemetry.flush, 1)
    timeout_seconds = settings.client_timeout_seconds
    threading.Thread(target=time_out_answers, args=(timeout_seconds,), daemon=True).start()

    def send_last_counts() -> None:
        with suppress(RedisError):
            store.telemetry.flush()

    Finalize(None, send_last_counts, exitpriority=0)  # a forked process runs no `atexit` function
    app = create_app(store, LongPolls(store.jobs, lambda: bool(stopping.value)))

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        """granian sends a list in one piece, and streams anything else from another thread."""
        with closing(ClosingIterator(app(environ, start_response))) as body:
            return list(body)

    return application


def serve(settings: Settings) -> None:
    stopping = RawValue(c_byte, False)

    class Server(MPServer):
        def signal_handler_interrupt(self, *arguments: Any, **options: Any) -> None:
            stopping.value = True  # long polls answer now, so that their callers get their jobs
            super().signal_handler_interrupt(*arguments, **options)  # type: ignore[no-untyped-call]

    try:
        # granian would share the port with another gateway without a word.
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        raise CounterformError(
            "invalid_setting",
            f"{PREFIX}HOST and {PREFIX}PORT: cannot listen on "
            f"{settings.host}:{settings.port} ({error.strerror}).",
        ) from None
    Server(
        "counterform",
        address=settings.host,
        port=settings.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,  # in HTTP/2, a client could stall without any timeout noticing
        http1_settings=HTTP1Settings(
            header_read_timeout=round(settings.client_timeout_seconds * 1000)
        ),
        websockets=False,
        workers=settings.gateway_processes,
        blocking_threads=_THREADS,
        backlog=4096,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=_GRACE_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig={"handlers": {}, "loggers": {"_granian": {"propagate": True}}},
    ).serve(target_loader=partial(load_app, stopping), wrap_loader=False)
