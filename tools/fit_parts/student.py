"""One network that imitates several at once: they err less together, and it costs as one."""

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import trange

from counterform.signals.shape.parts.vectors import DIMENSIONS, INVARIANTS, ORDERS, WAVES
from tools.fit_parts.lessons import Views
from tools.fit_parts.training import Embed, Weights, embed, train

CHANNELS = 64
STEPS = 1500
BATCH = 1024
VIEWS = 7  # of each drawing


def train_student(teachers: list[Weights], views: Views, chance: Generator) -> Weights:
    drawings, shown = np.divmod(chance.permutation(len(views) * VIEWS), VIEWS)
    batches = len(drawings) // BATCH
    drawings, shown = (
        each[: batches * BATCH].reshape(batches, BATCH) for each in (drawings, shown)
    )
    tensors = [{name: torch.from_numpy(v) for name, v in teacher.items()} for teacher in teachers]
    opinions = np.empty((batches, BATCH, len(teachers) * DIMENSIONS), np.float32)
    for batch in trange(batches, desc="asking the teachers", disable=None):
        grids = views[drawings[batch], shown[batch]]
        opinions[batch] = np.hstack([embed(teacher, grids).numpy() for teacher in tensors])
    targets = opinions @ _consensus(opinions[:20].reshape(-1, opinions.shape[-1]))
    targets /= np.linalg.norm(targets, axis=2, keepdims=True)

    def loss_of(student: Embed) -> torch.Tensor:
        chosen = chance.integers(batches, size=BATCH), np.arange(BATCH)
        vectors = student(views[drawings[chosen], shown[chosen]])
        return ((vectors - torch.from_numpy(targets[chosen])) ** 2).sum(dim=1).mean()

    return train(loss_of, views, CHANNELS, STEPS, chance)


def _consensus(opinions: NDArray[np.float32]) -> NDArray[np.float32]:
    """From the teachers' vectors side by side to one vector: their principal components.

    They are taken order by order, and alike for real and imaginary parts, so that it still turns.
    """
    waves = [INVARIANTS + np.flatnonzero(order == ORDERS) for order in range(1, len(WAVES) + 1)]
    groups = [[np.arange(INVARIANTS)], *([real, real + len(ORDERS)] for real in waves)]
    starts = np.arange(0, opinions.shape[1], DIMENSIONS)
    merging = np.zeros((opinions.shape[1], DIMENSIONS), np.float32)
    for group in groups:
        columns = [(starts[:, None] + places).ravel() for places in group]
        values = np.vstack([opinions[:, some] for some in columns])
        components = np.linalg.eigh(values.T @ values)[1][:, -len(group[0]) :]
        for some, places in zip(columns, group, strict=True):
            merging[np.ix_(some, places)] = components
    return merging
