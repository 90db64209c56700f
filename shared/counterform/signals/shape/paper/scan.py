"""The distance from a query's components to those of many logos.

Logos with equally many components are laid side by side in *tiles*, so that each takes a lane of
the vector unit. Laying them out costs more than measuring, so an index keeps its tiles.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Positions, Ragged, read_only
from counterform.imaging.components import MAX_COMPONENTS, MAX_CORNERS
from counterform.signals.shape.paper.features import COMPONENT

LOGOS_AT_ONCE = 16_384  # to tile; their rows stay in the processor's cache

_LANES = 512
_MOST = MAX_COMPONENTS + MAX_CORNERS
_ROW_BYTES = COMPONENT.itemsize  # the features come first, then `bordered_count`


class Among(IntEnum):
    """Which of a logo's components a query's component may be paired with."""

    BORDERED = 0  # all that it has with the border
    UNBORDERED = 1  # all but the background, and the corners in its place
    BACKGROUND = 2  # the background alone


class Tiles(NamedTuple):
    """Flat arrays, which may be joined end to end with those of other logos."""

    shapes: NDArray[np.uint16]  # two for each tile: the components of each logo, and the lanes
    features: NDArray[np.uint8]  # each tile's (component, feature, lane) values
    logos: NDArray[np.uint32]  # for each lane, its logo's place among those that were tiled


def tile(components: Ragged, logos: Positions, among: Among) -> Tiles:
    """The tiles of `logos`. `components` has every logo's rows of `COMPONENT`."""
    data = components.values.view(np.uint8)
    shapes, features, places = _tile(data, components.starts, read_only(logos), int(among))
    return Tiles(read_only(shapes), read_only(features), read_only(places))


def mean_nearest(
    features: NDArray[np.uint8],
    weights: NDArray[np.float32],
    among: Among,
    tiles: Tiles,
) -> NDArray[np.float32]:
    """For each tiled logo, the mean distance from the query's components to its nearest.

    `features` is the query's (components, 7), in 255ths, and `weights` is (7,). The result is in
    the order in which the logos were given to `tile`.
    """
    scales = (np.sqrt(weights) / 255).astype(np.float32)
    most = 1 if among == Among.BACKGROUND else _MOST
    distances = np.empty(len(tiles.logos), np.float32)
    _scan(features * scales, scales, most, *tiles, distances)
    return distances


@njit(cache=True, nogil=True)
def _tile(
    data: NDArray[np.uint8], starts: Positions, logos: Positions, among: int
) -> tuple[NDArray[np.uint16], NDArray[np.uint8], NDArray[np.uint32]]:
    """The arrays of `Tiles`, by a counting sort of `logos` on their numbers of components.

    `data` is the bytes of all rows of `COMPONENT`, and `among` the value of an `Among`.
    """
    firsts, counts = np.empty(len(logos), np.uint64), np.ones(len(logos), np.uint8)
    ends = np.zeros(_MOST + 1, np.int64)
    for place, logo in enumerate(logos):
        firsts[place] = _ROW_BYTES * (starts[logo] + (among == 1))
        if among == 0:
            counts[place] = data[firsts[place] + np.uint64(7)]
        elif among == 1:
            counts[place] = starts[logo + 1] - starts[logo] - 1
    for place in range(len(logos)):
        ends[counts[place]] += 1
    features = np.empty(7 * (ends * np.arange(_MOST + 1)).sum(), np.uint8)
    ends, places = np.cumsum(ends) - ends, np.empty(len(logos), np.uint32)
    for place in range(len(logos)):
        places[ends[counts[place]]] = place
        ends[counts[place]] += 1
    shapes = np.empty((len(logos) // _LANES + _MOST, 2), np.uint16)
    words, tiles, done = np.empty(_LANES, np.uint64), 0, 0
    for count in range(1, _MOST + 1):
        for begin in range(ends[count - 1], ends[count], _LANES):
            lanes = min(_LANES, ends[count] - begin)
            shapes[tiles, 0], shapes[tiles, 1] = count, lanes
            tiles += 1
            own = firsts[places[begin : begin + lanes]]
            for component in range(count):
                for lane in range(lanes):
                    word, at = np.uint64(0), own[lane] + np.uint64(_ROW_BYTES * component)
                    for byte in range(8):  # which compiles to one read
                        word |= np.uint64(data[at + np.uint64(byte)]) << np.uint64(8 * byte)
                    words[lane] = word
                for feature in range(7):
                    line, done = features[done : done + lanes], done + lanes
                    for lane in range(lanes):
                        line[lane] = np.uint8(words[lane] >> np.uint64(8 * feature))
    return shapes[:tiles].ravel(), features, places


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _scan(
    query: NDArray[np.float32],
    scales: NDArray[np.float32],
    most: int,
    shapes: NDArray[np.uint16],
    features: NDArray[np.uint8],
    places: NDArray[np.uint32],
    distances: NDArray[np.float32],
) -> None:
    """Fill `distances`. `query` is already times `scales`; a logo offers its first `most` rows."""
    # Rows of a power of two in length would compete for the same lines of the cache.
    floats = np.zeros((7, _LANES + 16), np.float32)
    squares = np.empty((len(query), _LANES + 16), np.float32)
    total = np.empty(_LANES, np.float32)
    start = done = 0
    for at in range(0, len(shapes), 2):
        count, lanes = int(np.int64(shapes[at])), int(np.int64(shapes[at + 1]))
        values = features[start : start + count * 7 * lanes].reshape(count, 7, lanes)
        wide = (lanes + 15) // 16 * 16
        for row in range(len(query)):
            for lane in range(wide):
                squares[row, lane] = np.inf
        for component in range(min(count, most)):
            for feature in range(7):
                scale = scales[feature]
                for lane in range(lanes):
                    floats[feature, lane] = np.float32(values[component, feature, lane]) * scale
            for row in range(len(query)):
                q0, q1, q2, q3 = query[row, 0], query[row, 1], query[row, 2], query[row, 3]
                q4, q5, q6 = query[row, 4], query[row, 5], query[row, 6]
                least = squares[row]
                for lane in range(wide):
                    d0, d1, d2 = floats[0, lane] - q0, floats[1, lane] - q1, floats[2, lane] - q2
                    d3, d4 = floats[3, lane] - q3, floats[4, lane] - q4
                    d5, d6 = floats[5, lane] - q5, floats[6, lane] - q6
                    square = d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3 + d4 * d4 + d5 * d5 + d6 * d6
                    least[lane] = square if square < least[lane] else least[lane]
        total[:lanes] = 0
        for row in range(len(query)):
            for lane in range(lanes):
                total[lane] += np.sqrt(squares[row, lane])
        for lane in range(lanes):
            total[lane] /= np.float32(len(query))
        own = places[done : done + lanes]
        for lane in range(lanes):
            distances[own[lane]] = total[lane]
        start, done = start + values.size, done + lanes
