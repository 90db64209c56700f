"""Changes to a drawing's edge points: bent, framed, and with contours removed, moved or added."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator
from numpy.typing import NDArray

from counterform.imaging.picture import Picture
from counterform.signals.shape.parts.edges import Points, find_edges

KEPT_POINTS = 800
FRAME_POINTS = 240


class Tracing(NamedTuple):
    points: Points  # within about 1 of the origin
    contours: NDArray[np.int32]


def trace(picture: Picture, chance: Generator) -> Tracing:
    edges = find_edges(picture)
    kept = chance.permutation(len(edges.points))[:KEPT_POINTS]
    points, half = edges.points[kept], np.array(edges.shape[::-1], np.float32) / 2
    points[:, :2] = (points[:, :2] - half) / half.max()
    points[:, 2:] *= len(edges.points) / len(kept) / half.max()
    return Tracing(points, edges.contours[kept])


def framed(tracing: Tracing, squareness: float, chance: Generator) -> Tracing:
    """In a solid or outlined frame: a disc at `squareness` 2, and a tile from about 5 on."""
    angles = np.linspace(0, 2 * np.pi, FRAME_POINTS, endpoint=False)
    power = 2 + (squareness - 2) * chance.uniform(0.6, 1.6)
    rim = np.exp(1j * angles) / (abs(np.cos(angles)) ** power + abs(np.sin(angles)) ** power) ** (
        1 / power
    )
    normals = 0.5j * (np.roll(rim, -1) - np.roll(rim, 1))
    frame = np.column_stack([rim.real, rim.imag, normals.real, normals.imag])
    scale = chance.uniform(0.56, 0.7)
    pieces = [frame, tracing.points * scale * [1, 1, -1, -1]]
    if chance.random() < 0.35:
        pieces = [frame, frame * chance.uniform(0.8, 0.93) * [1, 1, -1, -1], tracing.points * scale]
    points = np.concatenate(pieces, dtype=np.float32)
    return Tracing(points, np.pad(tracing.contours, (len(points) - len(tracing.points), 0)))


def vary(tracing: Tracing, stranger: Tracing, looseness: float, chance: Generator) -> Points:
    """A bent copy, perhaps with a contour removed or moved, or with `stranger` added."""
    points, edit = tracing.points, chance.random()
    if edit < 0.42:
        points = points.copy()
        chosen = tracing.contours == tracing.contours[chance.integers(len(points))]
        share = np.count_nonzero(chosen) / len(points)
        if edit < 0.14 and share < 0.4:
            points = points[~chosen]
        elif edit < 0.26 and share < 0.6:
            centre = points[chosen].mean(axis=0) * np.array([1, 1, 0, 0], np.float32)
            points[chosen] = _bend(points[chosen] - centre, 2.0, chance) + centre
        elif 0.26 < edit < 0.34:
            added = stranger.points[::4] * np.float32(chance.uniform(0.15, 0.35))
            added[:, :2] += chance.uniform(-0.9, 0.9, 2).astype(np.float32)
            added[:, 2:] *= 4
            points = np.concatenate([points, added])
        elif edit > 0.34:  # in colour, an edge may be faint or face the other way
            points[chosen, 2:] *= np.float32(-1 if edit > 0.38 else 0.5)
    return _bend(points, looseness * chance.random(), chance)


def _bend(points: Points, strength: float, chance: Generator) -> Points:
    bent: Points = _warp(points, np.float32(strength), chance.standard_normal((7, 5), np.float32))
    return bent


@njit(cache=True)
def _warp(points: Points, strength: np.float32, noise: NDArray[np.float32]) -> Points:
    """Stretch, shear and lean, then push a few neighbourhoods about."""
    xx, yy = np.exp(0.08 * strength * noise[0, 0]), np.exp(0.08 * strength * noise[0, 1])
    xy, yx = 0.05 * strength * noise[0, 2], 0.05 * strength * noise[0, 3]
    x, y = points[:, 0].copy(), points[:, 1].copy()
    along_x, along_y = points[:, 3].copy(), -points[:, 2]
    for push in range(1, len(noise)):
        centre_x, centre_y = x[push * 37 % len(x)], y[push * 37 % len(x)]
        centre_x += np.float32(0.25) * noise[push, 0]
        centre_y += np.float32(0.25) * noise[push, 1]
        reach = np.float32(0.55 * np.exp(0.35 * noise[push, 2]))
        amount = np.float32(0.085) * strength * reach
        push_x, push_y, falloff = amount * noise[push, 3], amount * noise[push, 4], reach**-2
        for at in range(len(x)):
            from_x, from_y = x[at] - centre_x, y[at] - centre_y
            near = np.float32(1) / (np.float32(1) + falloff * (from_x * from_x + from_y * from_y))
            slope = (
                np.float32(-4) * falloff * near**3 * (from_x * along_x[at] + from_y * along_y[at])
            )
            x[at] += push_x * near * near
            y[at] += push_y * near * near
            along_x[at] += push_x * slope
            along_y[at] += push_y * slope
    bent = np.empty_like(points)
    for at in range(len(x)):
        bent[at, 0], bent[at, 1] = xx * x[at] + xy * y[at], yx * x[at] + yy * y[at]
        bent[at, 2] = -(yx * along_x[at] + yy * along_y[at])
        bent[at, 3] = xx * along_x[at] + xy * along_y[at]
    return bent
