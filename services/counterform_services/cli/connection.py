"""The client that commands use."""

import logging
import time

import click

from counterform.client import Client
from counterform.client.transport import log
from counterform_services.cli.output import note

_QUIET_SECONDS = 10


class _Notices(logging.Handler):
    """Prints warnings, and why a command is slow, but not at each retry of each thread."""

    said_at = -float("inf")

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.INFO or time.monotonic() - self.said_at > _QUIET_SECONDS:
            self.said_at = time.monotonic()
            note(record.getMessage())


def connect() -> Client:
    """A client that lasts as long as the current command."""
    context, notices = click.get_current_context(), _Notices()
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    context.call_on_close(lambda: log.removeHandler(notices))
    return context.with_resource(Client())
