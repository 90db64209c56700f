"""The seven features of a component, and how they are stored. docs/paper.md has the formulas."""

import numpy as np
from numpy.typing import NDArray

from counterform.arrays import Rows
from counterform.imaging.components import BORDER, Tallies, find_components
from counterform.imaging.picture import Picture
from counterform.options import Box

# A logo's rows are its bordered components, in the order of their numbers, then its corners:
# the pieces that number 1 falls into without the border.
COMPONENT = np.dtype(
    [
        ("features", np.uint8, 7),  # `scaled`, in 255ths
        ("bordered_count", np.uint8),  # how many of the logo's rows are not corners
        ("box", np.uint8, 4),  # left, top, right and bottom, in 255ths of the logo's region
    ]
)

_MANY_GAPS = 0.05  # for each pixel of total area: a fine comb


def measure(tallies: Tallies) -> NDArray[np.float64]:
    """(components, 7): the unscaled features, in the order of `FEATURE_NAMES`.

    `tallies` are the sums that `imaging.components` keeps. A component's place changes no feature.
    """
    area, total = tallies["area"], tallies["filled_area"]
    height, width = tallies["bottom"] - tallies["top"], tallies["right"] - tallies["left"]
    r, c = tallies["sum_r"] / area, tallies["sum_c"] / area
    # A pixel is a unit square, whose own variance is 1/12.
    rr = tallies["sum_rr"] / area - r * r + 1 / 12
    cc = tallies["sum_cc"] / area - c * c + 1 / 12
    rc = tallies["sum_rc"] / area - r * c
    spread, elongation = rr + cc, np.hypot(rr - cc, 2 * rc)
    # Crofton's formula: a perimeter is proportional to how often lines cross it.
    crossings = tallies["row_runs"] + tallies["column_runs"] + tallies["diagonal_runs"] / 2**0.5
    perimeter = np.pi / 4 * crossings
    return np.array(
        [
            spread / area,
            np.minimum(4 * np.pi * area / perimeter**2, 1),
            np.sqrt(2 * elongation / (spread + elongation)),
            area / (height * width),
            (tallies["row_runs"] - height) / total,
            (tallies["column_runs"] - width) / total,
            1 - area / total,
        ]
    ).T


def scaled(features: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each feature on a scale from 0 to 1, on which equal steps matter about equally.

    The moment and the gaps are unbounded, so that one thin component would outweigh the rest;
    eccentricity jumps at the slightest dent in a disc.
    """
    result = features.copy()
    result[:, 0] = 1 - np.sqrt(1 / (2 * np.pi * features[:, 0]))
    result[:, 2] = 1 - np.sqrt(1 - features[:, 2] ** 2)
    result[:, 4:6] = np.sqrt(features[:, 4:6] / (features[:, 4:6] + _MANY_GAPS))
    return result.clip(0, 1)


def relative_boxes(tallies: Tallies, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """(components, 4) left, top, right and bottom, from 0 to 1 within the border."""
    sides = np.array([tallies[side] for side in ("left", "top", "right", "bottom")]).T
    size = np.array(shape[::-1] * 2) - 2 * BORDER
    boxes: NDArray[np.float64] = ((sides - BORDER) / size).clip(0, 1)
    return boxes


def box_within(region: Box, relative: NDArray[np.float64]) -> Box:
    """In pixels, the box whose left, top, right and bottom are these shares of `region`."""
    left, top, right, bottom = relative.tolist()
    x = min(round(left * region.width), region.width - 1)
    y = min(round(top * region.height), region.height - 1)
    width, height = round(right * region.width) - x, round(bottom * region.height) - y
    return Box(region.x + x, region.y + y, max(width, 1), max(height, 1))


def describe_components(picture: Picture) -> Rows:
    """The logo's rows of `COMPONENT`: at least 2 and at most 60."""
    components = find_components(picture.figure)
    tallies = np.frombuffer(
        components.tallies.tobytes() + components.corners().tobytes(), components.tallies.dtype
    )
    rows = np.empty(len(tallies), COMPONENT)
    rows["features"] = np.rint(255 * scaled(measure(tallies)))
    rows["bordered_count"] = len(components.tallies)
    rows["box"] = np.rint(255 * relative_boxes(tallies, components.figure.shape))
    return rows
