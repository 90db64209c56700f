"""Choosing `Weights` from two tables of scores of marks whose relations are known."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from counterform.combination import FITTED, Values, Weights, as_figure, as_likeness, look_of
from counterform.options import SAME_MARK, WORTH_A_LOOK
from tools.fit_combined.marks import Mark

Pairs = NDArray[np.bool_]  # (marks, marks)

# Unrelated pairs per million that may reach each of `FIGURE_SCORES` and `LIKENESS_SCORES`. Some of
# them really are alike, such as two icons that are little more than a ring.
FIGURE_RATES = (50_000, 5000, 400, 50)
LIKENESS_RATES = (20_000, 5000, 800)
DECISIVE_RATE = 5


class Relations:
    def __init__(self, marks: Sequence[Mark]) -> None:
        designs = np.array([mark.design for mark in marks])
        subjects = np.array([mark.subject.lower() for mark in marks])
        self.unrelated = subjects[:, None] != subjects
        self.same_subject = ~self.unrelated & (designs[:, None] != designs)
        self.same_figure = (designs[:, None] == designs) & ~np.eye(len(marks), dtype=np.bool_)

    def reached_by(self, strengths: Values, rates: Sequence[int]) -> tuple[float, ...]:
        """The strength that so many unrelated pairs in a million reach, for each of `rates`."""
        levels = np.quantile(strengths[self.unrelated], 1 - np.array(rates) / 1e6)
        return tuple(levels.round(3).tolist())


def fit(shape: Values, concept: Values, relations: Relations) -> Weights:
    """Weigh each reading to rank its own kind of pair first, then scale it by its false matches."""
    weights = max(
        (
            FITTED._replace(kinship=kinship, certainty=certainty)
            for kinship, certainty in product((0.2, 0.3, 0.4), (1, 2, 4))
        ),
        key=lambda one: mean_precision(
            as_figure(shape, concept, one),
            relations.same_figure,
            relations.unrelated | relations.same_subject,
        ),
    )
    weights = max(
        (weights._replace(shape=share) for share in (0.1, 0.2, 0.3, 0.4, 0.6)),
        key=lambda one: mean_precision(
            as_likeness(shape, concept, one), relations.same_subject, relations.unrelated
        ),
    )
    figure, likeness = as_figure(shape, concept, weights), as_likeness(shape, concept, weights)
    return weights._replace(
        figure_strengths=relations.reached_by(figure, FIGURE_RATES),
        likeness_strengths=relations.reached_by(likeness, LIKENESS_RATES),
        decisive=relations.reached_by(shape, [DECISIVE_RATE])[0],
    )


def mean_precision(scores: Values, right: Pairs, wrong: Pairs) -> float:
    """The mAP of the `right` pairs among the `wrong` ones. Other pairs are left out."""
    precisions = []
    for at in np.flatnonzero(right.any(axis=1)):
        ours = np.sort(scores[at, right[at]])[::-1]
        found, ahead = np.arange(1, len(ours) + 1), scores[at, wrong[at]] >= ours[:, None]
        precisions.append(np.mean(found / (found + ahead.sum(axis=1))))
    return float(np.mean(precisions))


def print_figures(shape: Values, concept: Values, relations: Relations, weights: Weights) -> None:
    tables = {"shape": shape, "concept": concept, "look": look_of(shape, concept, weights)}
    for name, scores in tables.items():
        print(name)
        for kind, pairs in vars(relations).items():
            shares = (
                f"{np.mean(scores[pairs] >= at):.3%} at {at}" for at in (WORTH_A_LOOK, SAME_MARK)
            )
            print(f"  {kind}: {', '.join(shares)}")
            if pairs is not relations.unrelated:
                print(f"    mAP {mean_precision(scores, pairs, relations.unrelated):.1%}")
