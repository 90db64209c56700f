"""Measures of one ranked list, or one reading.

A wrong logo that ties with a right one ranks ahead of it.
"""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from counterform.arrays import Scores

Ranks = NDArray[np.int64]  # of a query's right answers, from 1 and rising

READ_SIMILARITY = 0.8  # one wrong letter in five


def ranks_of(right: Sequence[int], scores: Scores) -> Ranks:
    """The ranks, from 1 and rising, at which the logos at the positions `right` come."""
    wrong = np.sort(np.delete(scores, list(right)))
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


def share_at_the_top(ranks: Ranks) -> float:
    """The share of a class of n that is found in the top n, also known as R-precision."""
    return float(np.mean(ranks <= len(ranks)))


def is_read(text: str, read: str) -> bool:
    """Whether `read` is near enough to `text`, whatever their case, spaces and punctuation."""
    one, other = (
        "".join(filter(str.isalnum, unicodedata.normalize("NFKC", each).casefold()))
        for each in (text, read)
    )
    return round(Levenshtein.normalized_similarity(one, other), 6) >= READ_SIMILARITY
