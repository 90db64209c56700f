"""From what was found in a pair of logos to their score.

A pair scores the higher of two ways. *By parts*: the best affinity, raised if the contours agree,
and nudged by how alike the wholes are. *As a copy*: the wholes are nearly equal as they stand.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterform.arrays import Rows, Scores
from counterform.options import SAME_MARK, WORTH_A_LOOK
from counterform.signals.shape.parts import parameters
from counterform.signals.shape.parts.findings import CHANCE_AFFINITY
from counterform.signals.shape.parts.vectors import UNIT
from counterform.signals.shape.parts.verification import FRAME, LETTERS, Checks

Values = NDArray[np.float64]

# Scores are interpolated in these tables of (values, their scores). Only an identical logo gets 1.
STRENGTHS = {  # by version
    1: ((-0.04, 0.04, 0.22, 0.6, 1.25), (0, 0.3, WORTH_A_LOOK, SAME_MARK, 0.99)),
    2: ((-0.04, 0.04, 0.17, 0.43, 1.25), (0, 0.3, WORTH_A_LOOK, SAME_MARK, 0.99)),
}
# A shared letter or frame is never the same mark.
NEVER_THE_SAME = (0, 0.76, 1), (0, 0.76, 0.795)
SURE_COPY = 0.98  # of wholes: from here on, figures differ only because they were badly cut out
# However common a design is, its copy is the same mark.
COPIES = (0.88, 0.9, 1.02), (0, SAME_MARK, 0.99)

COPY_TRAITS = 0.5  # is taken off a copy's cosine for each standard deviation between the traits

TRUSTED_AFFINITY = 0.1  # from here on, contours count in full
UNSQUEEZED = 0.55  # version 2's checks count in full up to here
WEAK_EVIDENCE = 0.05
FADING = 0.04  # the stretch of evidence over which likeness takes over from it


def scores_of(findings: Rows, checks: Checks | None = None) -> Scores:
    """A score from 0 to 1 for each row of `FINDING`. Version 2 also gives their `checks`."""
    likeness = np.minimum(findings["wholes"], 1) - parameters.TRAITS * findings["traits_apart"]
    affinity, as_copy = findings["affinity"].astype(np.float64), _as_copy(findings)
    if checks is None:
        support = parameters.ARRANGEMENT * findings["agreement"]
        by_parts = np.interp(strength(affinity, support, likeness), *STRENGTHS[1])
    else:
        support = weighed(checks, parameters.CHECKS)
        by_parts = np.interp(strength(affinity, support, likeness), *STRENGTHS[2])
        is_frame = (checks[:, FRAME] > 0) & (findings["upright"] < SURE_COPY)
        is_weak = (checks[:, LETTERS] > 0) | is_frame
        by_parts = np.where(is_weak, np.interp(by_parts, *NEVER_THE_SAME), by_parts)
        as_copy = np.where(is_frame, 0, as_copy)
    return np.where(findings["identical"], 1, np.maximum(by_parts, as_copy)).astype(np.float32)


def ceiling(affinities: NDArray[np.int32], whole_penalty: int, version: int) -> Scores:
    """The score of logos that are perfect in all but their affinity.

    `whole_penalty` is that of the query's whole. In both arguments a cosine of 1 is `UNIT`.
    """
    affinity = affinities / UNIT + 1e-6
    maybe_copy = affinity + 2 * whole_penalty / UNIT > COPIES[0][0]
    by_parts = np.interp(strength(affinity, parameters.ARRANGEMENT, 1.0), *STRENGTHS[version])
    return np.maximum(by_parts, maybe_copy).astype(np.float32)


def is_about_wholes(finding: np.void) -> bool:
    """Whether the score came from the two wholes, and not from the best pair of parts."""
    return bool(finding["affinity"] < CHANCE_AFFINITY or _as_copy(finding) >= SAME_MARK)


def _as_copy(findings: Rows | np.void) -> Values:
    closeness = findings["upright"] - COPY_TRAITS * findings["traits_apart"]
    return np.asarray(np.interp(closeness, *COPIES))


def weighed(checks: Checks, weights: ArrayLike) -> Values:
    """What the checks add to each affinity. It stays under `ARRANGEMENT`, as `ceiling` assumes."""
    # A sum, because a matrix product's last bit can depend on the number of rows.
    support = (checks * np.asarray(weights)).sum(axis=1)
    room = parameters.ARRANGEMENT - UNSQUEEZED
    excess = np.maximum(support - UNSQUEEZED, 0)
    return np.asarray(support - excess + excess / (1 + excess / room))


def strength(affinity: Values, support: Values | float, likeness: Values | float) -> Values:
    """All the evidence as one number, which `STRENGTHS` turns into a score.

    `support` is what a second look adds to the affinity, or takes from it.
    """
    trust = (affinity - CHANCE_AFFINITY) / (TRUSTED_AFFINITY - CHANCE_AFFINITY)
    evidence = affinity + support * np.minimum(np.maximum(trust, 0), 1)
    # Weak evidence fades out, so that it does not disturb the order of look-alikes.
    excess = evidence - WEAK_EVIDENCE
    faded = (excess + np.sqrt(excess * excess + FADING**2)) / 2
    return np.asarray(faded + parameters.LIKENESS * likeness)
