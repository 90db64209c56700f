"""Starting a system to measure, and waiting for it."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from counterform_services.local.child import Child
from tests.stack import SERVICES, Stack

HOUR = 3600
CORES = len(os.sched_getaffinity(0))


def parser_with_signals(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--signals",
        default=os.getenv("COUNTERFORM_SIGNALS") or "shape",
        help="of the collections, divided by commas (default: COUNTERFORM_SIGNALS, or else shape)",
    )
    return parser


@contextmanager
def running(signals: str, python: Path | None = None, **settings: Any) -> Iterator[Stack]:
    """An empty system in a temporary folder, with a worker process for each core.

    `settings` are those of `Stack`. With `python`, the services are those of the checkout that it
    belongs to, and `stack.store`, which is this checkout's, must not be used.
    """
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder), signals=signals, **{"worker_processes": CORES} | settings)
        for name in SERVICES if python else ():
            command = [python, "-P", "-m", f"counterform_services.{name}"]
            stack.services[name] = Child(name, command, stack.environment, stack.folder / "logs")
        with stack:
            yield stack


def wait_until(condition: Callable[[], object]) -> None:
    """Asks seldom, since the system's work in answering is counted in what it costs."""
    deadline = time.monotonic() + HOUR
    while not condition():
        assert time.monotonic() < deadline, "still false after an hour"
        time.sleep(0.25)
