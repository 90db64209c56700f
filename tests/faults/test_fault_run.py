"""Mixed jobs, while processes are killed. `make faults` runs the long version."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.faults.workload import Caller, assert_equals_model, kill
from tests.stack import Stack, collection_path

CALLERS = 4
VICTIMS = ("extractor", "matcher", "gateway", "redis", "minio", "sweeper", "worker processes")
VICTIMS += (LOSS := "all that Redis holds",)


@pytest.mark.parametrize(
    ("jobs", "kills"),
    [(400, 8), pytest.param(10_000, 80, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])],
)
def test_every_accepted_job_ends_and_the_state_equals_the_model(tmp_path, jobs, kills):
    chance, killed, is_over = random.Random(jobs), Counter(), threading.Event()
    victims = [
        v for _ in range(0, kills, len(VICTIMS)) for v in chance.sample(VICTIMS, len(VICTIMS))
    ]
    with Stack(tmp_path, lease_seconds=2) as stack, ThreadPoolExecutor(CALLERS) as pool:
        stack.api.run("PUT", collection_path("run"))
        losses = []
        callers = [Caller(stack.api, "run", f"c{number}", losses) for number in range(CALLERS)]

        def is_done(caller):
            return is_over.is_set() and caller.accepted >= jobs / CALLERS

        runs = [pool.submit(caller.run, is_done) for caller in callers]
        try:
            for number, victim in enumerate(victims, 1):
                while sum(caller.accepted for caller in callers) < number * jobs / (kills + 1):
                    for stopped in wait(runs, timeout=0.005).done:
                        stopped.result()  # raises what stopped it
                losses += [number] if victim == LOSS else []
                kill(stack, victim)
                killed[victim] += 1
        finally:
            is_over.set()
        for run in runs:
            run.result()
        stack.await_ready()
        ended = assert_equals_model(stack, "run", callers)
        alerts = {alert["id"]: alert for alert in stack.api.listed("run", "alerts")}
        stack.lose_redis()
        assert_equals_model(stack, "run", callers)
        assert {alert["id"]: alert for alert in stack.api.listed("run", "alerts")} == alerts
    print(f"\n{ended.total():,} jobs ended: {dict(ended)}\n{kills} kills: {dict(killed)}")
    print(f"{len(alerts)} alerts stand")
