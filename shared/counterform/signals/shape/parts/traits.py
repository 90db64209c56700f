"""What sort of logo it is: long or compact, striped, square, solid, busy. No turn changes them."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.signals.shape.parts.edges import Edges, Points
from counterform.signals.shape.parts.hulls import Corners, Hull
from counterform.signals.shape.parts.polar_grids import SECTORS

COUNT = 11
DETAIL = 7  # the place of the trait that says how much edge a logo has for its size
STEPS_PER_SPREAD = 24  # stored values are 24ths of a standard deviation from the icons' mean
TRAIT = np.dtype([("values", "i1", COUNT)])

_CORNERS = np.exp(2j * np.pi * np.outer([3, 4], np.arange(SECTORS)) / SECTORS)


def measure_traits(edges: Edges, hull: Hull, grid: NDArray[np.float32]) -> NDArray[np.float64]:
    """(COUNT,): the traits before scaling, from the whole logo's edges, hull and polar grid."""
    xx, xy, yy = hull.spread
    excess = min(math.hypot(xx - yy, 2 * xy) / (xx + yy), 1)
    perimeter, area = _perimeter_and_area(hull.corners)
    length, stripes, grid_lines, lattice, middle, contours = _survey(edges.points, edges.contours)
    triangular, square = np.sqrt(np.abs(_CORNERS @ grid[:, -4]))
    return np.array(
        [
            math.log((1 + excess) / (1.002 - excess)),  # elongation
            4 * np.pi * area / perimeter**2,  # roundness
            triangular,
            square,
            stripes,
            grid_lines,
            lattice,
            math.log(length / perimeter),  # detail
            math.log(contours),
            min(edges.ink_area / area, 1.2),
            abs(middle - complex(*hull.centre)) / hull.radius,  # lopsidedness
        ]
    )


@njit(cache=True, nogil=True)
def _perimeter_and_area(corners: Corners) -> tuple[float, float]:
    perimeter = area = 0.0
    for at in range(len(corners)):
        x0, y0, x1, y1 = corners[at - 1, 0], corners[at - 1, 1], corners[at, 0], corners[at, 1]
        perimeter += np.hypot(x1 - x0, y1 - y0)
        area += (x0 * y1 - x1 * y0) / 2
    return max(perimeter, 4.0), max(abs(area), 1.0)


@njit(cache=True, nogil=True)
def _survey(
    points: Points, contours: NDArray[np.int32]
) -> tuple[float, float, float, float, complex, float]:
    """The edges' length, how far they keep to one, two and three directions, and their middle.

    Last comes the number of equal contours that would share the length as evenly.
    """
    lengths = np.zeros(contours.max() + 1)
    one = two = three = middle = 0j
    for at in range(len(points)):
        square = points[at, 2] ** 2 + points[at, 3] ** 2
        length = np.sqrt(square)
        slant = complex(points[at, 2], points[at, 3]) ** 2 * (1 / square)
        lengths[contours[at]] += length
        one += length * slant
        two += length * slant * slant
        three += length * slant * slant * slant
        middle += length * complex(points[at, 0], points[at, 1])
    total, outlined = lengths.sum(), lengths[1:]
    count = (outlined.sum() ** 2 + 1) / ((outlined**2).sum() + 1)
    return total, abs(one) / total, abs(two) / total, abs(three) / total, middle / total, count
