"""Networks that learn to give the views of a design one vector, and other designs another."""

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from counterform.signals.shape.parts.vectors import DIMENSIONS, Vectors, turn
from tools.fit_parts.lessons import VIEWS, Traced, Views
from tools.fit_parts.training import Embed, Weights, train

CHANNELS = 48
STEPS = 800  # longer training fits the icons better, and real logos no better
BATCH = 512
CROWDS, CROWD = 16, 16
UNCHANGED = 0.1  # the share of views that show a drawing as it is, besides those that do by chance


def train_teacher(
    drawings: list[Traced],
    views: Views,
    kin: list[list[int]],
    temperature: float,
    chance: Generator,
) -> Weights:
    subjects = np.unique([drawing.subject for drawing in drawings], return_inverse=True)[1]
    seen = np.zeros((len(drawings), DIMENSIONS), np.float32)

    def loss_of(embed: Embed) -> torch.Tensor:
        firsts = _batch(seen, chance)
        picks = zip(firsts, chance.random(BATCH), strict=True)
        seconds = [kin[at][int(pick * len(kin[at]))] for at, pick in picks]
        shown = chance.integers(VIEWS, size=2 * BATCH) * (chance.random(2 * BATCH) > UNCHANGED)
        vectors = embed(views[[*firsts, *seconds], shown])
        seen[firsts] = vectors[:BATCH].detach().numpy()
        return _loss(vectors, subjects[firsts], temperature, chance)

    return train(loss_of, views, CHANNELS, STEPS, chance)


def _batch(seen: Vectors, chance: Generator) -> NDArray[np.intp]:
    """Drawings at random, and crowds whose latest vectors are alike: they teach detail."""
    chosen = chance.choice(len(seen), BATCH, replace=False)
    likeness = seen[chosen[:CROWDS]] @ seen.T + chance.random(len(seen), np.float32) / 10
    crowds = np.argpartition(-likeness, CROWD, axis=1)[:, :CROWD]
    return np.concatenate([crowds.ravel(), chosen[crowds.size :]])


def _loss(
    vectors: torch.Tensor, subjects: NDArray[np.intp], temperature: float, chance: Generator
) -> torch.Tensor:
    """Each vector of the first half must pick its partner out of the second half."""
    left, right = vectors.split(BATCH)
    # A search also tries the query turned, so strangers must stay apart when turned too.
    identity = np.eye(DIMENSIONS, dtype=np.float32)
    turns = [
        torch.from_numpy(turn(identity, np.array([degrees]), chance.random(1) < 0.5))
        for degrees in (90 * chance.integers(4), chance.uniform(0, 360))
    ]
    logits = (left / temperature) @ torch.cat([right, *(right @ matrix for matrix in turns)]).T
    related = np.tile(subjects[:, None] == subjects, 1 + len(turns))
    np.fill_diagonal(related[:, :BATCH], False)
    logits = logits.masked_fill(torch.from_numpy(related), -30)
    return torch.nn.functional.cross_entropy(logits, torch.arange(BATCH))
