"""For signals that store int8 vectors: their products, and spherical k-means over them.

Both run in one thread, in exact integers, and so give the same result each time.
"""

import numkong
import numpy as np
from numpy.typing import NDArray

from counterform.signals.interface import Beat, no_beat

Vectors = NDArray[np.int8]  # (n, dimensions)

_ROUNDS = 6
_PRODUCTS_AT_ONCE = 2**17  # they stay in the processor's own cache


class Packed:
    """int8 vectors, laid out once so that NumKong can multiply them by many others."""

    def __init__(self, vectors: Vectors) -> None:
        self.size = len(vectors)
        self._matrix = numkong.dots_pack(np.ascontiguousarray(vectors), dtype="int8")

    @property
    def rows_at_once(self) -> int:
        """How many vectors to pass to `dots` in one call."""
        return max(16, _PRODUCTS_AT_ONCE // self.size)

    def dots(self, vectors: Vectors) -> NDArray[np.int32]:
        """(len(vectors), size): every dot product."""
        return np.asarray(numkong.dots_packed(vectors, self._matrix))


def train(sample: Vectors, count: int, beat: Beat = no_beat) -> Vectors:
    """(count, dimensions) int8 centroids, of the sample's mean length. Shuffle it first."""
    length = np.linalg.norm(sample[:1000].astype(np.float32), axis=1).mean()
    random = np.random.default_rng(0)
    centroids = sample[:count]
    for _ in range(_ROUNDS):
        cells = nearest(Packed(centroids), sample, beat=beat)[:, 0]
        sums = np.array([np.bincount(cells, column, len(centroids)) for column in sample.T]).T
        empty = ~sums.any(axis=1)
        sums[empty] = sample[random.integers(len(sample), size=empty.sum())]
        sums *= length / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1)
        centroids = np.rint(sums).clip(-127, 127).astype(np.int8, order="C")
    return centroids


def nearest(
    packed: Packed, vectors: Vectors, count: int = 1, beat: Beat = no_beat
) -> NDArray[np.int32]:
    """(len(vectors), count): for each vector, the places of the nearest packed ones, best first."""
    result = np.empty((len(vectors), count), np.int32)
    for first in range(0, len(vectors), packed.rows_at_once):
        beat()
        products = packed.dots(vectors[first : first + packed.rows_at_once])
        for place in range(count):
            result[first : first + len(products), place] = best = products.argmax(axis=1)
            products[np.arange(len(products)), best] = np.iinfo(np.int32).min
    return result
