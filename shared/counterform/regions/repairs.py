"""Restoring a figure that is hatched or stippled, or that has words across it."""

from dataclasses import replace

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.imaging.picture import Picture
from counterform.regions.patches import AREA, COLOUR, Patches, Table
from counterform.regions.region import Mask

LONGEST_PERIOD = 0.09  # of the longer side; wider stripes are the design itself
FEWEST_REPEATS = 100  # of the period, summed over all rows or all columns
REGULAR = 0.5  # the share of all steps from one stroke to the next that must be the period
FEWEST_DOTS = 120  # of a stipple that has no period
SMOOTHED = 0.72  # closing a texture leaves at most this much of its outline
WIDEST_HALO = 0.2  # of the letters' height


def close_texture(picture: Picture, patches: Patches) -> Picture | None:
    """The picture in solid ink, if it is drawn in hatching or in dots; otherwise None."""
    figure, longest = picture.figure, int(LONGEST_PERIOD * max(picture.figure.shape))
    if len(patches.runs) < len(figure) + 2 * FEWEST_REPEATS:
        return None
    gap = _regular_gap(np.ascontiguousarray(figure), longest) or _stipple_gap(figure, patches.table)
    if not gap:
        return None
    ink, radius = figure.view(np.uint8), gap / 2 + 1
    margin = int(radius) + 3
    padded = cv2.copyMakeBorder(ink, *[margin] * 4, cv2.BORDER_CONSTANT, value=0)
    far = cv2.distanceTransform(1 - padded, cv2.DIST_L2, 5) > radius
    solid = cv2.distanceTransform((~far).view(np.uint8), cv2.DIST_L2, 5) > radius - 0.5
    # The strokes' ends leave a scalloped edge.
    smooth = cv2.GaussianBlur(solid * np.uint8(255), (0, 0), max(0.8, 0.4 * gap))
    cover = cv2.addWeighted(smooth, 3, smooth, 0, -3 * 110 + 128)[margin:-margin, margin:-margin]
    closed = np.asarray(cover > 127)
    if not closed.any() or _outline(closed) > SMOOTHED * _outline(figure):
        return None
    ramp = np.linspace(picture.ground, _ink_colour(picture), 256).round().astype(np.uint8)
    return replace(picture, pixels=ramp.take(cover, axis=0), figure=closed)


def _ink_colour(picture: Picture) -> tuple[float, ...]:
    return tuple(cv2.mean(picture.pixels, picture.figure.view(np.uint8))[:3])


def _outline(mask: Mask) -> int:
    return int(
        np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    )


def _stipple_gap(figure: Mask, table: Table) -> float:
    """About the widest space between dots that are strewn at random, or 0 if there are none."""
    areas = table[table[:, COLOUR] != 0, AREA]
    dots = areas[areas <= (0.025 * max(figure.shape)) ** 2]
    if len(dots) < FEWEST_DOTS or dots.sum() < 0.3 * areas.sum():
        return 0
    distances = cv2.distanceTransform((~figure).view(np.uint8), cv2.DIST_L2, 3)
    peaks = distances[(distances >= cv2.dilate(distances, np.ones((3, 3)))) & ~figure]
    return min(3 * float(np.median(peaks)), LONGEST_PERIOD * max(figure.shape))


@njit(cache=True, nogil=True)
def _regular_gap(figure: Mask, longest: int) -> float:
    """The width of the spaces in a regular pattern of lines or dots, or 0 if there is none."""
    rows, columns = figure.shape
    # Along rows and along columns: how often each step from one stroke's start to the next occurs,
    # and the ground that those steps cross.
    steps, spaces = np.zeros((2, 2, longest + 3))
    starts, stops = np.full((2, columns), -(2**20))
    for row in range(1, rows):
        start = stop = -(2**20)
        line, above = figure[row], figure[row - 1]
        for column in range(1, columns):
            if line[column] != line[column - 1]:
                if line[column]:
                    _note(steps[0], spaces[0], column - start, column - stop)
                start, stop = (column, stop) if line[column] else (start, column)
            if line[column] != above[column]:
                if line[column]:
                    _note(steps[1], spaces[1], row - starts[column], row - stops[column])
                (starts if line[column] else stops)[column] = row
    gaps = np.zeros(2)
    for axis in range(2):
        near = steps[axis, 2:-2] + steps[axis, 3:-1]
        if len(near) and near.max() >= max(FEWEST_REPEATS, REGULAR * steps[axis, :-1].sum()):
            period = near.argmax() + 2
            if near.max() >= 0.3 * steps.sum(axis=1).max():
                gaps[axis] = spaces[axis, period : period + 2].sum() / near.max()
    return float(gaps.max())


@njit(cache=True, nogil=True, inline="always")
def _note(steps: NDArray[np.float64], spaces: NDArray[np.float64], step: int, space: int) -> None:
    """Count a step. The last place counts all that are too long to be a period."""
    if step < 2**19:
        steps[min(step, len(steps) - 1)] += 1
        spaces[min(step, len(steps) - 1)] += space


def paint_out(picture: Picture, ink: Mask, letters: Mask, ground: tuple[int, int, int]) -> Picture:
    """The figure `ink` with a guess at what `letters` hide of it. Both masks cover the picture.

    A hidden pixel is figure if most of the visible ones around it are. Letters often have a halo
    in the ground's colour, which hides the figure too.
    """
    _, top, _, height = cv2.boundingRect(letters.view(np.uint8))
    band = slice(max(top - height // 2, 0), top + height + height // 2)
    distances = cv2.distanceTransform((~letters[band]).view(np.uint8), cv2.DIST_L2, 3)
    # The figure's edges crowd at the halo's width from the letters, and none is nearer.
    nearest = distances[ink[band] & (distances <= WIDEST_HALO * height + 2)]
    halo = float(np.quantile(nearest, 0.04)) if len(nearest) else 0
    visible = distances > max(halo + 0.5, 1.5)
    seen = np.dstack([ink[band] & visible, visible]).astype(np.float32)
    sums = np.zeros_like(seen)
    for share, weight in ((0.12, 1), (0.5, 0.05)):
        size = (2 * round(share * height) + 1,) * 2
        sums += weight * cv2.blur(cv2.blur(seen, size), size)
    guessed = ~visible & (sums[..., 0] > 0.5 * sums[..., 1] + 1e-6)
    pixels, figure = picture.pixels.copy(), ink.copy()
    colour = cv2.mean(picture.pixels, ink.view(np.uint8))[:3]
    pixels[band][~visible], pixels[band][guessed] = ground, colour
    figure[band] = ink[band] & visible | guessed
    return replace(picture, pixels=pixels, figure=figure)
