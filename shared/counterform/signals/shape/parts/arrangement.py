"""A check on a pair of parts: do two logos have the same contours in the same arrangement?

Taking a component away shifts and rescales a part's grid, but leaves the other contours as they
were. So a few alike pairs each propose a scale and a shift, and the best supported one counts.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Rows
from counterform.signals.shape.parts.contours import MOMENTS, MOST_CONTOURS, ORDERS, SIZE_STEPS

# (contours, MOMENTS + 4): each contour's moments in some pose, then these four columns. Places are
# in 255ths of the logo's longer side, the size is a logarithm, and the weight is from 0 to 1.
Laid = NDArray[np.float32]
COLUMN, ROW, SIZE, WEIGHT = range(MOMENTS, MOMENTS + 4)

SHAPE_TOLERANCE = 70.0  # the distance between moments from which two contours are unlike
SIZE_TOLERANCE = 0.25  # as a logarithm
PLACE_TOLERANCE = 22.0  # in 255ths of the logo's longer side
PROPOSALS = 3  # how many of the most alike and weighty pairs propose a scale and a shift
CONVINCING_PAIRS = 2  # a single pair always fits the scale and shift that it proposed


@njit(cache=True, nogil=True)
def lay(contours: Rows, degrees: float, mirrored: bool) -> Laid:
    """Rows of `CONTOUR` as floats, flipped left to right if `mirrored`, then turned clockwise."""
    laid = np.empty((len(contours), MOMENTS + 4), np.float32)
    # Conjugating flips top to bottom, which is half a turn from flipping left to right.
    spin = np.exp(1j * np.radians(degrees + 180 * mirrored))
    flip = -1 if mirrored else 1
    for at in range(len(contours)):
        contour = contours[at]
        shape = contour["shape"]
        laid[at, 0], laid[at, 1] = shape[0], shape[1]
        for moment in range(1, MOMENTS // 2):
            value = complex(shape[2 * moment], flip * shape[2 * moment + 1])
            for _ in range(ORDERS[moment]):
                value *= spin
            laid[at, 2 * moment], laid[at, 2 * moment + 1] = value.real, value.imag
        place = complex(contour["column"], flip * np.int64(contour["row"])) * spin
        laid[at, COLUMN], laid[at, ROW] = place.real, place.imag
        laid[at, SIZE], laid[at, WEIGHT] = contour["size"] / SIZE_STEPS, contour["weight"] / 255
    return laid


@njit(cache=True, nogil=True)
def agreement(ours: Laid, theirs: Laid) -> float:
    """From 0 to 1: the weight of the contours that have a partner, on average over both sides.

    Partners have a like shape, and a like place and size under the best of the proposals. Each
    contour has at most one, and counts for less the worse it fits.
    """
    pairs = np.empty((MOST_CONTOURS**2, 2), np.uint8)
    likeness, priority = np.empty((2, MOST_CONTOURS**2), np.float32)
    count = 0
    for one in range(len(ours)):
        for other in range(len(theirs)):
            square = np.float32(0)
            for moment in range(MOMENTS):
                square += (ours[one, moment] - theirs[other, moment]) ** 2
            if square < SHAPE_TOLERANCE**2:
                pairs[count, 0], pairs[count, 1] = one, other
                likeness[count] = 1 - np.sqrt(square) / SHAPE_TOLERANCE
                priority[count] = likeness[count] * (ours[one, WEIGHT] + theirs[other, WEIGHT])
                count += 1
    best = 0.0
    for _ in range(min(PROPOSALS, count)):
        proposal = priority[:count].argmax()
        priority[proposal] = -1
        one, other = pairs[proposal, 0], pairs[proposal, 1]
        growth = theirs[other, SIZE] - ours[one, SIZE]
        scale = np.exp(growth)
        shift_x = theirs[other, COLUMN] - scale * ours[one, COLUMN]
        shift_y = theirs[other, ROW] - scale * ours[one, ROW]
        share = matched = 0.0
        ours_taken = theirs_taken = 0  # a bit for each contour
        for pair in range(count):
            one, other = pairs[pair, 0], pairs[pair, 1]
            x = theirs[other, COLUMN] - scale * ours[one, COLUMN] - shift_x
            y = theirs[other, ROW] - scale * ours[one, ROW] - shift_y
            misfit = (x * x + y * y) / (min(scale, 1) * PLACE_TOLERANCE) ** 2
            misfit += ((theirs[other, SIZE] - ours[one, SIZE] - growth) / SIZE_TOLERANCE) ** 2
            if misfit < 1 and not (ours_taken >> one & 1 or theirs_taken >> other & 1):
                ours_taken, theirs_taken = ours_taken | 1 << one, theirs_taken | 1 << other
                quality = likeness[pair] * (1 - misfit)
                share += quality * (ours[one, WEIGHT] + theirs[other, WEIGHT]) / 2
                matched += quality
        best = max(best, share * min(matched / CONVINCING_PAIRS, 1))
    return min(best, 1.0)
