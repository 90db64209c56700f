"""The projection, by regularised linear discriminant analysis, and its held-out figures."""

from collections.abc import Sequence

import numpy as np
import scipy.fft
import scipy.linalg
from numpy.typing import NDArray

from counterform.signals.concept import scores
from counterform.signals.concept.projection import Floats, Projection
from counterform.signals.concept.rows import DIMENSIONS
from counterform.signals.concept.towers import WIDTH
from tools.fit_concept.examples import NO_SUBJECT, View
from tools.fit_concept.vocabulary import Subject

# The weights of scatter matrices that each have a mean variance of 1. What is to be ignored:
VIEWS_OF_A_DESIGN, DESIGNS_OF_A_SUBJECT, GENRES, EVERY_DIRECTION = 0.7, 0.3, 0.3, 0.5
# What is to be kept. Captions supply directions for subjects that no example shows.
PICTURES, CAPTIONS = 0.5, 0.5
FOLDS = 3


def classes_of(views: Sequence[View]) -> NDArray[np.intp]:
    """A number for each view, shared by all that should match: by subject, or else by design."""
    names = [view.design if view.subject == NO_SUBJECT else str(view.subject) for view in views]
    return np.unique(names, return_inverse=True)[1]


def fit(
    views: Sequence[View], embeddings: Floats, subjects: Sequence[Subject], captions: Floats
) -> Projection:
    """`embeddings` has a row for each view, and `captions` for each subject."""
    sections = np.array([subject.section for subject in subjects])
    classes, has_subject = classes_of(views), np.array([v.subject != NO_SUBJECT for v in views])
    sums = np.zeros((classes.max() + 1, WIDTH))
    np.add.at(sums, classes, embeddings)
    within = embeddings - (sums / np.bincount(classes)[:, None])[classes]
    mean, texts = embeddings.mean(axis=0), captions - captions[sections == "named"].mean(axis=0)
    ignored = (
        VIEWS_OF_A_DESIGN * _scatter(within[~has_subject])
        + DESIGNS_OF_A_SUBJECT * _scatter(within[has_subject])
        + GENRES * _scatter(texts[sections == "genre"])
        + EVERY_DIRECTION * np.eye(WIDTH)
    )
    kept = PICTURES * _scatter(embeddings - mean) + CAPTIONS * _scatter(texts[sections == "named"])
    directions = scipy.linalg.eigh(kept, ignored)[1][:, -DIMENSIONS:]
    # A rotation leaves every cosine as it is, and evens out the dimensions for rounding to bytes.
    matrix = scipy.fft.dct(directions, type=4, norm="ortho").astype(np.float32)
    phrases = [subject.phrase for subject in subjects if subject.section == "named"]
    return Projection(matrix, mean, phrases, captions, sections == "plain")


def _scatter(differences: Floats) -> Floats:
    return differences.T @ differences * (WIDTH / np.square(differences).sum())


def print_held_out(
    views: Sequence[View], embeddings: Floats, subjects: Sequence[Subject], captions: Floats
) -> None:
    """The quantiles from which the curves in `scores.py` are set, on classes left out in turn."""
    classes, found = classes_of(views), {}

    def note(name: str, values: NDArray) -> None:
        found.setdefault(name, []).append(values)

    for fold in range(FOLDS):
        taught, tested = np.flatnonzero(classes % FOLDS != fold), classes % FOLDS == fold
        projection = fit([views[at] for at in taught], embeddings[taught], subjects, captions)
        rows = np.concatenate([projection.figure_row(one) for one in embeddings[tested]])
        shown = np.array([view.subject for view in views])[tested]
        everything = np.arange(len(rows))
        for at in everything:
            evidence = scores.gather_evidence(rows[at : at + 1], rows, everything)
            is_kin = classes[tested] == classes[tested][at]
            others, kind = is_kin & (everything != at), shown[at] != NO_SUBJECT
            note("strength, unrelated", evidence.strength[~is_kin])
            note(f"strength, one {'subject' if kind else 'design'}", evidence.strength[others])
            note(f"likeness, one {'subject' if kind else 'design'}", evidence.discounted[others])
        for subject in set(shown) - {NO_SUBJECT}:
            query = projection.description_row(captions[subject])
            strength = scores.gather_evidence(query, rows, everything).strength
            note("description, unrelated", strength[shown != subject])
            note("description, right", strength[shown == subject])
    shares = 0.1, 0.5, 0.9, 0.99, 0.999, 0.9998
    print(f"{'quantile':24}", *(f"{share:6}" for share in shares))
    for name, values in sorted(found.items()):
        print(f"{name:24}", *(f"{q:6.2f}" for q in np.quantile(np.concatenate(values), shares)))
