"""The array types that signals and the index share, and ragged arrays.

A ragged array holds a list for each logo in two flat arrays. It costs no Python object for a logo,
can be mapped from a file, and can be passed to a numba kernel.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba import njit
from numpy.typing import DTypeLike, NDArray

Positions = NDArray[np.int64]  # of logos in a block, or of values in an array
Scores = NDArray[np.float32]  # one for each logo, from 0 to 1
Mask = NDArray[np.bool_]  # one for each logo
Rows = NDArray[np.void]  # one dimension, with a structured dtype
Columns = Mapping[str, NDArray[Any]]  # flat arrays, by name
# Columns on their way to memory or to disk. Each piece extends the column that it names, and all
# the pieces of one column come in a row, so that a file can be written in one pass.
Pieces = Iterator[tuple[str, NDArray[Any]]]

Item = TypeVar("Item", bound=np.generic)

_LISTS_AT_ONCE = 16_384


def read_only(array: NDArray[Item]) -> NDArray[Item]:
    """A contiguous view that cannot be written.

    numba compiles a kernel anew for each kind of array. A mapped file is read-only, so with every
    other input made so too, one compiled kernel serves both.
    """
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


class Ragged(NamedTuple):
    """List `i` is `values[starts[i]:starts[i + 1]]`."""

    values: NDArray[Any]
    starts: Positions

    @classmethod
    def among(cls, columns: Columns, name: str) -> "Ragged":
        """The ragged array that `as_columns(name)` stored."""
        return cls(columns[name], columns[f"{name}.starts"])

    def as_columns(self, name: str) -> dict[str, NDArray[Any]]:
        return {name: self.values, f"{name}.starts": self.starts}

    @property
    def size(self) -> int:
        """The number of lists."""
        return len(self.starts) - 1

    def at(self, position: int) -> NDArray[Any]:
        return self.values[self.starts[position] : self.starts[position + 1]]

    def bytes_at(self, position: int) -> bytes:
        return self.at(position).tobytes()

    def each_bytes(self) -> Iterator[bytes]:
        data = self.values.data
        for first in range(0, self.size, _LISTS_AT_ONCE):
            for start, stop in pairwise(self.starts[first : first + _LISTS_AT_ONCE + 1].tolist()):
                yield bytes(data[start:stop])

    def take(self, positions: Positions) -> "Ragged":
        """A copy of the lists at `positions`, in that order."""
        places, starts = _places(read_only(self.starts), read_only(positions))
        return Ragged(read_only(self.values.take(places)), read_only(starts))

    def kept_values(self, keep: Mask) -> Iterator[NDArray[Any]]:
        """The values of the lists to keep, a bounded piece at a time."""
        for first in range(0, self.size, _LISTS_AT_ONCE):
            wanted = keep[first : first + _LISTS_AT_ONCE]
            starts = self.starts[first : first + _LISTS_AT_ONCE + 1]
            values = self.values[starts[0] : starts[-1]]
            yield values if wanted.all() else values.compress(np.repeat(wanted, lengths_of(starts)))


class Scattered(NamedTuple):
    """Lists whose values lie in some other order. List `i` is `values[places.at(i)]`."""

    values: NDArray[Any]
    places: Ragged

    def at(self, position: int) -> NDArray[Any]:
        return read_only(self.values.take(self.places.at(position)))

    def take(self, positions: Positions) -> Ragged:
        places, starts = self.places.take(positions)
        return Ragged(read_only(self.values.take(places)), starts)


@njit(cache=True, nogil=True)
def _places(starts: Positions, lists: Positions) -> tuple[Positions, Positions]:
    """Where the values of `lists` lie, and where each list starts among those places."""
    new_starts = np.zeros(len(lists) + 1, np.int64)
    for at, one in enumerate(lists):
        new_starts[at + 1] = new_starts[at] + starts[one + 1] - starts[one]
    places = np.empty(new_starts[-1], np.int64)
    for at, one in enumerate(lists):
        for place in range(new_starts[at], new_starts[at + 1]):
            places[place] = starts[one] + place - new_starts[at]
    return places, new_starts


def starts_of(lengths: NDArray[np.integer[Any]] | Sequence[int]) -> Positions:
    """The `starts` of lists that have these lengths."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return read_only(starts)


def lengths_of(starts: Positions) -> Positions:
    """The reverse of `starts_of`."""
    return starts[1:] - starts[:-1]


def pack(pieces: Iterable[bytes], dtype: DTypeLike = np.uint8) -> Ragged:
    """A ragged array of `dtype`, from the bytes of each of its lists."""
    pieces = list(pieces)
    values = np.frombuffer(b"".join(pieces), dtype)
    sizes_bytes = np.fromiter(map(len, pieces), np.int64, len(pieces))
    return Ragged(values, starts_of(sizes_bytes // values.itemsize))


def group(keys: NDArray[np.integer[Any]], values: NDArray[Any], key_count: int) -> Ragged:
    """List `k` holds the values whose key is `k`, in their order."""
    order = np.argsort(keys, kind="stable")
    starts = starts_of(np.bincount(keys, minlength=key_count))
    return Ragged(read_only(values.take(order)), starts)


def owners(starts: Positions) -> NDArray[np.int32]:
    """For each value, the list that it is in."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), lengths_of(starts))


def joined_starts(sources: Iterable[tuple[Ragged, Mask]]) -> Positions:
    """The `starts` that result from joining the lists that each source's mask keeps."""
    return starts_of(np.concatenate([lengths_of(lists.starts)[keep] for lists, keep in sources]))


def joined(name: str, sources: Sequence[tuple[Ragged, Mask]]) -> Pieces:
    """The two columns of one ragged array, made of the lists that each source's mask keeps."""
    yield f"{name}.starts", joined_starts(sources)
    for lists, keep in sources:
        yield from ((name, piece) for piece in lists.kept_values(keep))


def gathered(pieces: Pieces) -> Columns:
    """Whole, read-only columns in memory."""
    return {
        name: read_only(np.concatenate([piece for _, piece in own]))
        for name, own in groupby(pieces, itemgetter(0))
    }


def new_positions(masks: Sequence[Mask]) -> list[NDArray[np.int32]]:
    """Where each item goes when those that the masks keep are put end to end; -1 for the rest."""
    moves, first = [], 0
    for keep in masks:
        moves.append(np.full(len(keep), -1, np.int32))
        moves[-1][keep] = np.arange(first, first := first + int(np.count_nonzero(keep)))
    return moves


def nth_largest(arrays: Sequence[Scores], n: int | None) -> float:
    """The nth largest of all the arrays' values, or -1 if there are fewer or `n` is None."""
    if n is None or n > sum(map(len, arrays)):
        return -1
    tops = []
    for values in arrays:
        if len(values) > 1024 * n:  # a sample's nth largest rules out nearly all at a glance
            values = values[values >= np.partition(values[: len(values) // 32], -n)[-n]]
        tops.append(values)
    return float(np.partition(np.concatenate(tops), -n)[-n])


def cut_off(arrays: Sequence[Scores], limit: int | None, min_score: float) -> np.float64:
    """The least score that gets onto a list of the best `limit` that reach `min_score`.

    It is a float64 so that numpy does not round it to the scores' float32 when comparing.
    """
    return np.float64(max(min_score, nth_largest(arrays, limit)))
