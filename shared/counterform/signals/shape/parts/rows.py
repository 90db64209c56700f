"""What `parts` stores for a logo: a row for each part and each main contour, and its traits."""

from typing import Any

import numkong
import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Rows
from counterform.imaging.picture import Picture
from counterform.regions import Layout
from counterform.signals.shape.parts import parameters
from counterform.signals.shape.parts.contours import (
    CONTOUR,
    describe_contours,
    describe_own_contours,
)
from counterform.signals.shape.parts.edges import Edges, Points, find_edges
from counterform.signals.shape.parts.figures import Traced, add_figures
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

NEAREST_ORDINARY, NEAREST_FRAMES = 48, 8
SAME_LETTER = 0.93  # the cosine from which a part is one of the shipped letters

_WITH_OWN_CONTOURS = (Kind.FIGURE, Kind.RESTORED, Kind.CONTENTS)
_MOST_WITH_OWN_CONTOURS = 3


def describe_parts(picture: Picture, layout: Layout | None = None) -> tuple[Rows, Rows, Rows]:
    """The logo's rows of `PART` (the whole first), `CONTOUR` and `TRAIT` (one).

    Version 2 gives the picture's `layout`, and version 1 does not.
    """
    edges = find_edges(picture)
    traced = [Traced(p, edges, 1 - len(p.members) / len(edges.points)) for p in find_parts(edges)]
    if layout:
        traced = add_figures(picture, layout, traced)
    grids = pool([(part.points, part.hull) for part, _, _ in traced])
    rows, contours = _part_rows(traced, grids, with_stock=bool(layout)), [describe_contours(edges)]
    if layout:
        figures = [at for at, one in enumerate(traced) if one.part.kind in _WITH_OWN_CONTOURS]
        for at in figures[:_MOST_WITH_OWN_CONTOURS]:
            contours.append(describe_own_contours(traced[at].edges, traced[at].part.members, at))
    joined = np.frombuffer(b"".join(some.tobytes() for some in contours), CONTOUR)
    return rows, joined, _trait_row(edges, traced[0].part, grids)


def commonness(vectors: Stored, known: Any, nearest_count: int) -> NDArray[np.float64]:
    """Each vector's mean cosine with the nearest of the `known` vectors, which numkong packed.

    Among ordinary artwork it is about 0.3 for a part like no other, and 0.6 or more for a tile or a
    line of text.
    """
    products = np.asarray(numkong.dots_packed(vectors, known))
    nearest = np.partition(products, -nearest_count, axis=1)[:, -nearest_count:]
    return np.asarray(nearest.sum(axis=1) / (nearest_count * UNIT))


def _part_rows(traced: list[Traced], grids: Grids, *, with_stock: bool) -> Rows:
    edges, parts = traced[0].edges, [one.part for one in traced]
    rows = np.empty(len(parts), PART)
    rows["vector"] = vectors = store(embed(grids, parameters.fitted().weights))
    rows["kind"] = [part.kind for part in parts]
    common = commonness(vectors, parameters.fitted().ordinary, NEAREST_ORDINARY)
    if with_stock:
        common = np.maximum(common, commonness(vectors, parameters.stock().frames, NEAREST_FRAMES))
        is_letter = commonness(vectors, parameters.stock().letters, 1) >= SAME_LETTER
        rows["kind"][1:][is_letter[1:]] = Kind.LETTERS
    penalties = parameters.COMMONNESS * common + [
        parameters.LEFT_OUT * left_out + parameters.PIECE * (part.kind == Kind.PIECE)
        for part, _, left_out in traced
    ]
    penalties += parameters.LETTERS * (rows["kind"] == int(Kind.LETTERS))
    rows["penalty"] = _steps(penalties, UNIT)
    hulls = [part.hull for part in parts]
    rows["box"] = _steps(np.array([hull.box for hull in hulls]) / (edges.shape[::-1] * 2), 255)
    discs = np.array([(*hull.centre, hull.radius) for hull in hulls])
    rows["disc"] = _steps(discs / max(edges.shape), 255)
    rows["tone"] = [
        _tone(p.points, p.members, own.darkening, p.hull.centre) for p, own, _ in traced
    ]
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
