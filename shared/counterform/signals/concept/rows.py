"""What `concept` stores for a logo, or holds for a query: one row of a fixed size."""

import numpy as np

from counterform.arrays import Rows
from counterform.errors import CounterformError

DIMENSIONS = 240
VECTOR_LENGTH = 400  # Euclidean, to within rounding
SUBJECTS_KEPT = 3
CERTAIN = 255  # a probability of 1


ROW = np.dtype(
    [
        ("vector", "i1", DIMENSIONS),
        ("region", "<u4", 4),  # the figure's [x, y, w, h] in the upright image
        ("subjects", "<u2", SUBJECTS_KEPT),  # places in the vocabulary, the likeliest first
        ("probabilities", "u1", SUBJECTS_KEPT),  # of those subjects
        ("plainness", "u1"),  # the probability that it is only lettering or a basic shape
        ("is_description", "?"),  # made from a query's `subject`, not from a picture
    ]
)


def read_row(data: bytes, vocabulary_size: int) -> Rows:
    """The one row that these bytes hold. Raises `incompatible_data` if they are damaged."""
    if len(data) == ROW.itemsize:
        row = np.frombuffer(data, ROW)
        if row["subjects"].max() < vocabulary_size:
            return row
    raise CounterformError(
        "incompatible_data", "The description's `concept` is damaged. Describe the image again."
    )
