"""What `concept` stores for a logo, or holds for a query: one row of a fixed size."""

from enum import IntEnum

import numpy as np

from counterform.arrays import Rows
from counterform.errors import CounterformError

DIMENSIONS = 240
VECTOR_LENGTH = 400  # Euclidean, to within rounding
SUBJECTS_KEPT = 3
CERTAIN = 255  # a probability of 1


class Source(IntEnum):
    """What a row was made from."""

    FIGURE = 0
    LETTERING = 1  # a mark in which no figure was found, taken whole
    DESCRIPTION = 2  # a query's `subject`


ROW = np.dtype(
    [
        ("vector", "i1", DIMENSIONS),
        ("region", "<u4", 4),  # the figure's [x, y, w, h] in the upright image
        ("subjects", "<u2", SUBJECTS_KEPT),  # places in the vocabulary, the likeliest first
        ("probabilities", "u1", SUBJECTS_KEPT),  # of those subjects
        ("source", "u1"),
        ("commonness", "<u2"),  # how much it resembles ordinary artwork, in thousandths of a cosine
    ]
)


def read_row(data: bytes, vocabulary_size: int) -> Rows:
    """The one row that these bytes hold. Raises `incompatible_data` if they are damaged."""
    if len(data) == ROW.itemsize:
        row = np.frombuffer(data, ROW)
        if row["subjects"].max() < vocabulary_size and row["source"][0] <= max(Source):
            return row
    raise CounterformError(
        "incompatible_data", "The description's `concept` is damaged. Describe the image again."
    )
