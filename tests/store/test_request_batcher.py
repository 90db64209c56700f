import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from counterform.store.request_batcher import RequestBatcher
from tests.stack import eventually


def test_those_who_ask_during_a_trip_share_the_next_and_its_error():
    trips, returning = [], threading.Event()

    def trip(numbers):
        trips.append(numbers)
        returning.wait()
        return [10 // number for number in numbers]

    shared = RequestBatcher(trip)
    with ThreadPoolExecutor(3) as pool:
        first = pool.submit(shared.call, 5)
        eventually(lambda: trips)
        others = [pool.submit(shared.call, number) for number in (2, 0)]
        eventually(lambda: len(shared._waiting) == 2)
        returning.set()
    assert first.result() == 2 and [sorted(numbers) for numbers in trips] == [[5], [0, 2]]
    for other in others:
        with pytest.raises(ZeroDivisionError):
            other.result()
    assert shared.call(1) == 10


def test_each_thread_gets_its_own_answer():
    shared = RequestBatcher(lambda numbers: [-number for number in numbers])
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(shared.call, range(3000))) == [-number for number in range(3000)]
