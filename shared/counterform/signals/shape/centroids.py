"""Spherical k-means on the integer vectors, in one thread and the same way each time."""

import numpy as np
from numpy.typing import NDArray

from counterform.signals.interface import Beat, no_beat
from counterform.signals.shape.parts.affinity import Packed
from counterform.signals.shape.parts.vectors import Stored

_ROUNDS = 6


def train(sample: Stored, count: int, beat: Beat = no_beat) -> Stored:
    """(count, DIMENSIONS) int8 centroids, of the sample's mean length. Shuffle it first."""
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
    packed: Packed, vectors: Stored, count: int = 1, beat: Beat = no_beat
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
