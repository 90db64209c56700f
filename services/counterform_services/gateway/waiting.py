"""Long polls. Each holds a thread, so only so many may wait at once."""

import threading
import time
from collections.abc import Callable

from counterform.api.requests import MAX_WAIT_SECONDS
from counterform.errors import CounterformError
from counterform.store.job_record import JobRecord
from counterform.store.jobs import Jobs

MOST_WAITERS = 256
_SLICE_SECONDS = 1
_DRAWING_SECONDS = 20


class Waiters:
    def __init__(self, jobs: Jobs, is_stopping: Callable[[], bool]) -> None:
        self._jobs = jobs
        self._is_stopping = is_stopping
        self._places = threading.BoundedSemaphore(MOST_WAITERS)

    def wait(self, job: JobRecord, seconds: float) -> JobRecord:
        """The job once it has ended, or as it stands when the time is up or there is no room."""
        if job.ended or seconds <= 0 or not self._places.acquire(blocking=False):
            return job
        try:
            deadline = time.monotonic() + min(seconds, MAX_WAIT_SECONDS)
            while not (job.ended or self._is_stopping()):
                if (left_seconds := deadline - time.monotonic()) <= 0:
                    break
                job = self._jobs.wait(job.id, min(left_seconds, _SLICE_SECONDS)) or _gone(job.id)
            return job
        finally:
            self._places.release()

    def wait_for_drawing(self, job: JobRecord) -> JobRecord:
        """Wait for a thumbnail or a preview that the gateway needs for its own answer."""
        return self.wait(job, _DRAWING_SECONDS)


def no_job(id: str) -> CounterformError:
    return CounterformError("job_not_found", f"Job {id!r} is unknown, or has expired.")


def _gone(id: str) -> JobRecord:
    raise no_job(id)
