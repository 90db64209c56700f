"""From an embedding to a row, by what `tools/fit_concept` has fitted and `fitted-1.npz` ships.

A raw embedding says as much about a drawing's style, frame and lettering as about what it shows.
One matrix shrinks the directions in which views of the same thing differ. The same matrix serves
descriptions, once the mean of texts is taken off in place of the mean of pictures.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from counterform.arrays import Rows
from counterform.signals.concept.rows import CERTAIN, ROW, SUBJECTS_KEPT, VECTOR_LENGTH
from counterform.signals.concept.towers import Embedding

Floats = NDArray[np.float32]

PATH = Path(__file__).with_name("fitted-1.npz")

_SHARPNESS = 130  # of the softmax over the vocabulary; it suits the cosines of fitted examples
# How much of the pictures' mean is taken off before naming. With none, some captions suit every
# logo; with all of it, rare things are named too readily.
_CENTRING = 0.5
# A description counts as a subject of the vocabulary between these cosines of their vectors.
_SYNONYM = 0.7, 0.85


@dataclass(frozen=True)
class Projection:
    """`captions` has a row for each phrase, then rows for what is never named, such as letters."""

    matrix: Floats  # (WIDTH, DIMENSIONS)
    picture_mean: Floats  # (WIDTH,)
    phrases: list[str]  # the vocabulary, such as "a lion"
    captions: Floats  # (subjects, WIDTH): the text tower's embeddings
    is_plain: NDArray[np.bool_]  # (subjects,): lettering and basic shapes

    def figure_row(self, embedding: Embedding) -> Rows:
        """The row of a sketch, without its `region`."""
        vector = self.vectors(embedding - self.picture_mean)
        logits = _SHARPNESS * self.captions @ (embedding - _CENTRING * self.picture_mean)
        odds = np.exp(logits - logits.max())
        row = _row(vector, odds[: len(self.phrases)] / odds.sum())
        row["plainness"] = round(CERTAIN * odds[self.is_plain].sum() / odds.sum())
        return row

    def description_row(self, embedding: Embedding) -> Rows:
        """The row of a query's `subject`."""
        named = self.captions[: len(self.phrases)]
        mean = named.mean(axis=0)
        vector = self.vectors(embedding - mean)
        cosines = self.vectors(named - mean) @ vector
        row = _row(vector, np.interp(cosines, _SYNONYM, (0, 1)) * (cosines == cosines.max()))
        row["is_description"] = True
        return row

    def vectors(self, centred: Floats) -> Floats:
        """(..., DIMENSIONS) of unit length, from (..., WIDTH) embeddings less their mean."""
        projected = centred @ self.matrix
        return np.asarray(projected / np.linalg.norm(projected, axis=-1, keepdims=True))


@cache
def shipped() -> Projection:
    with np.load(PATH) as file:
        floats = {n: file[n].astype(np.float32) for n in ("matrix", "picture_mean", "captions")}
        return Projection(phrases=file["phrases"].tolist(), is_plain=file["is_plain"], **floats)


def _row(vector: Floats, probabilities: NDArray[np.floating]) -> Rows:
    row = np.zeros(1, ROW)
    row["vector"] = np.rint(VECTOR_LENGTH * vector).clip(-127, 127)
    row["subjects"] = likeliest = np.argsort(-probabilities, kind="stable")[:SUBJECTS_KEPT]
    row["probabilities"] = np.rint(CERTAIN * probabilities[likeliest])
    return row
