"""Which subsets of a logo's edges are worth matching by themselves."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterform.signals.shape.parts.edges import OUTSIDE, Edges, Points
from counterform.signals.shape.parts.frames import inside
from counterform.signals.shape.parts.gaps import Gap, find_gaps
from counterform.signals.shape.parts.hulls import Hull, hull_of

Members = NDArray[np.intp]  # positions in `Edges.points`

MOST_PARTS = 7
FEWEST_POINTS = 40
SMALLEST_SIZE = 0.09  # of the whole logo's longer side
SAME_PART = 0.96  # parts that share this much of their points, and their box, are one
LONG = 2.0  # the proportions from which a logo may be a line of text


class Kind(IntEnum):
    WHOLE = 0
    INSIDE = 1  # what a frame holds
    SIDE = 2  # of the widest gap, or the emblem or initial at the end of a line
    PIECE = 3  # the largest component, or what a lesser gap cuts off
    # Version 2 adds these.
    FIGURE = 4  # without the frame and the words around it
    RESTORED = 5  # a figure whose hatching was closed, or that had words across it
    CONTENTS = 6  # what lies on one field of a frame, words included, or one side of that
    LETTERS = 7  # a single letter, or a piece of a word


class Part(NamedTuple):
    """A subset of a logo's edge points."""

    kind: Kind
    members: Members
    points: Points
    hull: Hull


def find_parts(edges: Edges) -> list[Part]:
    """1 to `MOST_PARTS` parts, the whole logo first.

    The others are tried in order of how often a part of their kind is the mark itself.
    """
    found = _PartList(edges)
    whole = found.parts[0]
    gaps = find_gaps(whole.points)
    held = found.add_inside(whole)
    widest = sides_of(whole, gaps[0]) if gaps else []
    sides = found.add(Kind.SIDE, *widest[:1], *_ends(whole, gaps))
    found.add(Kind.SIDE, *widest[1:])
    sizes = np.bincount(edges.inks)
    sizes[OUTSIDE] = 0
    if np.count_nonzero(sizes) > 1:
        found.add(Kind.PIECE, np.flatnonzero(edges.inks == sizes.argmax()))
    for part in held + sides:
        found.add_inside(part)
    found.add(Kind.PIECE, *(sides_of(whole, gap)[0] for gap in gaps[1:3]))
    return found.parts


def sides_of(part: Part, gap: Gap) -> list[Members]:
    """The points on each side of a gap, the side with fewer first."""
    before = gap.before(part.points)
    return sorted((part.members[before], part.members[~before]), key=len)


def _ends(whole: Part, gaps: list[Gap]) -> list[Members]:
    """The likely emblem and initial of a logo that is long enough to be a line of text.

    The emblem is the end that is nearest to square and best set apart.
    """
    left, top, right, bottom = whole.hull.box
    if right - left <= LONG * (bottom - top):
        return []

    def emblem_worth(gap: Gap, at_left: bool) -> float:
        width = gap.middle - left if at_left else right - gap.middle
        squareness = np.exp(-4 * np.log(width / (bottom - top + 1)) ** 2)
        return float(gap.worth * squareness * (1 if at_left else 0.5))

    ends = []
    if emblems := [(gap, at_left) for gap in gaps if gap.slant == 0 for at_left in (True, False)]:
        gap, at_left = max(emblems, key=lambda emblem: emblem_worth(*emblem))
        ends.append(whole.members[gap.before(whole.points) == at_left])
    # The first slant is that of italics.
    if initials := [gap for gap in gaps if gap.slant <= 1 and gap.points_before > FEWEST_POINTS]:
        gap = min(initials, key=lambda gap: gap.points_before)
        ends.append(whole.members[gap.before(whole.points)])
    return ends


class _PartList:
    """The parts that have been kept so far, starting with the whole."""

    def __init__(self, edges: Edges) -> None:
        self._edges = edges
        everything = np.arange(len(edges.points))
        self.parts = [Part(Kind.WHOLE, everything, edges.points, hull_of(edges.points))]

    def add(self, kind: Kind, *candidates: Members) -> list[Part]:
        """Keep and return those that are large enough and new, while there is room."""
        before = len(self.parts)
        for members in candidates:
            if len(members) >= FEWEST_POINTS and len(self.parts) < MOST_PARTS:
                points = self._edges.points.take(members, axis=0)
                new = Part(kind, members, points, hull_of(points))
                large = new.hull.size >= SMALLEST_SIZE * self.parts[0].hull.size
                if large and not any(_same(new, old) for old in self.parts):
                    self.parts.append(new)
        return self.parts[before:]

    def add_inside(self, part: Part) -> list[Part]:
        held = inside(part.points, self._edges.contours[part.members], part.hull)
        return self.add(Kind.INSIDE, part.members[held])


def _same(one: Part, other: Part) -> bool:
    few, many = sorted((len(one.members), len(other.members)))
    sides = zip(one.hull.box, other.hull.box, strict=True)
    return few > SAME_PART * many and all(abs(a - b) < 0.03 * one.hull.size for a, b in sides)
