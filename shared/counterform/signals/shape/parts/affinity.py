"""Affinity: how well a query's best part fits a logo's best part, in exact integers.

It is the dot product of their vectors less both their penalties, where a cosine of 1 is `UNIT`.
A logo's affinity is the highest over all its vectors and all the query's. It sets a ceiling on the
score and costs far less, so searches and watches use it to choose which logos to score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Positions, Ragged, Scattered, starts_of
from counterform.signals.centroids import Packed
from counterform.signals.shape.parts.vectors import Stored

Affinities = NDArray[np.int32]

NO_AFFINITY = -(2**30)  # lower than any real one


class QueryVectors(NamedTuple):
    """A query's parts in each pose that is tried, part by part, with the upright pose first."""

    vectors: Stored  # (n, DIMENSIONS)
    penalties: NDArray[np.int32]  # (n,): the part's own, and more if it is turned or mirrored
    poses: NDArray[np.int32]  # (n, 3): the part's row, degrees clockwise, and 1 if mirrored first


class Candidates(NamedTuple):
    """Some logos of one block, rising, and the affinity of each."""

    logos: Positions
    affinities: Affinities


@njit(cache=True, nogil=True)
def affinity(product: np.int32, query_penalty: np.int32, stored_penalty: np.uint16) -> np.int32:
    """Of one query vector and one stored vector, from their dot product."""
    return np.int32(product - query_penalty - stored_penalty)


class QueryBatch:
    """The vectors of one or more queries, which meet stored vectors in one matrix product."""

    def __init__(self, queries: Sequence[QueryVectors]) -> None:
        self._packed = Packed(np.concatenate([query.vectors for query in queries]))
        self._penalties = np.concatenate([query.penalties for query in queries])
        self._starts = starts_of([len(query.penalties) for query in queries])

    def affinities(self, parts: Ragged | Scattered, logos: Positions) -> Affinities:
        """(len(logos), queries). `parts` has each logo's rows of `PART`."""
        result = np.empty((len(logos), len(self._starts) - 1), np.int32)
        step = self._packed.rows_at_once // 3  # a logo has about three parts
        for first in range(0, len(logos), step):
            rows, starts = parts.take(logos[first : first + step])
            products = self._packed.dots(rows["vector"])
            penalties = rows["penalty"].astype(np.uint16)
            _highest(products, penalties, starts, self._penalties, self._starts, result[first:])
        return result


@njit(cache=True, nogil=True)
def _highest(
    products: NDArray[np.int32],
    row_penalties: NDArray[np.uint16],
    row_starts: Positions,
    query_penalties: NDArray[np.int32],
    query_starts: Positions,
    result: Affinities,
) -> None:
    """Fill `result[logo, query]` from `products`, which is (stored vectors, query vectors).

    `row_starts` divides the stored vectors by logo, and `query_starts` the others by query.
    """
    tops = np.empty(len(query_penalties), np.int32)
    for logo in range(len(row_starts) - 1):
        for at in range(len(tops)):
            tops[at] = NO_AFFINITY
        for row in range(row_starts[logo], row_starts[logo + 1]):
            line, penalty = products[row], row_penalties[row]
            for at in range(len(tops)):
                tops[at] = max(tops[at], affinity(line[at], query_penalties[at], penalty))
        for query in range(len(query_starts) - 1):
            best = np.int32(NO_AFFINITY)
            for place in range(np.uint64(query_starts[query]), np.uint64(query_starts[query + 1])):
                best = max(best, tops[place])
            result[logo, query] = best
