"""Starts children again when they die."""

import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from counterform_services.local.child import Child

_FIRST_DELAY_SECONDS = 0.1
_LONGEST_DELAY_SECONDS = 10.0
_STEADY_SECONDS = 5.0  # a run this long ends the back-off
_TRIES_TO_START = 3


def say(text: str) -> None:
    with suppress(OSError):  # the terminal may be gone, and the children still need stopping
        print(text, file=sys.stderr, flush=True)


@dataclass
class _Restarts:
    """One child's back-off. `restart_at` is set while it is dead."""

    child: Child
    started_at: float = field(default_factory=time.monotonic)
    restart_at: float | None = None
    delay_seconds: float = _FIRST_DELAY_SECONDS
    failures: int = 0


class Supervisor:
    """Restarts children with back-off, each time that `restart_dead` is called.

    Until the caller sets `has_been_ready`, a child that keeps failing is fatal. Afterwards its
    cause, such as a full disk, may pass, so it is tried for ever.
    """

    def __init__(self, children: Iterable[Child]) -> None:
        self.has_been_ready = False
        self._records = [_Restarts(child) for child in children]

    def pids(self) -> dict[str, int]:
        return {record.child.name: pid for record in self._records if (pid := record.child.pid)}

    def restart_dead(self) -> None:
        """Notice deaths, and start each child whose delay has passed."""
        now = time.monotonic()
        for record in self._records:
            if record.restart_at is None and record.child.pid is None:
                self._note_death(record, now)
            elif record.restart_at is not None and now >= record.restart_at:
                record.started_at, record.restart_at = now, None
                try:
                    record.child.spawn()
                except OSError as error:
                    say(f"{record.child.name} could not be started: {error}")

    def _note_death(self, record: _Restarts, now: float) -> None:
        child = record.child
        child.kill()  # its forks would hold its port or its jobs
        record.failures += child.exit_code != -signal.SIGKILL
        if not self.has_been_ready and record.failures >= _TRIES_TO_START:
            raise child.failure()
        if now - record.started_at >= _STEADY_SECONDS:
            record.delay_seconds = _FIRST_DELAY_SECONDS
        say(f"{child.name} {child.ending()}; starting it again. Its log is {child.log}")
        record.restart_at = now + record.delay_seconds
        record.delay_seconds = min(2 * record.delay_seconds, _LONGEST_DELAY_SECONDS)
