"""Following a list's cursor to its end."""

from collections.abc import Iterator
from typing import Any, TypeVar

from counterform.api.resources import Page
from counterform.client.transport import Transport
from counterform.options import MAX_LIMIT

SomePage = TypeVar("SomePage", bound=Page)


def pages(
    transport: Transport, model: type[SomePage], path: str, **options: Any
) -> Iterator[SomePage]:
    """Fetch each page of the list at `path`, but not before it is needed."""
    options["limit"] = MAX_LIMIT
    while True:
        page = transport.fetch(model, "GET", path, options=options)
        yield page
        if page.next_cursor is None:
            return
        options["cursor"] = page.next_cursor
