"""Measures of one ranked list. A wrong logo that ties with a right one ranks ahead of it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from counterform.arrays import Scores

Ranks = NDArray[np.int64]  # of a query's right answers, from 1 and rising


def ranks_of(right: Sequence[int], scores: Scores) -> Ranks:
    """The ranks, from 1 and rising, at which the logos at the positions `right` come."""
    wrong = np.sort(np.delete(scores, right))
    ahead = len(wrong) - wrong.searchsorted(np.sort(scores[list(right)])[::-1])
    return ahead + np.arange(1, len(right) + 1)


def normalised_recall(ranks: Ranks) -> float:
    """The mean rank over the ideal mean rank. 1 is perfect."""
    return float(ranks.mean() / ((len(ranks) + 1) / 2))


def average_precision(ranks: Ranks) -> float:
    """From 0 to 1: the mean, over the right answers, of the precision at each one's rank."""
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def bulls_eye(ranks: Ranks) -> float:
    """The share of a class of n that is found in the top 2n."""
    return float(np.mean(ranks <= 2 * len(ranks)))
