"""A picture as a list of points on its colour edges. Every part is a subset of that list."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.imaging.components import tally
from counterform.imaging.picture import Picture

# (n, 4): each point's column and row in pixels, then its normal's step across and down.
Points = NDArray[np.float32]

MARGIN = 4  # pixels of ground around the picture, so that its outermost edges exist
SMALLEST_AREA = 128**2  # smaller pictures are enlarged, or their edges would be few and coarse
LONGEST_SIDE = 512
FAINTEST = 0.09  # of the strongest edge: anything weaker is shading or noise
FULL_STRENGTH = 0.3  # of the strongest edge: from here on, contrast makes no difference
MOST_POINTS = 6000  # bounds the work on photographs and halftones
OUTSIDE = 0  # the label of the ground around the mark


class Edges(NamedTuple):
    """A logo's edge points, 1 to `MOST_POINTS` of them. The other arrays have a value for each.

    A normal points away from the ground's colour. Its length is the length of edge that the point
    stands for, and less where the edge is faint.

    Components are labelled in reading order, so an inner one has the higher label.
    """

    points: Points
    darkening: NDArray[np.int32]  # 1 where the normal points to the darker side, else -1
    inks: NDArray[np.int32]  # the positive component that the point lies on, or `OUTSIDE`
    contours: NDArray[np.int32]  # the component, of either tone, that it outlines, or `OUTSIDE`
    shape: tuple[int, int]  # the picture's rows and columns, in the points' units
    ink_area: int  # in pixels


def find_edges(picture: Picture) -> Edges:
    """The points where colour changes fastest, to a fraction of a pixel, as Canny finds them."""
    pixels: NDArray[Any] = picture.pixels
    figure: NDArray[Any] = picture.figure.view(np.uint8)
    zoom = min((SMALLEST_AREA / figure.size) ** 0.5, LONGEST_SIDE / max(figure.shape))
    if zoom > 1.1:
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        figure = cv2.resize(figure, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    border = (MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)
    grey = len(set(picture.ground)) == 1 and _is_grey(np.ascontiguousarray(pixels).ravel())
    planes = [cv2.extractChannel(pixels, at) for at in range(1 if grey else 3)]
    channels = list(zip(planes, picture.ground, strict=False))

    bordered = cv2.copyMakeBorder(figure, *border, value=0).view(np.bool_)
    levels = np.empty((len(channels), *bordered.shape), np.uint8)
    across, down = np.empty((2, *levels.shape), np.int16)
    for at, (channel, ground) in enumerate(channels):
        cv2.GaussianBlur(cv2.copyMakeBorder(channel, *border, value=ground), (3, 3), 0, levels[at])
        cv2.spatialGradient(levels[at], across[at], down[at])
    _, starts, stops, labels = tally(bordered)[1].T
    labels = np.repeat(labels, stops - starts).reshape(bordered.shape)
    points, notes = _trace(levels, across, down, np.array(picture.ground), bordered, labels)
    if not len(points):  # a figure too faint or too fine for any edge counts as a dot
        points, notes = np.array([[0, 0, 1, 0]], np.float32), np.zeros((1, 3), np.int32)
    if len(points) > MOST_POINTS:
        kept = np.linspace(0, len(points) - 1, MOST_POINTS).astype(np.intp)
        points, notes = points[kept], notes[kept]
    darkening, inks, contours = np.ascontiguousarray(notes.T)
    shape = figure.shape[0], figure.shape[1]
    return Edges(points, darkening, inks, contours, shape, int(np.count_nonzero(bordered)))


@njit(cache=True, nogil=True)
def _is_grey(values: NDArray[np.uint8]) -> bool:
    differences = np.uint8(0)
    for at in range(len(values) // 3):
        red = values[3 * at]
        differences |= (red ^ values[3 * at + 1]) | (red ^ values[3 * at + 2])
    return bool(differences == 0)


@njit(cache=True, nogil=True)
def _trace(
    levels: NDArray[np.uint8],
    across: NDArray[np.int16],
    down: NDArray[np.int16],
    ground: NDArray[np.int64],
    figure: NDArray[np.bool_],
    labels: NDArray[np.int32],
) -> tuple[Points, NDArray[np.int32]]:
    """Find where the gradient peaks, in whichever channel it is steepest.

    `levels` is the blurred picture as (channels, rows, columns), and `across` and `down` are its
    Sobel gradients. `labels` numbers the components of `figure`. Returns the points, and for each
    its `darkening`, ink and contour as (n, 3); see `Edges`.
    """
    channels, rows, columns = levels.shape
    squares = np.zeros(rows * columns, np.int32)
    for channel in range(channels):
        xs, ys = across[channel].ravel(), down[channel].ravel()
        for at in range(len(squares)):
            squares[at] = max(squares[at], np.int32(xs[at] * xs[at] + ys[at] * ys[at]))
    strongest = np.int32(1)
    for at in range(len(squares)):
        strongest = max(strongest, squares[at])
    faintest, full = np.int32(FAINTEST**2 * strongest), FULL_STRENGTH * np.sqrt(strongest)

    points = np.empty((rows * columns, 4), np.float32)
    notes = np.empty((rows * columns, 3), np.int32)
    count = 0
    for row in range(2, rows - 2):
        line = squares[row * columns : (row + 1) * columns]
        for column in range(2, columns - 2):
            square = line[np.uint64(column)]
            if square <= faintest:
                continue
            for channel in range(channels):
                x, y = across[channel, row, column], down[channel, row, column]
                if x * x + y * y == square:
                    break
            # Looking along one axis only gives one point for each row or column that an edge
            # crosses, and so a known length of edge at every slant.
            step_x, step_y = (1, 0) if abs(x) >= abs(y) else (0, 1)
            at, step = row * columns + column, step_y * columns + step_x
            if square <= squares[at - step] or square < squares[at + step]:
                continue
            before, here, after = (
                np.sqrt(squares[at - step]),
                np.sqrt(square),
                np.sqrt(squares[at + step]),
            )
            shift = 0.5 * (after - before) / (2 * here - before - after)
            sign = 1 if levels[channel, row, column] >= ground[channel] else -1
            scale = sign * min(1.0, here / full) / max(abs(x), abs(y))
            points[count, 0] = column + shift * step_x + 0.5 - MARGIN
            points[count, 1] = row + shift * step_y + 0.5 - MARGIN
            points[count, 2], points[count, 3] = x * scale, y * scale

            ink = contour = OUTSIDE
            own = labels[row, column]
            for side in (0, 1, -1):
                near = row + side * step_y, column + side * step_x
                if figure[near] and ink == OUTSIDE:
                    ink = labels[near]
                if labels[near] != own and contour == OUTSIDE:
                    contour = max(own, labels[near])
            notes[count, 0], notes[count, 1], notes[count, 2] = -sign, ink, contour
            count += 1
    return points[:count].copy(), notes[:count].copy()
