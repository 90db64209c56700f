"""A part's edges, pooled in a polar grid. Turning the part shifts the grid's sectors."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.signals.shape.parts.edges import Points
from counterform.signals.shape.parts.hulls import Corners, Hull, turns_of

Grids = NDArray[np.float32]  # (parts, SECTORS, CHANNELS)

SECTORS = 24
RINGS = 6
FIRST_RING, RING_STEP = 0.15, 0.22  # radii, where a disc's is 1
BLUR = 0.09  # around each ring, in the same unit
ORIENTATIONS = 12  # counted in the picture's frame
SLANTS = 8  # pooled from those, and counted from the direction of the centre
ROUNDING = 0.5  # how far a long part is squeezed towards a round one, from 0 to 1
MOST_POINTS = 1000

# The channels of a sector. Mirroring swaps the two halves of each ring's channels.
PER_RING = SLANTS + 2  # and two that keep the edges' sign
CHANNELS = RINGS * PER_RING + 4  # then the hull's reach, the outermost and innermost edge, length

_ANGLES = 2 * np.pi * np.arange(SECTORS) / SECTORS
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


def _blurs() -> NDArray[np.float32]:
    """(RINGS, SECTORS, SECTORS): a Gaussian around each ring, of one width at every radius."""
    radii = FIRST_RING + RING_STEP * np.arange(RINGS)
    chords = 2 * radii[:, None, None] * np.sin((_ANGLES[:, None] - _ANGLES) / 2)
    weights = np.exp(-0.5 * (chords / BLUR) ** 2)
    return np.asarray(weights / np.sqrt(weights.sum(axis=2, keepdims=True)), np.float32)


def _slants() -> NDArray[np.float32]:
    """(SECTORS, ORIENTATIONS + 2, PER_RING): from a cell's counts to its channels.

    The counts are by orientation in the picture, then the two sums of the normals. The channels
    are by slant from the sector's own direction, so that they turn with the part.
    """
    half = (np.arange(SLANTS // 2) + 0.5) * np.pi / SLANTS
    wanted = _ANGLES[:, None] + np.concatenate([half, [np.pi / 4], -half, [-np.pi / 4]])
    apart = np.pi * np.arange(ORIENTATIONS)[:, None] / ORIENTATIONS - wanted[:, None]
    apart = np.abs((apart + np.pi / 2) % np.pi - np.pi / 2)
    signed = np.arange(PER_RING) % (PER_RING // 2) == SLANTS // 2
    unsigned = np.maximum(0, 1 - apart / (np.pi / SLANTS)) * ~signed
    normals = 0.25 * np.stack([np.cos(wanted), np.sin(wanted)], axis=1) * signed
    return np.concatenate([unsigned, normals], axis=1).astype(np.float32)


_BLURS, _SLANTS = _blurs(), _slants()


def pool(parts: Sequence[tuple[Points, Hull]]) -> Grids:
    """A grid for each part, which is given as its points and their hull.

    A grid is a histogram of edge length by ring, sector and slant, about the hull's centre. The
    part's place, size and contrast make no difference to it.
    """
    counts = np.zeros((RINGS, SECTORS, len(parts), ORIENTATIONS + 2), np.float32)
    grids = np.empty((len(parts), SECTORS, CHANNELS), np.float32)
    for at, (points, hull) in enumerate(parts):
        _count(points, hull.centre, _rounding(*hull.spread), counts, at, grids[at])
        _reach(hull.corners, hull.centre, hull.radius, grids[at])
    blurred = (_BLURS @ counts.reshape(RINGS, SECTORS, -1)).transpose(1, 0, 2)
    _flatten(blurred.reshape(SECTORS, -1, ORIENTATIONS + 2) @ _SLANTS, grids)
    return grids


@njit(cache=True, nogil=True)
def _flatten(cells: NDArray[np.float32], grids: Grids) -> None:
    """Fill the rings' channels of `grids`, scaled to a mean of 1 and then as square roots.

    The roots keep one dense patch from outweighing the rest.
    `cells` is (SECTORS, ring and part, PER_RING).
    """
    for part in range(len(grids)):
        grid, total = grids[part], 1e-6
        for sector in range(SECTORS):
            for ring in range(RINGS):
                for at in range(PER_RING):
                    value = cells[sector, ring * len(grids) + part, at]
                    grid[sector, ring * PER_RING + at] = value
                    total += abs(value)
        scale = np.float32(SECTORS * RINGS * PER_RING / total)
        for sector in range(SECTORS):
            line = grid[sector]
            for at in range(RINGS * PER_RING):
                line[at] = np.copysign(np.sqrt(abs(line[at]) * scale), line[at])


@njit(cache=True, nogil=True)
def _reach(
    corners: Corners, centre: tuple[float, float], radius: float, grid: NDArray[np.float32]
) -> None:
    """Fill one channel of a part's grid: how far the hull reaches in each sector's direction."""
    for sector in range(SECTORS):
        across, down, farthest = _DIRECTIONS[0, sector], _DIRECTIONS[1, sector], 0.0
        for at in range(len(corners)):
            x, y = corners[at, 0] - centre[0], corners[at, 1] - centre[1]
            farthest = max(farthest, x * across + y * down)
        grid[sector, -4] = farthest / radius - 1


@njit(cache=True, nogil=True)
def _rounding(xx: float, xy: float, yy: float) -> tuple[float, float, float]:
    """The xx, xy and yy of a matrix that takes a hull of these moments to radius 1, and rounder."""
    mean, excess = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    squeeze = ((mean + excess) / max(mean - excess, mean / 500)) ** (ROUNDING / 2)
    along = 1 / np.sqrt(2 * (mean + excess + squeeze**2 * max(mean - excess, 0)))
    even, odd = along * (1 + squeeze) / 2, along * (1 - squeeze) / 2 / max(excess, 1e-9)
    return even + odd * (xx - yy) / 2, odd * xy, even - odd * (xx - yy) / 2


@njit(cache=True, nogil=True)
def _count(
    points: Points,
    centre: tuple[float, float],
    rounding: tuple[float, float, float],
    counts: NDArray[np.float32],
    part: int,
    grid: NDArray[np.float32],
) -> None:
    """Share each of a part's points among the nearest rings, sectors and orientations.

    It adds to `counts[:, :, part]`, which is (RINGS, SECTORS, ORIENTATIONS + 2), and fills the last
    three channels of the part's `grid`. Of more than `MOST_POINTS`, it takes a sample.
    """
    xx, xy, yy = rounding
    stride = max(1.0, len(points) / MOST_POINTS)
    outermost, innermost = np.zeros(SECTORS), np.ones(SECTORS)
    length = outward = 0.0
    own = counts[:, :, part]
    for sample in range(min(len(points), MOST_POINTS)):
        # An uneven step, because an even one can fall in with the rows of a regular pattern.
        at = min(int(sample * stride + (sample * 158 & 255) / 256 * (stride - 1)), len(points) - 1)
        column, row = points[at, 0] - centre[0], points[at, 1] - centre[1]
        x, y = xx * column + xy * row, xy * column + yy * row
        normal_x = yy * points[at, 2] - xy * points[at, 3]
        normal_y = xx * points[at, 3] - xy * points[at, 2]
        radius, weight = np.sqrt(x * x + y * y), np.sqrt(normal_x**2 + normal_y**2)
        length += weight * stride
        outward += (x * normal_x + y * normal_y) * radius

        ring = min(max((radius - FIRST_RING) / RING_STEP, 0.0), RINGS - 1.001)
        sector, slant = turns_of(y, x) * SECTORS, turns_of(normal_y, normal_x) * 2 * ORIENTATIONS
        nearest = np.uint32(sector + 0.5) % np.uint32(SECTORS)
        outermost[nearest] = max(outermost[nearest], radius)
        innermost[nearest] = min(innermost[nearest], radius)
        first = np.uint32(slant) % np.uint32(ORIENTATIONS)
        second = np.uint32(slant + 1) % np.uint32(ORIENTATIONS)
        late = weight * (slant - int(slant))
        for out in range(2):
            for on in range(2):
                share = abs(1 - out - (ring - int(ring))) * abs(1 - on - (sector - int(sector)))
                i, j = np.uint32(int(ring) + out), np.uint32(int(sector) + on) % np.uint32(SECTORS)
                own[i, j, first] += share * (weight - late)
                own[i, j, second] += share * late
                own[i, j, ORIENTATIONS] += share * normal_x
                own[i, j, ORIENTATIONS + 1] += share * normal_y
    # Whatever its tone, a part is taken as ink: its outer normals point inwards.
    if outward > 0:
        own[:, :, ORIENTATIONS:] *= -1
    for sector in range(SECTORS):
        grid[sector, -3], grid[sector, -2] = outermost[sector] - 1, innermost[sector] - 0.5
        grid[sector, -1] = np.log(length / (4 * np.pi) + 0.1)
