"""Threads that need Redis at the same time share one round trip."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class RequestBatcher(Generic[Request, Reply]):
    """Each socket call hands the GIL over, so many threads are slower apart than one for all.

    `send` takes a batch of requests and gives their replies in order. A request goes in a batch
    that is sent after it was made, so no reply is stale.
    """

    def __init__(self, send: Callable[[list[Request]], Sequence[Reply]]) -> None:
        self._send = send
        self._waiting: deque[tuple[Request, list[Reply | Exception]]] = deque()
        self._lock = threading.Lock()

    def call(self, request: Request) -> Reply:
        outcome: list[Reply | Exception] = []
        self._waiting.append((request, outcome))
        with self._lock:
            if not outcome:  # no other thread has taken it along meanwhile
                self._send_waiting()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    def _send_waiting(self) -> None:
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        replies: Sequence[Reply | Exception]
        try:
            replies = self._send([request for request, _ in taken])
        except Exception as error:
            replies = [error] * len(taken)
        for place, (_, outcome) in enumerate(taken):
            outcome.append(replies[place])
