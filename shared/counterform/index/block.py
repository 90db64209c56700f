"""A block: some logos, held as flat arrays that never change, and the merging of blocks.

A block's own columns hold ids, metadata and the terms that filters read. Each signal adds columns
of its own. Where they all lie side by side, as in a snapshot, a signal's are named `KEY/NAME`, and
`KEY` lists the logos that have the signal if not all do.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from counterform import arrays
from counterform.arrays import Columns, Mask, Pieces, Ragged, read_only
from counterform.description import Description, tabulate
from counterform.index import terms
from counterform.index.terms import Terms
from counterform.options import SIGNAL_OF_INPUT
from counterform.signals import registry
from counterform.signals.interface import Beat, FirstStage, SignalBlock, no_beat

Stages = Mapping[str, FirstStage]  # by key, for the signals that have trained one

# The sorted "hashes" column finds ids: a checksum in each high half, a position in the low.
_LOW_HALF = np.uint64(2**32 - 1)


class NewLogo(NamedTuple):
    """A logo on its way into a block."""

    description: Description
    metadata: bytes  # JSON


@dataclass(frozen=True, eq=False)
class Block:
    columns: Columns
    signals: Mapping[str, SignalBlock]  # by key, for the signals that any logo here has
    alive: Mask  # False where a logo was removed or replaced, or fails the search's filter

    @classmethod
    def of(cls, logos: Mapping[bytes, NewLogo], keys: Iterable[str]) -> Self:
        """From one or more logos by their ids in UTF-8, keeping only the signals `keys`."""
        descriptions, metadata = zip(*logos.values(), strict=True)
        columns = {
            "hashes": np.sort(_hashes(list(logos)) | np.arange(len(logos), dtype=np.uint64)),
            **arrays.pack(logos).as_columns("ids"),
            **arrays.pack(metadata).as_columns("metadata"),
            **term_columns(terms.collect(map(orjson.loads, metadata))),
        }
        frozen = {name: read_only(column) for name, column in columns.items()}
        return cls(frozen, tabulate(descriptions, keys), np.ones(len(logos), np.bool_))

    @classmethod
    def from_columns(cls, columns: Columns, signals: Mapping[str, Columns]) -> Self:
        """From what `by_signal` has divided."""
        alive, blocks = np.ones(len(columns["hashes"]), np.bool_), {}
        for key, own in signals.items():
            members = columns.get(key)
            blocks[key] = SignalBlock(own, alive if members is None else alive[members], members)
        return cls(columns, blocks, alive)

    @cached_property
    def size(self) -> int:
        """How many logos are alive."""
        return int(np.count_nonzero(self.alive))

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.ragged("terms"), self.columns["term_numbers"], self.ragged("term_logos"))

    def ragged(self, name: str) -> Ragged:
        return Ragged.among(self.columns, name)

    def id_at(self, position: int) -> str:
        return self.ragged("ids").bytes_at(position).decode()

    def metadata_at(self, position: int) -> dict[str, Any]:
        metadata: dict[str, Any] = orjson.loads(self.ragged("metadata").bytes_at(position))
        return metadata

    def summary_at(self, position: int) -> tuple[str | None, bool]:
        """The logo's words, and whether it has an image."""
        text, has_image = None, False
        for key, block in self.signals.items():
            for own in block.to_inner(np.array([position]))[1].tolist():
                if registry.name_of(key) != SIGNAL_OF_INPUT["text"]:
                    has_image = True
                    continue
                signal = registry.load(key)
                data = signal.unpack(block, own)
                text, has_image = signal.text(data), has_image or bool(signal.region(data))
        return text, has_image or text is None

    def find(self, ids: Sequence[bytes]) -> list[int]:
        """The positions of those of `ids` that are alive here."""
        hashes, wanted, own = self.columns["hashes"], _hashes(ids), self.ragged("ids")
        starts, stops = (
            hashes.searchsorted(wanted),
            hashes.searchsorted(wanted | _LOW_HALF, "right"),
        )
        return [
            position
            for place in np.flatnonzero(stops > starts).tolist()
            for position in (hashes[starts[place] : stops[place]] & _LOW_HALF).tolist()
            if self.alive[position] and own.bytes_at(position) == ids[place]
        ]

    def among(self, alive: Mask) -> Self:
        """The same columns, with only these logos alive."""
        signals = {key: block.among(alive) for key, block in self.signals.items()}
        return type(self)(self.columns, signals, alive)

    def without(self, ids: Sequence[bytes]) -> Self:
        if not (positions := self.find(ids)):
            return self
        alive = self.alive.copy()  # a search that is under way keeps the old one
        alive[positions] = False
        return self.among(alive)


def having(blocks: Iterable[Block], key: str) -> list[Block]:
    """The blocks in which some living logo has this signal."""
    return [block for block in blocks if key in block.signals and block.signals[key].size]


def merged(blocks: Sequence[Block], stages: Stages) -> Block:
    """One block in memory, from the living logos of several."""
    return Block.from_columns(*by_signal(arrays.gathered(merged_columns(blocks, stages))))


def merged_columns(blocks: Sequence[Block], stages: Stages, beat: Beat = no_beat) -> Pieces:
    """The columns of `merged` in pieces, so that a snapshot needs no second copy in memory."""
    moves = arrays.new_positions([block.alive for block in blocks])
    for name in ("ids", "metadata"):
        yield from arrays.joined(name, [(block.ragged(name), block.alive) for block in blocks])
    hashes = []
    for block, move in zip(blocks, moves, strict=True):
        moved = move[block.columns["hashes"] & _LOW_HALF]
        hashes.append((block.columns["hashes"] & ~_LOW_HALF | moved.astype(np.uint64))[moved >= 0])
    yield "hashes", np.sort(np.concatenate(hashes))
    sources = [(block.terms, move) for block, move in zip(blocks, moves, strict=True)]
    yield from term_columns(terms.merge(sources)).items()

    moves_of = dict(zip(blocks, moves, strict=True))
    for key in dict.fromkeys(key for block in blocks for key in block.signals):
        holders = {block: block.signals[key] for block in having(blocks, key)}
        if not holders:
            continue
        if sum(own.size for own in holders.values()) < sum(block.size for block in blocks):
            members = [moves_of[b][own.to_outer(own.positions)] for b, own in holders.items()]
            yield key, np.concatenate(members, dtype=np.int64)
        pieces = registry.load(key).merge(list(holders.values()), stages.get(key), beat)
        yield from ((f"{key}/{name}", piece) for name, piece in pieces)


def by_signal(columns: Columns) -> tuple[Columns, dict[str, Columns]]:
    """Divide columns that lie side by side into the block's own, and each signal's by its key."""
    own: dict[str, NDArray[Any]] = {}
    signals: dict[str, dict[str, NDArray[Any]]] = {}
    for full_name, column in columns.items():
        key, _, name = full_name.rpartition("/")
        (signals.setdefault(key, {}) if key else own)[name] = column
    return own, dict(signals)


def term_columns(found: Terms) -> dict[str, NDArray[Any]]:
    return {
        **found.keys.as_columns("terms"),
        "term_numbers": found.numbers,
        **found.logos.as_columns("term_logos"),
    }


def _hashes(ids: Sequence[bytes]) -> NDArray[np.uint64]:
    return np.fromiter(map(zlib.crc32, ids), np.uint64, len(ids)) << np.uint64(32)
