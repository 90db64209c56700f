"""What is ordinary: a sample of vectors, and each trait's mean and spread."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from counterform.signals.shape.parts.edges import find_edges
from counterform.signals.shape.parts.hulls import hull_of
from counterform.signals.shape.parts.network import embed
from counterform.signals.shape.parts.polar_grids import pool
from counterform.signals.shape.parts.traits import measure_traits
from counterform.signals.shape.parts.vectors import Stored, store
from tools.fit_parts.artwork import Example, read_all
from tools.fit_parts.lessons import Traced, Views
from tools.fit_parts.training import Weights

# Logos are text or framed far more often than icons are.
ORDINARY = {"icon": 1200, "text": 900, "framed": 900}
TRAIT_SAMPLES = 2000


def ordinary_vectors(
    drawings: list[Traced], views: Views, weights: Weights, chance: Generator
) -> Stored:
    sorts = np.array([drawing.sort for drawing in drawings])
    chosen = [
        chance.choice(np.flatnonzero(sorts == sort), count, replace=False)
        for sort, count in ORDINARY.items()
    ]
    return store(embed(views[np.concatenate(chosen), 0].astype(np.float32), weights))


def trait_norms(artwork: Sequence[Example], chance: Generator) -> NDArray[np.float32]:
    """The means, then the standard deviations."""
    traits = []
    sample = chance.choice(len(artwork), TRAIT_SAMPLES, replace=False)
    for _, picture in read_all(artwork[at] for at in sample):
        edges = find_edges(picture)
        hull = hull_of(edges.points)
        traits.append(measure_traits(edges, hull, pool([(edges.points, hull)])[0]))
    return np.array([np.mean(traits, axis=0), np.std(traits, axis=0)], np.float32)
