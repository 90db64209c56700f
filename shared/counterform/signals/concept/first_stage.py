"""The first stage of `concept`: an inverted file that lists each logo in one k-means cell.

Rows stay in the order of logos. Filing a block adds these columns:

| Column       | Holds                                                                   |
| ------------ | ----------------------------------------------------------------------- |
| `cells`      | int32: the logos of each cell. `cells.starts` divides them              |
| `trained_on` | One number, which tells the stage that filed the block from a later one |
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from counterform.arrays import Pieces, Positions, Ragged, group, owners, read_only
from counterform.signals import centroids
from counterform.signals.concept.rows import DIMENSIONS
from counterform.signals.interface import Beat, SignalBlock
from counterform.signals.quantizer import CoarseQuantizer

# A search scores about this many logos, so with no more than this it is exact.
LOGOS_SCORED = 30_000

_LOGOS_PER_MATCH = 200  # a long list gets more
_MOST_CELLS = 4096
_LOGOS_PER_CELL = 64
_SAMPLES_PER_CELL = 32


class InvertedFile(CoarseQuantizer):
    """Files each logo's vector in its nearest cell, and picks the cells for a query."""

    dimensions = DIMENSIONS

    @classmethod
    def suited_to(
        cls, blocks: Sequence[SignalBlock], current: Self | None, beat: Beat
    ) -> Self | None:
        """`current`, unless the logos are now too many to scan or have doubled since training."""
        size = sum(block.size for block in blocks)
        if not cls._needs_training(current, size, LOGOS_SCORED):
            return current
        count = min(size // _LOGOS_PER_CELL, _MOST_CELLS)
        random, share = np.random.default_rng(0), count * _SAMPLES_PER_CELL / size
        samples = [_vectors(b)[b.positions[random.random(b.size) < share]] for b in blocks]
        return cls(centroids.train(random.permutation(np.concatenate(samples)), count, beat), size)

    def filed(self, blocks: Sequence[SignalBlock], beat: Beat) -> Pieces:
        """The columns listed above, for the blocks' living logos put end to end."""
        cells = np.concatenate([self._cells_of(block, beat)[block.alive] for block in blocks])
        logos = np.arange(len(cells), dtype=np.int32)
        yield "trained_on", np.array([self._trained_on])
        yield from group(cells, logos, self._packed.size).as_columns("cells").items()

    def candidates(
        self, vector: NDArray[np.int8], blocks: Sequence[SignalBlock], limit: int
    ) -> list[Positions]:
        """For each block, its living logos in the cells that lie nearest to `vector`, rising."""
        wanted = max(LOGOS_SCORED, _LOGOS_PER_MATCH * limit)
        living, everything = sum(b.size for b in blocks), sum(len(b.alive) for b in blocks)
        if living <= wanted:
            return [block.positions for block in blocks]
        lists = [Ragged.among(block.columns, "cells") for block in blocks]
        nearest = np.argsort(-self._packed.dots(vector[None])[0], kind="stable")
        reached = np.cumsum(np.sum([np.diff(own.starts) for own in lists], axis=0)[nearest])
        listed = wanted * everything / living  # what a filter thins out to `wanted`
        while listed < everything:
            cells = nearest[: reached.searchsorted(listed) + 1]
            found = [own.take(cells).values for own in lists]
            found = [logos[b.alive[logos]] for logos, b in zip(found, blocks, strict=True)]
            # A filter that goes by looks may pass little or nothing that lies near the query.
            if 2 * sum(map(len, found)) >= wanted:
                return [read_only(np.sort(logos).astype(np.int64)) for logos in found]
            listed *= 3
        return [block.positions for block in blocks]

    def _cells_of(self, block: SignalBlock, beat: Beat) -> NDArray[np.int32]:
        """The cell of each logo in the block, living or not."""
        if not self._has_filed(block):
            return centroids.nearest(self._packed, _vectors(block), beat=beat)[:, 0]
        cells = np.empty(len(block.alive), np.int32)
        cells[block.columns["cells"]] = owners(block.columns["cells.starts"])
        return cells


def _vectors(block: SignalBlock) -> NDArray[np.int8]:
    return block.columns["rows"]["vector"]
