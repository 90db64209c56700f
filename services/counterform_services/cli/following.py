"""What Ctrl-C does to a long job that a command started."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from counterform.api.jobs import Job
from counterform.client import Client
from counterform.client.jobs import OnPoll
from counterform.errors import CounterformError
from counterform_services.cli.output import note


@contextmanager
def canceling_on_interrupt(client: Client) -> Iterator[OnPoll]:
    """Cancel a job if Ctrl-C interrupts the block. Call the yielded function with the job.

    The first call prints the job's id: if the command stops in any other way, the job goes on,
    and the user needs the id to follow it.
    """
    latest: Job[Any] | None = None

    def remember(job: Job[Any]) -> None:
        nonlocal latest
        if latest is None:
            note(f"Job {job.id} was accepted.")
        latest = job

    try:
        yield remember
    except KeyboardInterrupt:
        if latest and not latest.ended:
            try:
                client.jobs.cancel(latest.id)
                note(f"Job {latest.id} was canceled.")
            except CounterformError as error:
                note(f"Job {latest.id} could not be canceled. {error}")
        raise
