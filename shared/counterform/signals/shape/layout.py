"""One logo's `shape`, and its bytes.

Saved indexes and descriptions have no originals behind them, so neither this layout nor the meaning
of a row may change. A change is a new version of the signal, beside this one.
"""

import struct
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from counterform.arrays import Ragged, Rows
from counterform.errors import CounterformError
from counterform.options import Box
from counterform.signals.shape.paper.features import COMPONENT
from counterform.signals.shape.parts.contours import CONTOUR
from counterform.signals.shape.parts.rows import PART
from counterform.signals.shape.parts.traits import TRAIT

# A logo has up to 255 rows in each of these sections, which lie in this order.
SECTIONS = {"parts": PART, "contours": CONTOUR, "traits": TRAIT, "components": COMPONENT}
MAX_ROWS = 255

Tables = Mapping[str, Ragged]  # some sections of many logos, by name

_VERSION = 1
# The version, the region, and how many rows each section has. The rows follow.
_HEADER = struct.Struct(f"<H4I{len(SECTIONS)}B")


class ShapeRows(NamedTuple):
    """A stored logo has at least one row in each section. A query may leave sections empty."""

    region: Box  # where the logo lies in its upright image
    parts: Rows  # of PART; the first is the whole logo
    contours: Rows  # of CONTOUR
    traits: Rows  # one TRAIT
    components: Rows  # of COMPONENT

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(_VERSION, *self.region, *map(len, self[1:]))
        return b"".join([header, *(rows.tobytes() for rows in self[1:])])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        region, pieces = split(data, whole=False)
        return cls(Box(*region), *map(np.frombuffer, pieces, SECTIONS.values()))


def split(data: bytes, *, whole: bool = True) -> tuple[tuple[int, ...], tuple[bytes, ...]]:
    """The region and each section's bytes, or `incompatible_data`.

    If `whole`, every section must have a row, since the kernels read one without checking. This
    runs for every logo that an index loads, and a loop over the sections would be slower.
    """
    if len(data) >= _HEADER.size:
        version, x, y, width, height, parts, contours, traits, components = _HEADER.unpack_from(
            data
        )
        first = _HEADER.size + parts * PART.itemsize
        second = first + contours * CONTOUR.itemsize
        third = second + traits * TRAIT.itemsize
        fits = version == _VERSION and third + components * COMPONENT.itemsize == len(data)
        if fits and (not whole or (parts and contours and traits == 1 and components)):
            pieces = (
                data[_HEADER.size : first],
                data[first:second],
                data[second:third],
                data[third:],
            )
            return (x, y, width, height), pieces
    raise CounterformError(
        "incompatible_data", "The description is damaged. Describe the image again."
    )
