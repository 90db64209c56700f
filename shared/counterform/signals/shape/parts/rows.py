"""What `parts` stores for a logo: a row for each part and each main contour, and its traits."""

import numkong
import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Rows
from counterform.imaging.picture import Picture
from counterform.signals.shape.parts import parameters
from counterform.signals.shape.parts.contours import describe_contours
from counterform.signals.shape.parts.edges import Edges, Points, find_edges
from counterform.signals.shape.parts.network import embed
from counterform.signals.shape.parts.polar_grids import Grids, pool
from counterform.signals.shape.parts.subsets import Kind, Members, Part, find_parts
from counterform.signals.shape.parts.traits import STEPS_PER_SPREAD, TRAIT, measure_traits
from counterform.signals.shape.parts.vectors import DIMENSIONS, UNIT, Stored, store

PART = np.dtype(
    [
        ("vector", "i1", DIMENSIONS),
        ("penalty", "<u2"),  # taken off every dot product with `vector`; a cosine of 1 is `UNIT`
        ("box", "u1", 4),  # left, top, right and bottom, in 255ths of the logo's region
        ("disc", "u1", 3),  # the hull's centre and radius, in 255ths of the logo's longer side
        ("kind", "u1"),  # a `Kind`
        ("tone", "i1"),  # from 127, darker than what is around it, to -127, lighter
    ]
)

NEAREST_ORDINARY = 48


def describe_parts(picture: Picture) -> tuple[Rows, Rows, Rows]:
    """The logo's rows of `PART` (1 to 7, the whole first), `CONTOUR` (1 to 12) and `TRAIT` (1)."""
    edges = find_edges(picture)
    parts = find_parts(edges)
    grids = pool([(part.points, part.hull) for part in parts])
    rows, traits = _part_rows(edges, parts, grids), _trait_row(edges, parts[0], grids)
    return rows, describe_contours(edges), traits


def commonness(vectors: Stored) -> NDArray[np.float64]:
    """Each vector's mean cosine with the nearest of the shipped vectors of ordinary artwork.

    It is about 0.3 for a part like no other, and 0.6 or more for a tile or a line of text.
    """
    products = np.asarray(numkong.dots_packed(vectors, parameters.fitted().ordinary))
    nearest = np.partition(products, -NEAREST_ORDINARY, axis=1)[:, -NEAREST_ORDINARY:]
    return np.asarray(nearest.sum(axis=1) / (NEAREST_ORDINARY * UNIT))


def _part_rows(edges: Edges, parts: list[Part], grids: Grids) -> Rows:
    rows = np.empty(len(parts), PART)
    rows["vector"] = vectors = store(embed(grids, parameters.fitted().weights))
    rows["kind"] = [part.kind for part in parts]
    penalties = parameters.COMMONNESS * commonness(vectors) + [
        parameters.LEFT_OUT * (1 - len(part.members) / len(edges.points))
        + parameters.PIECE * (part.kind == Kind.PIECE)
        for part in parts
    ]
    rows["penalty"] = _steps(penalties, UNIT)
    hulls = [part.hull for part in parts]
    rows["box"] = _steps(np.array([hull.box for hull in hulls]) / (edges.shape[::-1] * 2), 255)
    discs = np.array([(*hull.centre, hull.radius) for hull in hulls])
    rows["disc"] = _steps(discs / max(edges.shape), 255)
    rows["tone"] = [_tone(p.points, p.members, edges.darkening, p.hull.centre) for p in parts]
    return rows


def _trait_row(edges: Edges, whole: Part, grids: Grids) -> Rows:
    usual, rows = parameters.fitted(), np.empty(1, TRAIT)
    spreads = (
        measure_traits(edges, whole.hull, grids[0]) - usual.trait_means
    ) / usual.trait_spreads
    rows["values"] = np.rint(STEPS_PER_SPREAD * spreads).clip(-127, 127)
    return rows


def _steps(shares: NDArray[np.float64], most: int) -> NDArray[np.float64]:
    """Shares from 0 to 1, clipped, as whole numbers from 0 to `most`."""
    return np.asarray(np.rint(most * np.minimum(np.maximum(shares, 0), 1)))


@njit(cache=True, nogil=True)
def _tone(
    points: Points, members: Members, darkening: NDArray[np.int32], centre: tuple[float, float]
) -> int:
    """From 127 if all of a part's edges darken towards its centre, to -127 if all lighten."""
    inward, total = 0.0, 1e-6
    for at in range(len(points)):
        x, y = points[at, 0] - centre[0], points[at, 1] - centre[1]
        outward = x * points[at, 2] + y * points[at, 3]
        inward -= outward * darkening[members[at]]
        total += abs(outward)
    return round(127 * inward / total)
