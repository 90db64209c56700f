"""What a frame holds. A frame is an edge that follows a part's hull most of the way round."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.signals.shape.parts.edges import OUTSIDE, Points
from counterform.signals.shape.parts.hulls import Corners, Hull, turns_of

# Depths below the hull are shares of the square root of its area.
DEPTH_STEP = 0.0125
DEEPEST_RING = 0.17
BEARINGS = 48  # directions from the centre, in which an edge is looked for
FRAME_COVER, RING_COVER = 0.65, 0.85  # how much of the way round an edge must go
PEELED = 0.7  # a contour with this share of its points in the frame is all frame


def inside(points: Points, contours: NDArray[np.int32], hull: Hull) -> NDArray[np.bool_]:
    """A mask of a part's points that lie within its frame, or within a single outer contour.

    `contours` is each point's contour, as in `Edges`. With neither, the mask is all False.
    """
    corners = cv2.approxPolyDP(hull.corners, 0.003 * hull.size, True)[:, 0]
    depths = _depths(points, np.asarray(corners, np.float32))
    held: NDArray[np.bool_] = _held(depths, contours, _frame_depth(points, depths, hull.box))
    return held


@njit(cache=True, nogil=True)
def _depths(points: Points, hull: Corners) -> NDArray[np.float32]:
    """Each point's distance from the hull's nearest side, over the square root of its area."""
    columns, rows = points[:, 0].copy(), points[:, 1].copy()
    depths = np.full(len(points), np.inf, np.float32)
    area = 0.0
    for corner in range(len(hull)):
        area += (hull[corner - 1, 0] * hull[corner, 1] - hull[corner, 0] * hull[corner - 1, 1]) / 2
    for corner in range(len(hull)):
        x, y = hull[corner, 0], hull[corner, 1]
        along_x, along_y = x - hull[corner - 1, 0], y - hull[corner - 1, 1]
        scale = np.float32(np.sign(area) / (np.hypot(along_x, along_y) * np.sqrt(abs(area)) + 1e-6))
        for at in range(len(points)):
            depth = ((rows[at] - y) * along_x - (columns[at] - x) * along_y) * scale
            depths[at] = min(depths[at], depth)
    return depths


@njit(cache=True, nogil=True)
def _frame_depth(
    points: Points, depths: NDArray[np.float32], box: tuple[float, float, float, float]
) -> float:
    """How deep the innermost ring of the frame lies, or 0 if there is no frame."""
    left, top, right, bottom = box
    steps = int(DEEPEST_RING / DEPTH_STEP)
    seen = np.zeros((steps + 2, BEARINGS), np.bool_)
    for at in range(len(points)):
        step = int(max(depths[at], 0) / DEPTH_STEP)
        if step < len(seen):
            x, y = points[at, 0] - (left + right) / 2, points[at, 1] - (top + bottom) / 2
            turns = turns_of(y * (right - left), x * (bottom - top))
            seen[step, int(turns * BEARINGS) % BEARINGS] = True
    depth = 0.0
    for step in range(steps):
        cover = 0
        for bearing in range(BEARINGS):
            cover += seen[step, bearing] or seen[step + 1, bearing] or seen[step + 2, bearing]
        if cover >= BEARINGS * (RING_COVER if step else FRAME_COVER):
            depth = (step + 3.5) * DEPTH_STEP
        elif step == 0:
            break
    return depth


@njit(cache=True, nogil=True)
def _held(
    depths: NDArray[np.float32], contours: NDArray[np.int32], frame_depth: float
) -> NDArray[np.bool_]:
    """The mask that `inside` returns, from each point's depth and contour."""
    limit = frame_depth or 2 * DEPTH_STEP
    total, shallow = np.zeros((2, contours.max() + 1), np.int32)
    for at in range(len(depths)):
        total[contours[at]] += 1
        shallow[contours[at]] += depths[at] < limit
    shallow[OUTSIDE] = 0
    outer = shallow.argmax()
    held = np.zeros(len(depths), np.bool_)
    if frame_depth:
        for at in range(len(depths)):
            held[at] = depths[at] > limit and shallow[contours[at]] < PEELED * total[contours[at]]
    elif shallow[outer] > 0.9 * shallow.sum():
        for at in range(len(depths)):
            held[at] = depths[at] > limit and contours[at] != outer
    return held
