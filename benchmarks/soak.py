"""Is memory flat under steady mixed work?

    python -m benchmarks.soak [--minutes 15]

Jobs are kept for a minute here, not a day, so that Redis reaches its level early in the run.
"""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from benchmarks.service.meter import PARTS, heading, private_bytes, row
from benchmarks.service.system import parser_with_signals, running
from tests.faults.workload import Caller, assert_equals_model
from tests.stack import collection_path

CALLERS = 2


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_with_signals("Watch memory under steady mixed work.")
    parser.add_argument("--minutes", type=int, default=15)
    parser.add_argument("--rate", type=float, default=30, help="jobs a second")
    given = parser.parse_args(argv)
    os.environ["COUNTERFORM_SIGNALS"] = given.signals  # for the `Index` that is the model
    with (
        running(given.signals, worker_processes=1, job_retention_seconds=60) as stack,
        ThreadPoolExecutor(CALLERS) as pool,
    ):
        stack.api.run("PUT", collection_path("soak"))
        callers = [Caller(stack.api, "soak", f"c{number}") for number in range(CALLERS)]
        started = time.monotonic()

        def is_done(caller: Caller) -> bool:
            elapsed = time.monotonic() - started
            time.sleep(max(0, caller.accepted * CALLERS / given.rate - elapsed))
            return elapsed > 60 * given.minutes

        runs = [pool.submit(caller.run, is_done) for caller in callers]
        heading("Memory in MB", "Minute", "Jobs", *PARTS, "Keys in Redis")
        for minute in range(1, given.minutes + 1):
            time.sleep(started + 60 * minute - time.monotonic())
            jobs = sum(caller.accepted for caller in callers)
            megabytes = [private_bytes(stack, name) / 1e6 for name in PARTS]
            row(minute, jobs, *megabytes, stack.store.redis.dbsize())
        for run in runs:
            run.result()
        assert_equals_model(stack, "soak", callers)


if __name__ == "__main__":
    main()
