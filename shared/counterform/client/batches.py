"""What `Client.search_many` needs: a bounded parallel map, and the outcome of each search."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

from counterform.client.arguments import File
from counterform.errors import CounterformError
from counterform.results import Match

Given = TypeVar("Given")
Made = TypeVar("Made")


class Outcome(NamedTuple):
    """The matches for one image of `Client.search_many`, or the error that it met."""

    image: File
    matches: list[Match]  # empty if there is an error
    error: CounterformError | None
    job_id: str | None  # None if no job was accepted


def map_bounded(
    function: Callable[[Given], Made], items: Iterable[Given], concurrency: int
) -> Iterator[Made]:
    """Like `map`, in order, but on up to `concurrency` threads, and taking `items` lazily.

    An executor would take every item at once, and hold up Ctrl-C until its calls had returned.
    """
    if concurrency < 1:
        raise CounterformError("invalid_option", "concurrency: must be 1 or more")

    def call(item: Given, future: Future[Made]) -> None:
        try:
            future.set_result(function(item))
        except Exception as error:
            future.set_exception(error)

    pending: deque[Future[Made]] = deque()
    for item in items:
        pending.append(Future())
        threading.Thread(target=call, args=(item, pending[-1]), daemon=True).start()
        if len(pending) == concurrency:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
