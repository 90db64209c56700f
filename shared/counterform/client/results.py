"""The lists that `Client.search` and `Client.duplicates` return."""

from collections.abc import Iterable
from typing import TypeVar

from counterform.api.jobs import Filtered, SearchResult

Item = TypeVar("Item")


class Found(list[Item]):
    """A plain list of matches or groups that also says what was searched to find them.

    `searched` is how many logos passed the filter, and `unknown_fields` names the filter's fields
    that no logo has. Look at both before taking an empty list for a clear mark.
    `text` is the words of a search's query, as given or as read from its image.
    """

    def __init__(self, items: Iterable[Item], result: Filtered) -> None:
        super().__init__(items)
        self.searched = result.searched
        self.unknown_fields = result.unknown_fields
        self.text = result.text if isinstance(result, SearchResult) else None
