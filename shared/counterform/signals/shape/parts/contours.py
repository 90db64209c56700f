"""A logo's main contours, each as a place, a size and a few moments of its shape.

A contour outlines a component of either tone, so holes count like ink. The moments are complex
numbers, so that `arrangement.py` can turn and mirror a contour by multiplying them.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Rows
from counterform.signals.shape.parts.edges import OUTSIDE, Edges, Points

MOST_CONTOURS = 12
MOST_OWN_CONTOURS = 8  # of a figure, in version 2
FEWEST_POINTS = 10
MOMENTS = 12  # six pairs: two values that no turn changes, then five complex numbers
ORDERS = (0, 2, 3, 1, 2, 4)  # how many times each pair of moments turns as the contour turns once
CONTOUR = np.dtype(
    [
        ("column", "u1"),  # of the centre, in 255ths of the logo's longer side
        ("row", "u1"),
        ("size", "u1"),  # the logarithm of the mean radius, in that unit
        ("weight", "u1"),  # in 255ths: its share of the logo, less if it is plain
        ("shape", "i1", MOMENTS),
    ]
)
PLAINEST = 0.2  # what a circle or a square counts for, since any logo may have one
SIZE_STEPS = 40  # for a factor of e


def describe_contours(edges: Edges) -> Rows:
    """Rows of `CONTOUR` for the longest contours, longest first.

    There are at most `MOST_CONTOURS`, and always one, if only of weight 0.
    """
    counts = np.bincount(edges.contours, minlength=1)
    counts[OUTSIDE] = 0
    longest = np.argsort(-counts, kind="stable")[:MOST_CONTOURS]
    longest = longest[counts[longest] >= FEWEST_POINTS]
    slots = np.full(len(counts), -1)
    slots[longest] = np.arange(len(longest))
    rows = np.zeros(max(len(longest), 1), CONTOUR)
    _measure(edges.points, slots[edges.contours], 255 / max(edges.shape), rows[: len(longest)])
    return rows


def describe_own_contours(edges: Edges, members: NDArray[np.intp], part: int) -> Rows:
    """A heading, then the contours of the part in row `part`, which has `members` of `edges`.

    Such groups follow the whole logo's contours. A heading has the part's row as its `column`, and
    is otherwise 0, which no contour is.
    """
    heading = np.zeros(1, CONTOUR)
    heading["column"] = part
    own = edges._replace(points=edges.points.take(members, 0), contours=edges.contours[members])
    rows = describe_contours(own)[:MOST_OWN_CONTOURS]
    return np.frombuffer(heading.tobytes() + rows.tobytes(), CONTOUR)


@njit(cache=True, nogil=True)
def contours_of(contours: Rows, part: int) -> Rows:
    """Among a logo's rows, the contours of one part, or the whole logo's if it has none."""
    start = stop = owner = first = 0
    for at in range(len(contours) + 1):
        is_heading = at < len(contours) and contours[at]["column"] > 0
        is_heading = is_heading and contours[at]["size"] == 0 and contours[at]["weight"] == 0
        if is_heading or at == len(contours):
            if owner == 0 or owner == part:
                start, stop = first, min(at, first + MOST_CONTOURS)
            if is_heading:
                owner, first = contours[at]["column"], at + 1
    return contours[start:stop]


@njit(cache=True, nogil=True)
def _measure(points: Points, slots: NDArray[np.int64], scale: float, rows: Rows) -> None:
    """Fill `rows`. `slots` gives each point's row, or -1. `scale` takes pixels to 255ths.

    Each point counts by the length of edge that it stands for. With z its place about the centre
    and n its unit normal, the moments are the means of z², z³, z|z|², n² and n⁴. Before them come
    the winding, which is length over radius, and the unevenness of |z|.
    """
    lengths, centres = np.zeros(len(rows)), np.zeros(len(rows), np.complex128)
    for at in range(len(points)):
        if slots[at] >= 0:
            length = np.sqrt(points[at, 2] ** 2 + points[at, 3] ** 2)
            lengths[slots[at]] += length
            centres[slots[at]] += length * complex(points[at, 0], points[at, 1])
    sums, total = np.zeros((len(rows), 6), np.complex128), 0.0
    for slot in range(len(rows)):
        centres[slot] /= lengths[slot]
        total += np.sqrt(lengths[slot])
    for at in range(len(points)):
        slot = slots[at]
        if slot >= 0:
            place = complex(points[at, 0], points[at, 1]) - centres[slot]
            normal = complex(points[at, 2], points[at, 3])
            length = np.sqrt(normal.real**2 + normal.imag**2)
            square, slant = place.real**2 + place.imag**2, normal * normal * (1 / length**2)
            sums[slot, 0] += length * complex(square, square * square)
            sums[slot, 1] += length * place * place
            sums[slot, 2] += length * place * place * place
            sums[slot, 3] += length * place * square
            sums[slot, 4] += length * slant
            sums[slot, 5] += length * slant * slant
    for slot in range(len(rows)):
        row, length = rows[slot], lengths[slot]
        shape = row["shape"]
        radius = np.sqrt(sums[slot, 0].real / length) + 1e-3
        row["column"] = min(max(centres[slot].real * scale + 0.5, 0), 255)
        row["row"] = min(max(centres[slot].imag * scale + 0.5, 0), 255)
        row["size"] = min(max(SIZE_STEPS * np.log(radius * scale) + 0.5, 0), 255)
        # The factors give each moment about the same spread among icons.
        winding = 100 * np.log(length / radius / 9)
        unevenness = 150 * (sums[slot, 0].imag / length / radius**4 - 1.3)
        factors = (0.0, 100 / radius**2, 120 / radius**3, 250 / radius**3, 80.0, 60.0)
        for at in range(MOMENTS // 2):
            moment = sums[slot, at] * (factors[at] / length) if at else complex(winding, unevenness)
            shape[2 * at] = np.rint(min(max(moment.real, -127), 127))
            shape[2 * at + 1] = np.rint(min(max(moment.imag, -127), 127))
        # A square winds about -22 and a circle -36; neither is long, pointed or lopsided.
        square = 0.0
        for at in range(2, 8):
            square += shape[at] * shape[at]
        oddness = np.sqrt(square) / 40 + abs(shape[0] + 30) / 100
        row["weight"] = np.rint(255 * np.sqrt(length) / total * min(PLAINEST + oddness, 1))
