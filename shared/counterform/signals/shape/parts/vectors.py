"""A part's vector, which can be turned and mirrored by arithmetic, without the picture.

It holds values that no turn changes, then the real parts of some waves, then their imaginary
parts. A wave of order k goes round k times as the part goes round once.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # (n, DIMENSIONS)
Stored = NDArray[np.int8]  # the same shape, each of length `LENGTH`

INVARIANTS = 24
WAVES = (7, 9, 8, 8, 6, 5, 3, 3, 2, 1)  # how many there are of order 1, 2, ...
ORDERS = np.repeat(np.arange(1, len(WAVES) + 1), WAVES)
DIMENSIONS = INVARIANTS + 2 * len(ORDERS)

LENGTH = 127  # of a stored vector: a symmetric part may have all its length in one value
UNIT = LENGTH**2  # the product of two stored vectors whose cosine is 1


def store(vectors: Vectors) -> Stored:
    """As int8 vectors of length `LENGTH`, whatever length they had."""
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return np.ascontiguousarray(np.rint(vectors * (LENGTH / lengths)), np.int8)


def turn(vectors: NDArray[Any], degrees: NDArray[Any], mirrored: NDArray[Any]) -> Vectors:
    """The vector that each part would have if flipped left to right, then turned clockwise.

    `degrees` and `mirrored` are (poses,), and `vectors` is (..., DIMENSIONS). Its last axis but
    one is broadcast against the poses.
    """
    real, imaginary = np.split(vectors[..., INVARIANTS:].astype(np.float32), 2, axis=-1)
    # Conjugating flips top to bottom, which is half a turn from flipping left to right.
    imaginary = np.where(mirrored[:, None], -imaginary, imaginary)
    phases = np.radians((degrees + 180 * mirrored)[:, None] * ORDERS, dtype=np.float32)
    cos, sin = np.cos(phases), np.sin(phases)
    waves = real * cos - imaginary * sin, real * sin + imaginary * cos
    invariants = np.broadcast_to(vectors[..., :INVARIANTS], (*imaginary.shape[:-1], INVARIANTS))
    return np.concatenate([invariants, *waves], axis=-1, dtype=np.float32)


@njit(cache=True, nogil=True)
def remaining_turn(ours: Stored, theirs: Stored) -> float:
    """The degrees, at most 10, that turn `ours` nearest to `theirs`, by one Newton step."""
    slope = curvature = 0
    for wave in range(len(ORDERS)):
        real, imaginary = INVARIANTS + wave, INVARIANTS + len(ORDERS) + wave
        along = ours[real] * theirs[real] + ours[imaginary] * theirs[imaginary]
        across = ours[real] * theirs[imaginary] - ours[imaginary] * theirs[real]
        slope += ORDERS[wave] * across
        curvature += ORDERS[wave] ** 2 * along
    return float(min(max(np.degrees(slope / max(curvature, UNIT)), -10.0), 10.0))
