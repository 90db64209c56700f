"""Logs: one JSON object a line, on standard error."""

import logging
import os
import socket
import sys
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def configure_logs(service: str, level: str) -> None:
    """Send our events, and libraries' warnings, to standard error in one format."""
    host = socket.gethostname()

    def add_origin(_: Any, __: str, event: EventDict) -> EventDict:
        given = {name: value for name, value in event.items() if value is not None}
        return {**given, "service": service, "host": host, "pid": os.getpid()}

    fields: list[Processor] = [
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.processors.add_log_level,
        add_origin,
        structlog.processors.format_exc_info,
    ]
    # The standard encoder writes ASCII, so no text can fail to encode or steer a terminal.
    render = structlog.processors.JSONRenderer(separators=(",", ":"))
    structlog.configure(
        processors=[*fields, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda: _ForgivingLogger(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=fields)
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # it reports each retry of an outage
    # Celery calls a lost connection critical. The pool reports it, and starts another process.
    consumer = logging.getLogger("celery.worker.consumer.consumer")
    consumer.addFilter(lambda record: "re-establish a connection" not in str(record.msg))


class _ForgivingLogger(structlog.WriteLogger):
    """A full disk under the log must not fail the job that is being logged."""

    def msg(self, message: str) -> None:
        try:
            super().msg(message)
        except OSError:
            return

    debug = info = warning = error = exception = msg
