"""The parts that version 2 adds: a mark's figures, freed of its frame, words and hatching."""

from typing import NamedTuple

import cv2
import numpy as np

from counterform.imaging.picture import Picture
from counterform.regions import Layout, Region
from counterform.signals.shape.parts.edges import Edges, find_edges
from counterform.signals.shape.parts.gaps import find_gaps
from counterform.signals.shape.parts.hulls import hull_of
from counterform.signals.shape.parts.subsets import FEWEST_POINTS, Kind, Part, sides_of

MOST_ROWS = 9
MOST_FIGURES, MOST_CONTENTS = 3, 2
SAME_BOX = 0.04  # of a part's size: parts whose boxes differ by less are one
SHARP_SIDE = 100  # pixels: a smaller figure is enlarged and traced again
MAIN_FIGURE = 0.3  # counts only this much of what it leaves out, if that is a frame or a texture
PIECE_OF_LINE = 0.7  # a part that is narrower than this share of its line is a piece of a word

Sides = tuple[float, float, float, float]  # left, top, right and bottom


class Traced(NamedTuple):
    """A part, whose points are in the units of the whole logo's edges."""

    part: Part
    edges: Edges  # what its `members` refer to: the whole logo's, or those of a region alone
    left_out: float  # the share of the logo that it does not stand for


def add_figures(picture: Picture, layout: Layout, traced: list[Traced]) -> list[Traced]:
    """The logo's parts, of which the first is the whole, with those that `layout` gives.

    A figure takes the place of a part that has the same box.
    """
    whole = traced[0].edges
    zoom = max(whole.shape) / max(picture.figure.shape)
    traced = [
        _marked_if_lettering(one, layout, zoom) if at else one for at, one in enumerate(traced)
    ]
    added: list[Traced] = []
    for rank, figure in enumerate(layout.figures[: MOST_FIGURES if layout.lines else 1]):
        twin = None if figure.is_repaired else _twin(traced, _sides(figure, zoom))
        if twin == 0 or (rank and twin):
            continue
        if twin and figure.has_plain_ground and max(figure.mask.shape) >= SHARP_SIDE:
            new = traced[twin]
        else:
            new = _trace(figure, zoom, whole)[0]
        if twin:
            del traced[twin]
        kind = Kind.RESTORED if figure.is_repaired else Kind.FIGURE
        left_out = new.left_out * (
            MAIN_FIGURE if not rank and (layout.has_frame or figure.is_repaired) else 1
        )
        added.append(Traced(new.part._replace(kind=kind), new.edges, left_out))
    # What looks like a line of text may be the figure, or a part of it.
    for contents in layout.contents[:MOST_CONTENTS]:
        for new in _trace(contents, zoom, whole, with_sides=True):
            if _twin([traced[0], *added], new.part.hull.box) is None:
                if twin := _twin(traced, new.part.hull.box):
                    del traced[twin]
                added.append(_marked_if_lettering(new, layout, zoom))
    return [traced[0], *added, *traced[1:]][:MOST_ROWS]


def _trace(region: Region, zoom: float, whole: Edges, *, with_sides: bool = False) -> list[Traced]:
    """A region traced alone, and perhaps also each side of its widest gap."""
    edges = find_edges(region.picture())
    left, top, right, bottom = _sides(region, zoom)
    scale = max(right - left, bottom - top) / max(edges.shape)
    points = cv2.add(edges.points.reshape(-1, 1, 4) * scale, (left, top, 0, 0)).reshape(-1, 4)
    subsets = [np.arange(len(points))]
    if with_sides and (gaps := find_gaps(edges.points)):
        own = Part(Kind.CONTENTS, subsets[0], edges.points, hull_of(edges.points))
        subsets += [side for side in sides_of(own, gaps[0]) if len(side) >= FEWEST_POINTS]
    traced = []
    for members in subsets:
        some = np.asarray(points.take(members, axis=0), np.float32)
        left_out = max(0, 1 - scale * len(members) / len(whole.points))
        traced.append(Traced(Part(Kind.CONTENTS, members, some, hull_of(some)), edges, left_out))
    return traced


def _sides(region: Region, zoom: float) -> Sides:
    top, left, bottom, right = region.box
    return zoom * left, zoom * top, zoom * right, zoom * bottom


def _twin(traced: list[Traced], box: Sides) -> int | None:
    """The place of the first part that has about this box."""
    slack = 1 + SAME_BOX * max(box[2] - box[0], box[3] - box[1])
    for at, one in enumerate(traced):
        if all(abs(a - b) <= slack for a, b in zip(one.part.hull.box, box, strict=True)):
            return at
    return None


def _marked_if_lettering(one: Traced, layout: Layout, zoom: float) -> Traced:
    """The part, as `Kind.LETTERS` if it is only some of the letters of a straight line."""
    left, top, right, bottom = one.part.hull.box
    for line in layout.lines:
        start, high, end, low = _sides(line, zoom)
        is_within = max(start - left, high - top, right - end, bottom - low) <= 2
        is_piece = right - left < PIECE_OF_LINE * (end - start) and bottom - top > 0.5 * (
            low - high
        )
        if is_within and is_piece and end - start > 1.5 * (low - high):
            return one._replace(part=one.part._replace(kind=Kind.LETTERS))
    return one
