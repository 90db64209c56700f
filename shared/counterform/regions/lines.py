"""Which pieces are letters: those that stand in a row or on a ring with others like them."""

import numpy as np
from numba import njit

from counterform.regions.patches import (
    AREA,
    BOTTOM,
    COLOUR,
    LEFT,
    OUTLINE,
    RIGHT,
    TOP,
    Numbers,
    Table,
    bounds,
)
from counterform.regions.region import Bounds, Mask

NO_LINE = -1
MOST_PIECES = 400  # more are a texture or a photograph, and pairing them all would be slow
SHORTEST_LETTER = 4  # pixels
FEWEST_IN_A_ROW, FEWEST_ON_A_RING = 3, 6
WIDEST_GAP = 1.1  # between neighbours in a row, in their height
TALLEST = 2.0  # letter in a row, as a multiple of its neighbour
WINDING = 1.12  # a letter's outline over its box's; a bar, a disc or a diamond has 1
VARIED = 0.07  # the letters' areas differ by at least this share; stars and dots are all alike


@njit(cache=True, nogil=True)
def find_lines(pieces: Table, around: Bounds) -> Numbers:
    """Number the lines of text from 0, and give each piece its line or `NO_LINE`.

    `around` is the box of what holds the pieces. Text on a ring is centred in it.
    """
    lines, count = np.full(len(pieces), NO_LINE, np.int32), 0
    if len(pieces) > MOST_PIECES:
        return lines
    while _take_ring(pieces, lines, around, count):
        count += 1
    tried = np.zeros(len(pieces), np.bool_)
    for first in range(len(pieces)):
        if not tried[first] and lines[first] == NO_LINE:
            row = _row(pieces, lines, first)
            for at in range(len(pieces)):
                tried[at] |= row[at]
            _drop_emblems(pieces, row)
            if _reads(pieces, row):
                _take_row(pieces, lines, row, count)
                count += 1
    return lines


@njit(cache=True, nogil=True)
def _row(pieces: Table, lines: Numbers, first: int) -> Mask:
    """The pieces that are linked to `first` by neighbours on one baseline or under one top."""
    row, queue = np.zeros(len(pieces), np.bool_), np.full(len(pieces), first, np.int32)
    row[first], done, count = True, 0, 1
    while done < count:
        one, done = pieces[queue[done]], done + 1
        for at in range(len(pieces)):
            other = pieces[at]
            short = min(one[BOTTOM] - one[TOP], other[BOTTOM] - other[TOP])
            tall = max(one[BOTTOM] - one[TOP], other[BOTTOM] - other[TOP])
            if row[at] or lines[at] != NO_LINE or short < SHORTEST_LETTER or tall > TALLEST * short:
                continue
            gap = max(one[LEFT], other[LEFT]) - min(one[RIGHT], other[RIGHT])
            tops, bottoms = abs(one[TOP] - other[TOP]), abs(one[BOTTOM] - other[BOTTOM])
            level = min(tops, bottoms) <= 1 + 0.08 * short
            # An ascender beside a descender shares neither.
            level |= max(tops, bottoms) < 0.35 * short and tall < 1.15 * short and gap < 0.3 * short
            if level and -0.35 * short <= gap <= WIDEST_GAP * tall:
                row[at], queue[count], count = True, at, count + 1
    return row


@njit(cache=True, nogil=True)
def _drop_emblems(pieces: Table, row: Mask) -> None:
    """Take from `row` a piece at either end that is set apart, and is taller or another colour."""
    for side, sign in ((LEFT, 1), (RIGHT, -1)):
        last, others = -1, -1
        for at in range(len(pieces)):
            if row[at]:
                others += 1
                if last < 0 or sign * pieces[at, side] < sign * pieces[last, side]:
                    last = at
        if others < FEWEST_IN_A_ROW:
            return
        row[last] = False
        end, (top, left, bottom, right) = pieces[last], bounds(pieces, row)
        spaces, same_colour, height = right - left, 0, bottom - top
        for at in range(len(pieces)):
            if row[at]:
                spaces -= pieces[at, RIGHT] - pieces[at, LEFT]
                same_colour += pieces[at, COLOUR] == end[COLOUR]
        spacing, gap = max(spaces, 0) / (others - 1), max(left - end[RIGHT], end[LEFT] - right)
        is_apart = gap > 1.5 * spacing + 0.12 * height
        is_wide = end[RIGHT] - end[LEFT] > 0.7 * height
        stands_out = end[BOTTOM] - end[TOP] > 1.08 * height or not same_colour
        is_emblem = is_apart and (stands_out or (is_wide and gap > 2 * spacing + 0.2 * height))
        row[last] = not is_emblem


@njit(cache=True, nogil=True)
def _are_letters(pieces: Table, chosen: Mask) -> bool:
    """Whether the flagged pieces have bays and counters, and are not one ornament repeated."""
    count = winding = total = squares = 0.0
    for at in range(len(pieces)):
        if chosen[at]:
            piece = pieces[at]
            sides = piece[BOTTOM] - piece[TOP] + piece[RIGHT] - piece[LEFT]
            count, winding = count + 1, winding + (piece[OUTLINE] >= WINDING * 2 * sides)
            total, squares = total + piece[AREA], squares + float(piece[AREA]) ** 2
    return winding >= 0.4 * count and count * squares >= (1 + VARIED**2) * total**2


@njit(cache=True, nogil=True)
def looks_written(height: int, width: int, area: int, outline: int) -> bool:
    """Whether ink in a box of this size could be a word, even if its letters are joined.

    Writing goes up and down all the way along, so it has far more outline than its box.
    """
    return width >= 2 * height and area < 0.66 * height * width and outline > 4 * (height + width)


@njit(cache=True, nogil=True)
def _reads(pieces: Table, row: Mask) -> bool:
    """Whether a row is text: enough letters, or a word in joined script."""
    top, left, bottom, right = bounds(pieces, row)
    count = area = outline = 0
    for at in range(len(pieces)):
        if row[at]:
            count, area, outline = count + 1, area + pieces[at, AREA], outline + pieces[at, OUTLINE]
    if count >= FEWEST_IN_A_ROW:
        return bool(right - left >= 1.3 * (bottom - top) and _are_letters(pieces, row))
    is_stroke = area < 0.5 * (bottom - top) * (right - left)  # and not a plate or a pair of wings
    return bool(is_stroke and looks_written(bottom - top, right - left, area, outline))


@njit(cache=True, nogil=True)
def _take_row(pieces: Table, lines: Numbers, row: Mask, number: int) -> None:
    """Number a row, with its dots, accents and punctuation, and the pieces of broken letters."""
    top, left, bottom, right = bounds(pieces, row)
    height, colours = bottom - top, 0
    for at in range(len(pieces)):
        colours |= row[at] << pieces[at, COLOUR]
    for at in range(len(pieces)):
        piece = pieces[at]
        is_small = max(piece[BOTTOM] - piece[TOP], piece[RIGHT] - piece[LEFT]) < 0.4 * height
        beyond = max(top - piece[TOP], left - piece[LEFT], piece[RIGHT] - right)
        is_near = beyond <= (0.35 if is_small else 0.1) * height
        is_near &= piece[BOTTOM] <= bottom + 0.25 * height
        if lines[at] == NO_LINE and is_near and colours >> piece[COLOUR] & 1:
            lines[at] = number


@njit(cache=True, nogil=True)
def _take_ring(pieces: Table, lines: Numbers, around: Bounds, number: int) -> bool:
    """Number the most letters that lie on one ellipse about the middle of `around`, if any do."""
    top, left, bottom, right = around
    height, width = bottom - top, right - left
    if len(pieces) < FEWEST_ON_A_RING or max(height, width) > 2 * min(height, width):
        return False
    # In half sides of `around`. A piece that cannot be on a ring keeps a radius of 0.
    places = np.zeros((3, len(pieces)))
    downs, radii, sizes = places[0], places[1], places[2]
    for at in range(len(pieces)):
        piece = pieces[at]
        tall, wide = piece[BOTTOM] - piece[TOP], piece[RIGHT] - piece[LEFT]
        downs[at] = (piece[TOP] + piece[BOTTOM] - top - bottom) / height
        radius = np.hypot(downs[at], (piece[LEFT] + piece[RIGHT] - left - right) / width)
        sizes[at] = 2 * max(tall / height, wide / width) * (max(tall, wide) >= SHORTEST_LETTER)
        radii[at] = radius * (lines[at] == NO_LINE and sizes[at] < 0.45 < radius)
    most, radius, size = FEWEST_ON_A_RING - 1, 0.0, 0.0
    for one in range(len(pieces)):
        count = 0
        for other in range(len(pieces) if radii[one] else 0):
            count += _beside(radii[one], sizes[one], radii[other], sizes[other])
        if count > most:
            most, radius, size = count, radii[one], sizes[one]
    ring, strays, highest, lowest = np.zeros(len(pieces), np.bool_), 0, 1.0, -1.0
    for at in range(len(pieces)):
        ring[at] = _beside(radius, size, radii[at], sizes[at])
        if ring[at]:
            highest, lowest = min(highest, downs[at]), max(lowest, downs[at])
        strays += 0.4 * size < abs(radii[at] - radius) < 1.1 * size and sizes[at] > 0.6 * size
    # A short straight line also keeps about one distance from the middle. So do the ends of
    # several straight lines, but those have neighbours off the ring.
    if lowest - highest < 1.1 * size or strays > 0.5 * most or not _are_letters(pieces, ring):
        return False
    for at in range(len(pieces)):
        if abs(radii[at] - radius) < 0.6 * size and sizes[at] < 2 * size:
            lines[at] = number
    return True


@njit(cache=True, nogil=True, inline="always")
def _beside(radius: float, size: float, other_radius: float, other_size: float) -> bool:
    """Whether two pieces could be letters of one ring."""
    return abs(radius - other_radius) < 0.25 * size and 0.6 * size < other_size < 1.6 * size
