"""CPU time and memory of every process in a running system."""

import resource
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from tests.stack import SERVICES, Stack

PARTS = (*SERVICES, "redis", "minio")
_QUIET_SECONDS = 1.5  # longer than the pause between a matcher's looks for a snapshot that is due
_QUIET_SHARE = 0.1  # of a core


@dataclass
class Cost:
    wall_seconds: float = 0
    cpu_seconds: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.wall_seconds + other.wall_seconds, self.cpu_seconds + other.cpu_seconds)

    def cpu_ms(self, count: int) -> float:
        return 1000 * self.cpu_seconds.total() / count

    def shares(self, count: int) -> str:
        """Each service's and server's CPU milliseconds for one of `count` things."""
        each = {name: 1000 * seconds / count for name, seconds in self.cpu_seconds.items()}
        return ", ".join(f"{name} {ms:.2f}" for name, ms in each.items() if ms >= 0.005)


@contextmanager
def metered(stack: Stack) -> Iterator[Cost]:
    """What the block costs. Commands that it runs count as "command"; this process does not."""
    cost, before, started = Cost(), _cpu_seconds(stack), time.perf_counter()
    yield cost
    cost.wall_seconds = time.perf_counter() - started
    cost.cpu_seconds = _cpu_seconds(stack) - before


def await_quiet(stack: Stack) -> None:
    """Wait up to a minute for the work that follows jobs, such as compaction and snapshots."""
    for _ in range(int(60 / _QUIET_SECONDS)):
        with metered(stack) as cost:
            time.sleep(_QUIET_SECONDS)
        if sum(cost.cpu_seconds[name] for name in SERVICES) < _QUIET_SHARE * _QUIET_SECONDS:
            return
    print("(The services were still busy after a minute.)")


def _cpu_seconds(stack: Stack) -> Counter[str]:
    seconds: Counter[str] = Counter()
    for name in PARTS:
        for process in stack.processes(name):
            with suppress(psutil.NoSuchProcess):
                seconds[name] += sum(process.cpu_times()[:4])
    seconds["command"] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return seconds


def private_bytes(stack: Stack, name: str) -> int:
    """The anonymous memory of its processes, with what they share counted once."""
    total_kilobytes = 0
    for process in stack.processes(name):
        with suppress(OSError):  # it has just ended
            lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()
            total_kilobytes += sum(int(s.split()[1]) for s in lines if s.startswith("Pss_Anon"))
    return total_kilobytes * 1024


def percentiles_ms(seconds: Sequence[float]) -> tuple[float, float]:
    """p50 and p99."""
    middle, high = np.percentile(seconds, [50, 99]) * 1000
    return float(middle), float(high)


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str | float) -> None:
    print("|", " | ".join(map(_text, cells)), "|", flush=True)


def _text(cell: str | float) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
