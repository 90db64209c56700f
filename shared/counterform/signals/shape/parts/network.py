"""A small network from a part's polar grid to a vector that can be turned afterwards.

Every layer treats all sectors and both mirror images alike. It does so by mixing channels within
each angular harmonic, and by applying its nonlinearity sector by sector. So the vector of a turned
or mirrored part follows from the upright one by arithmetic, with no second pass.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterform.signals.shape.parts.polar_grids import CHANNELS, PER_RING, RINGS, SECTORS, Grids
from counterform.signals.shape.parts.vectors import INVARIANTS, WAVES, Vectors

HARMONICS = SECTORS // 2
LAYERS = ("first", "second", "third")
INPUTS = RINGS * PER_RING // 2 + 4  # channels of one mirror image


def _views() -> NDArray[np.intp]:
    """Where a flat grid holds each input: (mirror image and sector, INPUTS)."""
    cells = np.arange(SECTORS * CHANNELS).reshape(SECTORS, CHANNELS)
    halves = cells[:, :-4].reshape(SECTORS, RINGS, 2, -1)
    sides = [np.hstack([halves[:, :, side].reshape(SECTORS, -1), cells[:, -4:]]) for side in (0, 1)]
    return np.vstack(sides)


def _analysis() -> NDArray[np.float32]:
    """From (mirror image, sector) to (harmonic, real or imaginary, even or odd in the mirror).

    The odd waves are shifted by a quarter, so that mirroring conjugates even and odd alike.
    """
    phases = 2 * np.pi * np.arange(HARMONICS)[:, None] * np.arange(SECTORS) / SECTORS
    even = np.exp(1j * phases) / np.sqrt(SECTORS)
    even[0] /= np.sqrt(2)
    waves = np.stack([np.hstack([even, even]), np.hstack([1j * even, -1j * even])], axis=1)
    return np.stack([waves.real, waves.imag], axis=1).reshape(4 * HARMONICS, -1).astype(np.float32)


def _outputs() -> NDArray[np.intp]:
    """Where the last layer's (harmonic, real or imaginary, channel) holds each dimension."""
    cells = np.arange(HARMONICS * 2 * INVARIANTS).reshape(HARMONICS, 2, INVARIANTS)
    waves = np.hstack([cells[order, :, :count] for order, count in enumerate(WAVES, 1)])
    return np.concatenate([cells[0, 0], waves.ravel()])


VIEWS, ANALYSIS, OUTPUTS = _views(), _analysis(), _outputs()


class Arithmetic(NamedTuple):
    """What differs between running the network in NumPy and training it in PyTorch."""

    analysis: Any
    mix: Callable[[Any, Any], Any]  # each harmonic's matrix times that harmonic's values
    rectify: Callable[[Any], Any]


def _mix(matrices: NDArray[np.float32], values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Transposed, because BLAS is faster on a few long rows than on many short ones."""
    _, _, inputs, count = values.shape
    rows = values.swapaxes(2, 3).reshape(HARMONICS, -1, inputs) @ matrices.swapaxes(1, 2)
    return rows.reshape(HARMONICS, 2, count, -1).swapaxes(2, 3)


_NUMPY = Arithmetic(ANALYSIS, _mix, lambda values: np.maximum(values, 0, out=values))


def forward(views: Any, weights: Mapping[str, Any], arithmetic: Arithmetic) -> Any:
    """Run the network on n parts: from (2 * SECTORS, INPUTS, n) to (DIMENSIONS, n).

    `views` holds each sector of a part's grid and of its mirror image, as `VIEWS` picks them. The
    arrays are NumPy's or PyTorch's, to suit `arithmetic`.
    """
    count, (analysis, mix, rectify) = views.shape[-1], arithmetic

    def waves(values: Any) -> Any:
        return (analysis @ values.reshape(2 * SECTORS, -1)).reshape(HARMONICS, 2, -1, count)

    def layer(name: str, inputs: Any) -> Any:
        mixed = mix(weights[name], inputs).reshape(4 * HARMONICS, -1)
        values = (analysis.T @ mixed).reshape(2 * SECTORS, -1, count)
        return waves(rectify(values + weights[f"{name}_bias"]))

    inputs = waves(views - weights["mean"])
    hidden = layer(LAYERS[0], inputs)
    for name in LAYERS[1:]:
        hidden = hidden + layer(name, hidden)
    outputs = mix(weights["direct"], inputs) + mix(weights["last"], hidden)
    return outputs.reshape(-1, count)[OUTPUTS] - weights["centre"]


def embed(grids: Grids, weights: Mapping[str, Any]) -> Vectors:
    """(parts, DIMENSIONS) float32: each grid's vector, before `store` sets its length."""
    return np.asarray(forward(grids.reshape(len(grids), -1).T[VIEWS], weights, _NUMPY).T)
