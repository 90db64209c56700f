"""What do many small collections cost, under the usual limit of open files?

    python -m benchmarks.service.small_collections [--count 2000] [--idle-seconds 30]

Every process, Redis and MinIO too, runs under `ulimit -n 1024`. It exits with 1 if a collection
cannot be searched.
"""

import resource
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from benchmarks.service.meter import PARTS, await_quiet, heading, metered, private_bytes, row
from benchmarks.service.system import parser_with_signals, running
from tests.marks import mark, zipped
from tests.stack import Stack

OPEN_FILES_LIMIT = 1024
LOGOS = 3  # in each collection
CALLERS = 4


def most_open_files(stack: Stack) -> Counter[str]:
    """Of any one process, for each service and server."""
    most: Counter[str] = Counter()
    for name in PARTS:
        for process in stack.processes(name):
            with suppress(psutil.NoSuchProcess):
                most[name] = max(most[name], process.num_fds())
    return most


def idle_percents(stack: Stack, seconds: float) -> list[float]:
    """The shares of one core that the four services and Redis take together, and MinIO."""
    await_quiet(stack)
    with metered(stack) as cost:
        time.sleep(seconds)
    minio = cost.cpu_seconds.pop("minio", 0)
    return [100 * used / cost.wall_seconds for used in (cost.cpu_seconds.total(), minio)]


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_with_signals("Run many small collections under `ulimit -n 1024`.")
    parser.add_argument("--count", type=int, default=2000, help="collections")
    parser.add_argument("--idle-seconds", type=float, default=30, help="of each idle reading")
    given = parser.parse_args(argv)
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES_LIMIT, OPEN_FILES_LIMIT))
    names = [f"c{number}" for number in range(given.count)]

    with running(given.signals) as stack, ThreadPoolExecutor(CALLERS) as pool:

        def create(name: str) -> None:
            stack.api.imported(name, zipped({f"{name}-{n}": mark(n) for n in range(LOGOS)}))

        def is_searchable(name: str) -> bool:
            return stack.api.search(name, mark(1))[0]["id"] == f"{name}-1"

        def show(count: int, searchable: int, most: Counter[str]) -> None:
            idle = idle_percents(stack, given.idle_seconds)
            [(holder, files)] = (most | most_open_files(stack)).most_common(1)
            matcher_mb = private_bytes(stack, "matcher") / 1e6
            row(count, searchable, f"{files} ({holder})", *idle, matcher_mb)

        idle_columns = "Idle: services and Redis, % of a core", "MinIO, %"
        columns = "Collections", "Searchable", "Most open files", *idle_columns, "Matcher, MB"
        heading(f"Collections of {LOGOS} logos", *columns)
        most: Counter[str] = Counter()
        show(0, 0, most)
        searchable = 0
        for step in (create, is_searchable):
            for number, is_found in enumerate(pool.map(step, names)):
                searchable += bool(is_found)
                if number % 50 == 0:
                    most |= most_open_files(stack)
        show(len(names), searchable, most)
    sys.exit(searchable < len(names))


if __name__ == "__main__":
    main()
