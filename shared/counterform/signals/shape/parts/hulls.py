"""A part's convex hull, which gives it a centre and a size.

The hull is the same for a solid and its outline, and it turns with the part.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.signals.shape.parts.edges import Points

Corners = NDArray[np.float32]  # (n, 2): column and row

BANDS = 96  # of rows, in each of which only the outermost two points are looked at


class Hull(NamedTuple):
    corners: Corners
    box: tuple[float, float, float, float]  # left, top, right and bottom
    centre: tuple[float, float]
    spread: tuple[float, float, float]  # second moments about the centre: xx, xy and yy
    radius: float  # of the disc that has as much spread

    @property
    def size(self) -> float:
        """The longer side of its box."""
        return max(self.box[2] - self.box[0], self.box[3] - self.box[1])


def hull_of(points: Points) -> Hull:
    """The hull of one or more points, in their pixels. Its moments are those of its area."""
    return Hull(*_measure(points))


@njit(cache=True, nogil=True)
def _measure(
    points: Points,
) -> tuple[
    Corners,
    tuple[float, float, float, float],
    tuple[float, float],
    tuple[float, float, float],
    float,
]:
    corners = _corners(points)
    columns, rows = corners[:, 0].astype(np.float64), corners[:, 1].astype(np.float64)
    area = x = y = xx = xy = yy = 0.0
    for at in range(len(corners)):
        x0, y0, x1, y1 = columns[at - 1], rows[at - 1], columns[at], rows[at]
        triangle = (x0 * y1 - x1 * y0) / 2
        area += triangle
        x += triangle * (x0 + x1) / 3
        y += triangle * (y0 + y1) / 3
        xx += triangle * (x0 * x0 + x0 * x1 + x1 * x1) / 6
        xy += triangle * (2 * x0 * y0 + x0 * y1 + x1 * y0 + 2 * x1 * y1) / 12
        yy += triangle * (y0 * y0 + y0 * y1 + y1 * y1) / 6
    if abs(area) < 1:  # a dot or a line
        x, y, xx, xy, yy = columns.mean(), rows.mean(), columns.var() + 1, 0.0, rows.var() + 1
    else:
        x, y = x / area, y / area
        xx, xy, yy = xx / area - x * x, xy / area - x * y, yy / area - y * y
    box = columns.min(), rows.min(), columns.max(), rows.max()
    return corners, box, (x, y), (xx, xy, yy), np.sqrt(2 * (xx + yy))


@njit(cache=True, nogil=True)
def _corners(points: Points) -> Corners:
    """The hull's corners in order, by Andrew's monotone chain.

    Only the leftmost and rightmost point of each thin band of rows is offered to it. Those are in
    order already, so nothing is sorted, and the hull is right to within a band's height.
    """
    top = bottom = points[0, 1]
    for at in range(len(points)):
        top, bottom = min(top, points[at, 1]), max(bottom, points[at, 1])
    scale = (BANDS - 1) / (bottom - top + 1e-6)
    flanks = np.empty((2 * BANDS, 2), np.float32)  # down the left side, then up the right
    flanks[:BANDS], flanks[BANDS:] = np.inf, -np.inf
    for at in range(len(points)):
        column, row = points[at, 0], points[at, 1]
        left = int((row - top) * scale + 0.5)
        right = 2 * BANDS - 1 - left
        if column < flanks[left, 0]:
            flanks[left, 0], flanks[left, 1] = column, row
        if column > flanks[right, 0]:
            flanks[right, 0], flanks[right, 1] = column, row
    count = first = 0
    for at in range(2 * BANDS):
        x, y = flanks[at, 0], flanks[at, 1]
        if at == BANDS:
            first = count
        if np.isfinite(x):
            while count - first >= 2:
                last_x, last_y = flanks[count - 1, 0] - x, flanks[count - 1, 1] - y
                if (flanks[count - 2, 0] - x) * last_y < (flanks[count - 2, 1] - y) * last_x:
                    break
                count -= 1
            flanks[count, 0], flanks[count, 1] = x, y
            count += 1
    return flanks[:count]


@njit(cache=True, nogil=True)
def turns_of(y: float, x: float) -> float:
    """`atan2` in turns from 0 to 1, good to a tenth of a degree, at a fifth of the cost."""
    ratio = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + 1e-12)
    turns = ratio * (0.125 + (1 - ratio) * (0.03895 + 0.01055 * ratio))
    turns = 0.25 - turns if abs(y) > abs(x) else turns
    turns = 0.5 - turns if x < 0 else turns
    return 1 - turns if y < 0 else turns
