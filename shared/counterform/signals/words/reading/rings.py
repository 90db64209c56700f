"""Text that runs around a roundel.

The detector loses such text where it stands on its side, and joins it to the figure within. So the
roundel's outer band is unrolled into a strip, in which the text is level, and searched there.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from counterform.imaging import Picture
from counterform.signals.words.reading.lines import Arc, find_blobs, grow
from counterform.signals.words.reading.networks import find_text

_ROWS, _COLUMNS = 48, 576  # of the unrolled strip
_OVERLAP = 16  # columns from the other end, so that the detector sees no letter cut
_INNER, _OUTER = 0.48, 1.04  # the band that is unrolled, as shares of the roundel's radius
_HOUGH_SIDE = 72  # the shorter side of the picture in which circles are sought
_LEAST_STROKES = 14  # edges that a circle through the text must cross: some five letters


def find_ring_lines(picture: Picture) -> list[Arc]:
    """The stretches of text around the picture's largest circle, if it has one."""
    if (circle := _find_circle(picture)) is None:
        return []
    x, y, radius = circle
    middle = radius * (_INNER + _OUTER) / 2
    ring = Arc(radius * (_OUTER - _INNER), 2 * np.pi * middle, x, y, middle, 0)
    strip = ring.cut(picture.pixels, _ROWS, _COLUMNS, picture.ground)
    edges = np.abs(np.diff(strip.astype(np.int16), axis=1, append=strip[:, :1])).max(2)
    strokes = np.count_nonzero(np.diff(edges > max(8, 0.25 * edges.max()), axis=1), axis=1) // 2
    if np.sort(strokes)[-4] < _LEAST_STROKES:
        return []
    wrapped = np.pad(strip, ((0, 0), (_OVERLAP, _OVERLAP), (0, 0)), "wrap")
    chances = find_text(wrapped, picture.ground, 0)[:, _OVERLAP:-_OVERLAP]
    # Cut the ring open away from all text or, if that runs all the way round, between two words.
    ink = edges[chances.sum(1).argmax() - np.arange(2)].mean(0) / 255
    start = int(_smooth_around(chances.max(0).round() + ink, 21).argmin())
    first_bearing = (start / _COLUMNS - 0.5) * 2 * np.pi

    lines = []
    for top, bottom, left, right in _find_stretches(np.roll(chances, -start, axis=1)):
        height, length = grow(bottom - top, right - left)
        line_radius = middle + (0.5 - (top + bottom) / 2 / _ROWS) * ring.height
        bearing = first_bearing + (left + right) / 2 / _COLUMNS * 2 * np.pi
        sweep = min(length / _COLUMNS, 1) * 2 * np.pi
        height *= ring.height / _ROWS
        lines.append(Arc(height, sweep * line_radius, x, y, line_radius, bearing))
    return lines


def halve(line: Arc, picture: Picture) -> list[Arc]:
    """The upper and lower text of a line that runs most of the way round, or nothing if shorter.

    The two usually face opposite ways. They are parted at the emptiest pair of places that mirror
    each other on the left and the right.
    """
    sweep = line.length / line.radius
    if sweep < 1.15 * np.pi:
        return []
    whole = replace(line, length=2 * np.pi * line.radius, bearing=0, height=0.6 * line.height)
    strip = whole.cut(picture.pixels, 12, 360, picture.ground).astype(np.int16)
    ink = _smooth_around(np.abs(np.diff(strip, axis=1, append=strip[:, :1])).mean((0, 2)), 7)
    degrees = np.arange(50, 150)
    upper = 2 * np.radians(degrees[(ink[180 + degrees] + ink[179 - degrees]).argmin()])
    return [
        replace(line, length=upper * line.radius, bearing=0),
        replace(line, length=(2 * np.pi - upper) * line.radius, bearing=np.pi),
    ]


def _find_circle(picture: Picture) -> tuple[float, float, float] | None:
    """The x, y and radius of the mark's outline if that is round, or of a large circle in it."""
    rows, columns = picture.figure.shape
    mask = picture.figure.astype(np.uint8)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines or min(rows, columns) < max(48, max(rows, columns) / 3):
        return None
    hull = cv2.convexHull(np.concatenate(outlines))
    (x, y), radius = cv2.minEnclosingCircle(hull)
    if cv2.contourArea(hull) > 0.9 * np.pi * radius**2:
        return x + 0.5, y + 0.5, radius + 0.5
    factor = _HOUGH_SIDE / min(rows, columns)
    grey = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    grey = np.pad(grey, 3, constant_values=round(np.mean(picture.ground)))
    least, most = int(0.3 * _HOUGH_SIDE), int(0.54 * _HOUGH_SIDE)
    circles = cv2.HoughCircles(grey, cv2.HOUGH_GRADIENT_ALT, 1, 1, None, 300, 0.8, least, most)
    if circles is None:
        return None
    x, y, radius = max(circles.reshape(-1, 3).tolist(), key=lambda circle: circle[2])
    return (x - 2.5) / factor, (y - 2.5) / factor, radius / factor


def _find_stretches(chances: NDArray[np.float32]) -> list[tuple[float, float, float, float]]:
    """(top, bottom, left, right) of each stretch of text in the detector's map of the strip."""
    stretches = []
    for blob in find_blobs(chances):
        left, right = float(blob[:, 0].min() - 0.5), float(blob[:, 0].max() + 0.5)
        middle, half = float(blob[:, 1].mean()), float(blob[:, 1].std() * 3**0.5 + 0.25)
        if right - left > 4 * half and half < 0.25 * _ROWS:
            stretches.append((middle - half, middle + half, left, right))
    return stretches


def _smooth_around(values: NDArray[np.floating], width: int) -> NDArray[np.floating]:
    """The sums over a window of odd `width`, where the last value is next to the first."""
    return np.convolve(np.pad(values, width // 2, "wrap"), np.ones(width), "valid")
