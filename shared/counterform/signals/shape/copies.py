"""Whether two logos are one drawing saved twice, judged by what is stored of each.

A vector is blind by design to an outline's weight and to small changes, so near vectors only make a
candidate. A copy also keeps its proportions, its traits, and each contour and component in its
place. A small file of a detailed mark keeps them less well, and is allowed more.
"""

import numpy as np
from numpy.typing import NDArray

from counterform.signals.shape.layout import ShapeRows
from counterform.signals.shape.parts.contours import SIZE_STEPS, contours_of
from counterform.signals.shape.parts.traits import DETAIL, STEPS_PER_SPREAD

Values = NDArray[np.float64]

# For each value of `differences`. Two logos are copies if the weighted sum is at most `LIMIT`.
# `python -m tools.fit_copies` prints the weights. The limit is strict, since a user may erase one
# logo of a group.
WEIGHTS = (1.0, 3.0, 1.86, 0.51, 0.91, -2.6, -1.11)
LIMIT = -21.2

_SHARP_SIDE = 256  # pixels: a larger file gives no better description
_SAME_BOX = 4  # in 255ths of the longer side
_CONTOUR_STEPS = 6, 30  # of place and size, and of shape, that count as a distance of 1


def are_copies(one: ShapeRows, other: ShapeRows) -> bool:
    is_identical = all(a.tobytes() == b.tobytes() for a, b in zip(one[1:], other[1:], strict=True))
    return is_identical or bool(differences(one, other) @ WEIGHTS <= LIMIT)


def differences(one: ShapeRows, other: ShapeRows) -> Values:
    """Five measures of how far two logos are apart, then two of how far copies may be.

    They are the wholes' vectors, the traits, the proportions, the contours and the components; and
    the smaller file's coarseness and the mark's detail.
    """
    ours, theirs = (logo.parts["vector"][0].astype(np.float64) for logo in (one, other))
    cosine = ours @ theirs / np.sqrt((ours @ ours) * (theirs @ theirs))
    traits = np.array([logo.traits["values"][0] for logo in (one, other)]) / STEPS_PER_SPREAD
    sides = np.maximum([one.region[2:], other.region[2:]], 1)
    rounding = (1 / sides.min(axis=1)).sum()
    stretch = abs(np.log(sides[0, 0] / sides[0, 1] * sides[1, 1] / sides[1, 0])) - rounding
    return np.array(
        [
            np.log(max(1 - cosine, 0) + 0.004),
            np.log(np.abs(traits[0] - traits[1]).mean() + 0.02),
            np.log(max(stretch, 0) + 0.01),
            np.log(_contours_apart(one, other) + 0.1),
            np.log(_components_apart(one, other, sides[0] / sides[0].max()) + 0.1),
            np.log(_SHARP_SIDE / min(sides.max(axis=1).min(), _SHARP_SIDE)),
            traits[:, DETAIL].mean(),
        ]
    )


def _contours_apart(one: ShapeRows, other: ShapeRows) -> float:
    """From 0 to 2: the distance of each contour from the other logo's nearest, by size."""
    both = [contours_of(logo.contours, 0) for logo in (one, other)]
    steps = np.repeat(_CONTOUR_STEPS, (3, both[0]["shape"].shape[1]))
    ours, theirs = (
        np.column_stack([rows[name] for name in ("column", "row", "size", "shape")]) / steps
        for rows in both
    )
    distances = np.minimum(np.linalg.norm(ours[:, None] - theirs, axis=2), 2)
    return _mean_nearest(distances, *(np.exp(rows["size"] / SIZE_STEPS) for rows in both))


def _components_apart(one: ShapeRows, other: ShapeRows, proportions: Values) -> float:
    """From 0 to 1: the share of the components, by size, whose box the other logo lacks."""
    ours, theirs = (
        logo.components["box"][1 : logo.components["bordered_count"][0]] * np.tile(proportions, 2)
        for logo in (one, other)
    )
    is_apart = np.abs(ours[:, None] - theirs).max(axis=2) > _SAME_BOX
    sizes = (np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) + 1) for boxes in (ours, theirs))
    return _mean_nearest(is_apart.astype(np.float64), *sizes)


def _mean_nearest(distances: Values, our_sizes: Values, their_sizes: Values) -> float:
    """The weighted mean of the least distance in each row and in each column."""
    if not distances.size:
        return 1
    total = distances.min(axis=1) @ our_sizes + distances.min(axis=0) @ their_sizes
    return float(total / (our_sizes.sum() + their_sizes.sum()))
