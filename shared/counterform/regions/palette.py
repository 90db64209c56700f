"""A picture's few flat colours, and which of them each pixel has."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # (rows, columns, 3) RGB
Palette = NDArray[np.int32]  # (colours, 3) RGB; the ground comes first

MOST_COLOURS = 12
# Distances are Euclidean, in 8-bit sRGB: anti-aliasing and JPEG blend colours along straight
# lines in that space.
DISTINCT = 26  # two colours that are closer count as one
FLAT = 14  # the most that a flat pixel differs from those two to its right and two below it
LEAST_SHARE = 0.002  # of the picture, for a colour of its own
RIPPLES = 0.01  # a colour with less of the picture may be JPEG's ringing, so must be more distinct
DETOUR = 1.25  # a blend's distances to its two colours add up to at most this, times theirs


@njit(cache=True, nogil=True, inline="always")
def _apart(pixels: Pixels, row: int, column: int, other_row: int, other_column: int) -> int:
    """The squared distance between two pixels."""
    square = 0
    for channel in range(3):
        step = np.int32(pixels[row, column, channel]) - pixels[other_row, other_column, channel]
        square += step * step
    return square


@njit(cache=True, nogil=True, inline="always")
def _square(palette: Palette, colour: int, red: int, green: int, blue: int) -> int:
    """The squared distance from one of the palette's colours."""
    reds, greens = palette[colour, 0] - red, palette[colour, 1] - green
    blues = palette[colour, 2] - blue
    return int(reds * reds + greens * greens + blues * blues)


@njit(cache=True, nogil=True)
def _is_blend(palette: Palette, one: int, other: int, red: int, green: int, blue: int) -> bool:
    """Whether a colour lies about on the way between two of the palette's."""
    way = np.sqrt(_square(palette, one, palette[other, 0], palette[other, 1], palette[other, 2]))
    first = np.sqrt(_square(palette, one, red, green, blue))
    return bool(first + np.sqrt(_square(palette, other, red, green, blue)) <= DETOUR * way)


@njit(cache=True, nogil=True)
def find_palette(pixels: Pixels, ground: tuple[int, int, int]) -> Palette:
    """The ground, the colours of flat areas from the commonest on, then those of thin strokes.

    A stroke has no flat pixel, so its colour counts only if no two others blend to it.
    """
    rows, columns, _ = pixels.shape
    step = 3 if rows * columns > 20_000 else 2 if rows * columns > 5_000 else 1
    slots = np.zeros(2 * 4096, np.int16)  # by flatness and 4 bits a channel; 0 is unused
    sums = np.empty((len(slots) + 1, 5), np.int32)  # red, green, blue, count, and 1 if not flat
    used = samples = 0
    for row in range(0, rows, step):
        below = min(row + 2, rows - 1)
        for column in range(row // step % step, columns, step):
            beside = _apart(pixels, row, column, row, min(column + 2, columns - 1))
            rough = max(beside, _apart(pixels, row, column, below, column)) > FLAT**2
            red, green = pixels[row, column, 0], pixels[row, column, 1]
            blue = pixels[row, column, 2]
            key = rough << 12 | (red >> 4) << 8 | (green >> 4) << 4 | blue >> 4
            if not slots[key]:
                used += 1
                slots[key] = used
                sums[used, :4], sums[used, 4] = 0, rough
            slot = slots[key]
            sums[slot, 0] += red
            sums[slot, 1] += green
            sums[slot, 2] += blue
            sums[slot, 3] += 1
            samples += 1

    palette, count = np.empty((MOST_COLOURS, 3), np.int32), 1
    palette[0, 0], palette[0, 1], palette[0, 2] = ground
    bins = sums[1 : used + 1]
    bins = bins[bins[:, 3] >= max(2, LEAST_SHARE * samples)]
    order = np.empty(len(bins), np.int64)
    for at in range(len(bins)):
        for channel in range(3):
            bins[at, channel] //= bins[at, 3]
        # Of a stroke's colours, the one furthest from the ground is its own.
        contrast = _square(palette, 0, bins[at, 0], bins[at, 1], bins[at, 2])
        order[at] = 2**30 - contrast if bins[at, 4] else -bins[at, 3]
    for _ in range(len(bins)):
        at = int(order.argmin())
        order[at] = 2**31
        red, green, blue, rough = bins[at, 0], bins[at, 1], bins[at, 2], bins[at, 4]
        is_new = count < MOST_COLOURS
        least = DISTINCT * (2 if rough else 1 if bins[at, 3] >= RIPPLES * samples else 1.6)
        for one in range(count):
            is_new &= _square(palette, one, red, green, blue) > least**2
            for other in range(one * rough * is_new):
                is_new &= not _is_blend(palette, one, other, red, green, blue)
        if is_new:
            palette[count, 0], palette[count, 1], palette[count, 2] = red, green, blue
            count += 1
    return palette[:count]


@njit(cache=True, nogil=True)
def paint(pixels: Pixels, palette: Palette) -> NDArray[np.uint8]:
    """Each pixel's place in `palette`, inside a border of ground that is two pixels wide.

    The soft edge between two colours is often nearest to a third. It goes to one of the two, or
    every patch would be wrapped in slivers.
    """
    rows, columns, _ = pixels.shape
    nearest = np.zeros((rows + 4, columns + 4), np.uint8)
    known = np.full(2**15, 255, np.uint8)  # by 5 bits a channel
    for row in range(rows):
        line, out = pixels[row].ravel(), nearest[row + 2, 2:]
        for column in range(np.uint64(columns)):
            at = np.uint64(3) * column
            red, green, blue = line[at], line[at + np.uint64(1)], line[at + np.uint64(2)]
            key = np.uint64((red >> 3) << 10 | (green >> 3) << 5 | blue >> 3)
            if known[key] == 255:
                least = 2**30
                for colour in range(len(palette)):
                    square = _square(
                        palette, colour, red & 248 | 4, green & 248 | 4, blue & 248 | 4
                    )
                    if square < least:
                        least, known[key] = square, colour
            out[column] = known[key]
    if len(palette) < 3:
        return nearest

    painted, flat, width = nearest.copy(), nearest.ravel(), columns + 4
    thin = np.zeros(-(-columns // 8) * 8, np.uint8)
    for row in range(rows):
        first = (row + 2) * width + 2
        here, west, east = flat[first:], flat[first - 2 :], flat[first + 2 :]
        north, south = flat[first - 2 * width :], flat[first + 2 * width :]
        for column in range(np.uint64(columns)):
            own, w, e, n, s = here[column], west[column], east[column], north[column], south[column]
            thin[column] = (own != w) & (own != e) & (w != e) | (own != n) & (own != s) & (n != s)
        for group, any_thin in enumerate(thin.view(np.uint64)):
            for place in range(8 * group, 8 * group + 8 if any_thin else 0):
                if thin[place]:
                    red, green = pixels[row, place, 0], pixels[row, place, 1]
                    painted[row + 2, place + 2] = _unblend(
                        flat, first + place, width, palette, red, green, pixels[row, place, 2]
                    )
    return painted


@njit(cache=True, nogil=True, inline="always")
def _unblend(
    flat: NDArray[np.uint8], at: int, width: int, palette: Palette, red: int, green: int, blue: int
) -> int:
    """The nearer of two colours on opposite sides of a pixel that is their blend, or its own."""
    own = int(flat[at])
    for step in (1, width, 2, 2 * width):
        one, other = int(flat[at - step]), int(flat[at + step])
        if own != one != other != own and _is_blend(palette, one, other, red, green, blue):
            first = _square(palette, one, red, green, blue)
            return one if first < _square(palette, other, red, green, blue) else other
    return own
