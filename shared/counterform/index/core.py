"""The index: a mapped snapshot, and the changes since, as a few blocks."""

import threading
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson
from pydantic import PositiveInt

from counterform.description import Description, Source, describe, load_picture, split
from counterform.errors import CounterformError
from counterform.filters import Filter
from counterform.index import duplicates, ranking, snapshot, terms
from counterform.index.block import Block, Entry
from counterform.index.centroids import Beat, no_beat
from counterform.index.first_stage import FirstStage
from counterform.index.merging import merged, merged_columns
from counterform.matching import Query, make_query
from counterform.metadata import Metadata
from counterform.options import LogoId, Options, Score, SearchOptions, parse_options
from counterform.results import Match

_PENDING_AT_MOST = 4096
_QUICK_MERGE = 16_384  # logos; merging more would keep a search waiting


class _NewLogo(Options):
    id: LogoId
    metadata: Metadata


class _Selection(Options):
    min_score: Score | None
    filter: Filter | None
    limit: PositiveInt | None = None


class _State(NamedTuple):
    """Replaced whole by each change, so that a search needs no lock."""

    mapped: Block | None = None
    recent: tuple[Block, ...] = ()  # oldest first
    stage: FirstStage | None = None

    def blocks(self, filter: Filter | None = None) -> list[Block]:
        blocks = (self.mapped, *self.recent) if self.mapped else self.recent
        return [block.passing(filter) for block in blocks]

    def trained(self) -> Self:
        """With a first stage that suits its size."""
        stage = FirstStage.suited_to(self.blocks(), self.stage)
        if stage is None or stage is self.stage:
            return self
        return self._replace(mapped=None, recent=(merged(self.blocks(), stage),), stage=stage)


class Index:
    """Logos that can be searched in this process. Threads may share one."""

    def __init__(self) -> None:
        self._state = _State()
        self._pending: dict[bytes, Entry | None] = {}  # None removes
        self._lock = threading.RLock()

    def add(
        self,
        id: str,
        source: Source | Description,
        metadata: Mapping[str, Any] | None = None,
        *,
        page: int | None = None,
    ) -> None:
        """Add a logo, or replace the one with this id."""
        logo = parse_options(_NewLogo, {"id": id, "metadata": {} if metadata is None else metadata})
        description = source if isinstance(source, Description) else describe(source, page=page)
        entry = _entry(description.to_bytes(), logo.metadata)
        with self._lock:
            self._pending[logo.id.encode()] = entry
            if len(self._pending) >= _PENDING_AT_MOST:
                self._settled()

    def remove(self, id: str) -> None:
        with self._lock:
            if id not in self:
                raise CounterformError("logo_not_found", f"The index has no logo {id!r}.")
            self._pending[id.encode()] = None

    def apply(self, changes: Iterable[tuple[str, bytes | None, Mapping[str, Any]]]) -> None:
        """Follow a change log: each id, its description's bytes or None to remove, its metadata.

        All of them take effect, or none. This trains nothing and merges only small blocks, so
        its time depends on the batch alone; `save` does the rest.
        """
        entries = {
            id.encode(): None if data is None else _entry(data, metadata)
            for id, data, metadata in changes
        }
        with self._lock:
            self._state = _changed(self._settled(), entries, _QUICK_MERGE)

    def __len__(self) -> int:
        return sum(block.size for block in self._settled().blocks())

    def count(self, filter: Filter | None = None) -> int:
        """How many logos pass `filter`."""
        wanted = parse_options(_Selection, {"min_score": None, "filter": filter})
        return sum(block.size for block in self._settled().blocks(wanted.filter))

    def fields(self) -> set[str]:
        """The names of the metadata fields that any logo has."""
        blocks = self._settled().blocks()
        return {name for block in blocks for name in terms.fields(block.terms, block.alive)}

    def __contains__(self, id: object) -> bool:
        if not isinstance(id, str):
            return False
        key = id.encode(errors="surrogatepass")
        with self._lock:
            if key in self._pending:
                return self._pending[key] is not None
            return any(block.find([key]) for block in self._state.blocks())

    @property
    def unsaved(self) -> int:
        """Logos added to and removed from the snapshot that was opened; a replacement is both."""
        mapped, recent, _ = self._settled()
        removed = len(mapped.alive) - mapped.size if mapped else 0
        return removed + sum(block.size for block in recent)

    def search(self, source: Source, **options: Any) -> list[Match]:
        """The logos most like the image, best first. Options are those of `SearchOptions`."""
        parsed = parse_options(SearchOptions, options)
        query = make_query(load_picture(source, parsed), parsed)
        return self.rank(
            query, limit=parsed.limit, min_score=parsed.min_score, filter=parsed.filter
        )

    def rank(
        self,
        query: Query,
        *,
        limit: int | None,
        min_score: float | None = None,
        filter: Filter | None = None,
        exhaustive: bool = False,
    ) -> list[Match]:
        """Search with a prepared query. With no limit, or if `exhaustive`, no match is missed."""
        wanted = parse_options(
            _Selection, {"min_score": min_score, "filter": filter, "limit": limit}
        )
        state = self._settled()
        stage = None if exhaustive else state.stage
        return ranking.rank(query, state.blocks(wanted.filter), stage, limit, wanted.min_score or 0)

    def duplicates(
        self,
        *,
        min_score: float | None = None,
        filter: Filter | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[list[str]]:
        """Groups of near-identical logos, largest first.

        Every logo in a group is a copy of the group's first or, given `min_score`, scores that
        much against it.
        """
        wanted = parse_options(_Selection, {"min_score": min_score, "filter": filter})
        return duplicates.find(self._settled().blocks(wanted.filter), wanted.min_score, progress)

    def save(self, folder: str | PathLike[str], beat: Beat = no_beat) -> None:
        """Write a snapshot to a new or empty folder. This index stays as it is.

        It may train the first stage, which takes a minute at a million logos, and calls `beat`
        as the work goes on.
        """
        snapshot.check_free(Path(folder))
        state = self._settled()
        blocks = [block for block in state.blocks() if block.size]
        stage = FirstStage.suited_to(blocks, state.stage, beat) if blocks else None
        pieces = merged_columns(blocks, stage, beat) if blocks else ()
        snapshot.write(Path(folder), chain(pieces, stage.own_columns() if stage else ()))

    @classmethod
    def open(cls, folder: str | PathLike[str]) -> Self:
        """Map a snapshot, which processes then share. Later changes are this process's own."""
        index = cls()
        if columns := snapshot.read(Path(folder)):
            index._state = _State(Block.whole(columns), (), FirstStage.from_columns(columns))
        return index

    def _settled(self) -> _State:
        """The state, with what `add` and `remove` have left pending."""
        if self._pending:
            with self._lock:
                self._state = _changed(self._state, self._pending, largest_merge=None).trained()
                self._pending = {}
        return self._state


def _entry(description: bytes, metadata: Mapping[str, Any]) -> Entry:
    return Entry(*split(description), orjson.dumps(metadata))


def _changed(
    state: _State, changes: Mapping[bytes, Entry | None], largest_merge: int | None
) -> _State:
    if not changes:
        return state
    ids = list(changes)
    recent = []
    for old in state.recent:
        block = old.without(ids)
        if block.size:
            is_mostly_removed = 2 * block.size < len(block.alive)
            recent.append(merged([block], state.stage) if is_mostly_removed else block)
    if added := {id: entry for id, entry in changes.items() if entry}:
        group = [Block.of(added)]
        # Blocks shrink steeply from oldest to newest, so they are few and seldom copied.
        while recent and recent[-1].size <= 4 * (size := sum(block.size for block in group)):
            if largest_merge and size + recent[-1].size > largest_merge:
                break
            group.insert(0, recent.pop())
        recent.append(merged(group, state.stage) if len(group) > 1 or state.stage else group[0])
    return _State(state.mapped and state.mapped.without(ids), tuple(recent), state.stage)
