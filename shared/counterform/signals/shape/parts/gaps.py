"""The empty bands that run right through a logo, at any slant."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.signals.shape.parts.edges import Points

SLANTS = 12  # directions that are tried, over half a turn
SLANTED_WORTH = 0.5  # designers space things across and down, so other gaps must be wider to count
STEPS_PER_PIXEL = 2
NARROWEST_STEPS = 4  # and one more at a slant, where the points of one edge lie further apart

_ANGLES = np.pi * np.arange(SLANTS) / SLANTS
_NORMALS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros((SLANTS, 2))]).astype(
    np.float32
)


class Gap(NamedTuple):
    worth: float  # its width in pixels, or less if it is slanted
    slant: int  # 0 parts left from right, and `SLANTS // 2` top from bottom
    middle: float  # along the slant's normal
    points_before: int  # how many lie on the side where the normal starts

    def before(self, points: Points) -> NDArray[np.bool_]:
        """A mask of the points on the side that `points_before` counts."""
        return np.asarray(points @ _NORMALS[self.slant] < self.middle)


def find_gaps(points: Points) -> list[Gap]:
    """The gaps between points, by falling `worth`, with one for each way of dividing them."""
    gaps: dict[int, Gap] = {}
    for gap in sorted(_bands(points, _NORMALS), reverse=True):
        gaps.setdefault(min(gap[3], len(points) - gap[3]), Gap(*gap))
    return list(gaps.values())


@njit(cache=True, nogil=True)
def _bands(points: Points, normals: NDArray[np.float32]) -> list[tuple[float, int, float, int]]:
    """The fields of every `Gap`: the empty runs in a histogram of the points along each normal."""
    columns, rows = STEPS_PER_PIXEL * points[:, 0], STEPS_PER_PIXEL * points[:, 1]
    reach = int(np.abs(columns).max() + np.abs(rows).max()) + 2
    counts, bands = np.empty(2 * reach, np.int32), []
    for slant in range(SLANTS):
        counts[:] = 0
        across, down = normals[slant, 0], normals[slant, 1]
        for at in range(len(points)):
            counts[np.uint32(columns[at] * across + rows[at] * down + reach)] += 1
        slanted = slant % (SLANTS // 2) > 0
        worth = (SLANTED_WORTH if slanted else 1) / STEPS_PER_PIXEL
        last = before = 0
        for at in range(len(counts)):
            if counts[at]:
                if before and at - last >= NARROWEST_STEPS + slanted:
                    middle = ((at + last + 1) / 2 - reach) / STEPS_PER_PIXEL
                    bands.append((worth * (at - last), slant, middle, before))
                last, before = at, before + counts[at]
    return bands
