"""What a signal implements.

Three methods are required: `describe`, `score` and `explain`. The rest have defaults that store
each logo's bytes as they are and score every logo, which is exact and suits a small collection.
A signal overrides them to bring its own columns, first stage, watch screen or duplicates test.

A signal sees only the logos that have it, numbered from 0 within each `SignalBlock`. Ids,
metadata, filters and other signals are the index's business.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar, cast

import numpy as np

from counterform import arrays
from counterform.arrays import Columns, Mask, Pieces, Positions, Ragged, Scores, read_only
from counterform.artwork import Artwork
from counterform.options import Box, MatchOptions
from counterform.results import Comparison

Beat = Callable[[], None]  # called often during long work, to show that it goes on


def no_beat() -> None:
    """The `Beat` of work that nobody watches."""


@dataclass(frozen=True, eq=False)
class SignalBlock:
    """One signal's columns for some logos. The arrays are read-only, and may be mapped files."""

    columns: Columns
    alive: Mask  # False where a logo was removed or replaced, or fails the search's filter
    # Kept by the index: each logo's position, rising, among logos with and without this signal.
    # None if they all have it.
    members: Positions | None = None

    @cached_property
    def size(self) -> int:
        """How many logos are alive."""
        return int(np.count_nonzero(self.alive))

    @cached_property
    def positions(self) -> Positions:
        """Of the logos that are alive, rising."""
        return read_only(np.flatnonzero(self.alive))

    def ragged(self, name: str = "bytes") -> Ragged:
        """A column in which each logo has a list. The default is what `Signal.pack` stores."""
        return Ragged.among(self.columns, name)

    def among(self, alive: Mask) -> Self:
        """With these logos alive. The mask also covers the logos that lack this signal."""
        return replace(self, alive=alive if self.members is None else alive[self.members])

    def to_outer(self, logos: Positions) -> Positions:
        """From positions in this block to positions among all logos."""
        return logos if self.members is None else self.members[logos]

    def to_inner(self, logos: Positions) -> tuple[Mask, Positions]:
        """Which of these positions among all logos have this signal, and where those lie here."""
        if self.members is None:
            return np.ones(len(logos), np.bool_), read_only(logos)
        places = self.members.searchsorted(logos)
        found = self.members.take(places, mode="clip") == logos
        return found, read_only(places[found])


class Scored(NamedTuple):
    """Some logos of one block, each once and in any order, with their scores."""

    logos: Positions
    scores: Scores


class FirstStage(Protocol):
    """What a signal has trained on a whole collection to shortlist it, such as centroids."""

    @property
    def columns(self) -> Columns:
        """What a snapshot must keep for `Signal.restore` to make it again."""


class DuplicateTest(Protocol):
    """One signal's view of which logos are the same. The living logos are numbered from 0."""

    def pairs(self, logos: Positions, report: Callable[[float], None]) -> Positions:
        """(n, 2): pairs among `logos` that may be duplicates, the likeliest first.

        `report` takes the share of the work that is done.
        """

    def holds(self, leader: int, logos: Positions) -> bool:
        """Whether all of `logos` are duplicates of `leader`."""


# For a block of new logos: each watch's place in the list, and the logos that may reach its score.
Screen = Callable[[SignalBlock], Iterator[tuple[int, Positions]]]

Prepared = TypeVar("Prepared")  # a query in the form that the signal scores with
Stage = TypeVar("Stage", bound=FirstStage)


class Signal(ABC, Generic[Prepared, Stage]):
    """One kind of evidence about a logo. An instance keeps no state, and threads share it."""

    # Describing

    @abstractmethod
    def describe(self, artwork: Artwork) -> bytes | None:
        """What is stored for this logo, of any length, or None if it lacks this signal.

        It is called only for artwork with an image, unless `options.SIGNAL_OF_INPUT` names this
        signal. The same artwork must give the same bytes while the signal keeps its version.
        """

    def fetch(self) -> None:
        """Download and prepare any model that `describe` needs, or raise `model_missing`."""

    def adopt(self, data: bytes) -> bytes | None:
        """This version's bytes for those of another version of the signal, if they can serve."""
        return None

    def text(self, data: bytes) -> str | None:
        """The mark's words, if the bytes say."""
        return None

    def check(self, data: bytes) -> None:
        """Raise `incompatible_data` if these bytes, which a caller gave, are damaged."""

    def region(self, data: bytes) -> Box | None:
        """Where the logo lies in its upright image, if the bytes say."""
        return None

    # Comparing

    def describe_query(self, artwork: Artwork, options: MatchOptions) -> bytes | None:
        """Like `describe`, for a query. It may leave out what `options.method` does not read."""
        return self.describe(artwork)

    def prepare(self, data: bytes, options: MatchOptions) -> Prepared:
        """A query for the methods below, from the bytes of `describe` or `describe_query`."""
        return cast(Prepared, data)

    @abstractmethod
    def score(self, query: Prepared, block: SignalBlock, logos: Positions) -> Scores:
        """A float32 from 0 to 1 for each of `logos`, which are rising.

        To the last bit, a score depends only on the query and that logo. 0.8 means the same mark,
        and 0.5 worth a look.
        """

    @abstractmethod
    def explain(self, query: Prepared, block: SignalBlock, logo: int, score: float) -> Comparison:
        """Why the logo at this position got `score`."""

    # Storing

    def pack(self, described: Sequence[bytes]) -> Columns:
        """The columns of one or more logos, from the bytes that `describe` gave for each."""
        return arrays.pack(described).as_columns("bytes")

    def unpack(self, block: SignalBlock, logo: int) -> bytes:
        """The bytes that `pack` was given for the logo at this position."""
        return block.ragged().bytes_at(logo)

    def merge(self, blocks: Sequence[SignalBlock], stage: Stage | None, beat: Beat) -> Pieces:
        """The columns of all the blocks' living logos, in their order, laid out for `stage`."""
        described = []
        for block in blocks:
            beat()
            described += [self.unpack(block, logo) for logo in block.positions.tolist()]
        yield from self.pack(described).items()

    def train(self, blocks: Sequence[SignalBlock], stage: Stage | None, beat: Beat) -> Stage | None:
        """A first stage that suits a collection of these blocks, or `stage` if it still does.

        Once there is one, every block passes through `merge` with it before it is searched.
        """
        return stage

    def restore(self, columns: Columns) -> tuple[Columns, Stage | None]:
        """A block's columns and the first stage, from all that a snapshot kept of both.

        A column with a structured dtype comes back as plain `void`, and needs a `view`.
        """
        return columns, None

    # Searching many logos

    def shortlist(
        self,
        query: Prepared,
        blocks: Sequence[SignalBlock],
        stage: Stage | None,
        limit: int | None,
        min_score: float,
    ) -> list[Scored]:
        """For each block, some of its living logos with the scores that `score` gives them.

        Together they hold the best `limit` that reach `min_score`, and all that tie with the
        last of those. Only with a `stage` and a `limit` may some of these be missed.
        """
        return [Scored(b.positions, self.score(query, b, b.positions)) for b in blocks]

    def screen(self, watches: Sequence[tuple[Prepared, float]]) -> Screen:
        """A quick way to rule out logos for many queries, each with the least score it wants."""
        return lambda block: ((place, block.positions) for place in range(len(watches)))

    def duplicate_test(
        self, blocks: Sequence[SignalBlock], min_score: float | None
    ) -> DuplicateTest | None:
        """A test for copies or, given `min_score`, for that score. None leaves it to others."""
        return None

    def sample(self, artwork: Artwork) -> bytes | None:
        """Bytes on which to rehearse a search. A signal with a model gives them without it."""
        return self.describe(artwork)

    def warm_up(self, artwork: Artwork) -> None:
        """Run any kernel that describing `artwork` and searching a tiny index do not reach."""


AnySignal = Signal[Any, Any]
