"""Version 2's closer look at the best pair of parts.

Version 1 compares the contours of the two whole logos, so a frame or a word beside a figure dilutes
their agreement. Here a figure's own contours count, with a few more measures of the pair.
`scores.py` weighs them by `parameters.CHECKS`.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Positions, Rows
from counterform.signals.shape.layout import ShapeRows, Tables
from counterform.signals.shape.parts.affinity import QueryVectors
from counterform.signals.shape.parts.arrangement import agreement, lay
from counterform.signals.shape.parts.contours import contours_of
from counterform.signals.shape.parts.findings import CHANCE_AFFINITY
from counterform.signals.shape.parts.subsets import Kind
from counterform.signals.shape.parts.vectors import DIMENSIONS, UNIT, Stored, remaining_turn

Checks = NDArray[np.float64]  # (logos, len(NAMES))

# What each column of `Checks` holds. All are 0 for a pair that does no better than chance.
NAMES = (
    "whole_agreement",  # of the two logos' contours
    "agreement",  # the same, or that of the two parts' own contours if it is more
    "closeness",  # how far the pair's cosine exceeds `CLOSE`
    "left_out",  # the share of its logo's size that each part leaves out, summed
    "wholes",  # how far the two wholes' cosine exceeds `ALIKE`
    "letters",  # 1 if either part is a letter or a piece of a word, and little else agrees
    "frame",  # 1 if both logos have a figure, and neither figure is found in the other logo
)
WHOLE_AGREEMENT, AGREEMENT, CLOSENESS, LEFT_OUT, WHOLES, LETTERS, FRAME = range(len(NAMES))
CLOSE, ALIKE = 0.8, 0.4
# Logos share more than a letter or two if they have this many contours, which agree this well.
MANY_CONTOURS, MORE_THAN_LETTERS = 5, 0.35
OTHER_FIGURE = 0.6  # the cosine under which a figure is not found

_LETTERS_KIND, _FIGURE_KIND = int(Kind.LETTERS), int(Kind.FIGURE)


def check(
    own: ShapeRows, posed: QueryVectors, findings: Rows, tables: Tables, logos: Positions
) -> Checks:
    """The checks of `logos` in `tables`, whose `findings` are those of the query `own`."""
    checks = np.zeros((len(logos), len(NAMES)))
    parts, contours = tables["parts"], tables["contours"]
    _check(*posed, own.parts, own.contours, findings, *parts, *contours, logos, checks)
    return checks


@njit(cache=True, nogil=True)
def _check(
    query_vectors: Stored,
    penalties: NDArray[np.int32],
    poses: NDArray[np.int32],
    own_parts: Rows,
    own_contours: Rows,
    findings: Rows,
    parts: Rows,
    part_starts: Positions,
    contours: Rows,
    contour_starts: Positions,
    logos: Positions,
    checks: Checks,
) -> None:
    for at in range(len(logos)):
        finding, logo, out = findings[at], logos[at], checks[at]
        if finding["affinity"] <= CHANCE_AFFINITY:
            continue
        pose, row = finding["pose"], finding["row"]
        part, degrees, mirrored = poses[pose, 0], float(poses[pose, 1]), poses[pose, 2] > 0
        rows = parts[part_starts[logo] : part_starts[logo + 1]]
        all_theirs = contours[contour_starts[logo] : contour_starts[logo + 1]]
        ours, theirs = own_parts[part], rows[row]
        out[WHOLE_AGREEMENT] = out[AGREEMENT] = finding["agreement"]
        if part or row:
            if degrees or mirrored:
                degrees += remaining_turn(query_vectors[pose], theirs["vector"])
            laid = lay(contours_of(own_contours, part), degrees, mirrored)
            stored = contours_of(all_theirs, row)
            out[AGREEMENT] = max(out[AGREEMENT], agreement(laid, lay(stored, 0.0, False)))
        cosine = finding["affinity"] + (penalties[pose] + theirs["penalty"]) / UNIT
        out[CLOSENESS], out[WHOLES] = max(cosine - CLOSE, 0), max(finding["wholes"] - ALIKE, 0)
        fewest = min(len(contours_of(own_contours, 0)), len(contours_of(all_theirs, 0)))
        shares_more = fewest >= MANY_CONTOURS and finding["agreement"] >= MORE_THAN_LETTERS
        for matched in (ours, theirs):
            box = matched["box"]
            out[LEFT_OUT] += 1 - np.sqrt((float(box[2]) - box[0]) * (float(box[3]) - box[1])) / 255
            if matched["kind"] == _LETTERS_KIND and not shares_more:
                out[LETTERS] = 1
        if not (degrees or mirrored):
            out[FRAME] = _lacks_figure(own_parts, rows) and _lacks_figure(rows, own_parts)


@njit(cache=True, nogil=True)
def _lacks_figure(parts: Rows, others: Rows) -> bool:
    """Whether `parts` has a main figure, which follows the whole, and none of `others` is it."""
    if len(parts) < 2 or parts[1]["kind"] != _FIGURE_KIND:
        return False
    for other in range(len(others)):
        product = 0
        for at in range(DIMENSIONS):
            product += parts[1]["vector"][at] * others[other]["vector"][at]
        if product >= OTHER_FIGURE * UNIT:
            return False
    return True
