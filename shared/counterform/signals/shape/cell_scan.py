"""A search's walk through the cells of the first stage.

A query has a hundred vectors or more, but only a few of them point near any one cell. A cell's
stored vectors lie in order of their penalty, in `BANDS` equal bands. For each pair of a query
vector and a band, the cell's centroid gives an *estimate* of the affinity to be found there. The
pairs with the best estimates are scanned, until a budget of dot products is spent.
"""

import heapq
import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Mask, Positions, Rows
from counterform.signals.centroids import Packed
from counterform.signals.interface import SignalBlock
from counterform.signals.shape.parts.affinity import NO_AFFINITY, Candidates, QueryVectors, affinity
from counterform.signals.shape.parts.vectors import Stored

Penalties = NDArray[np.uint16]

# The budget of dot products for one search. It grows with the collection, so that recall holds.
PRODUCTS_PER_LOGO = 0.3
FEWEST_PRODUCTS = 150_000
VECTORS_KEPT = 600  # the logos of this many stored vectors go on to be scored
BANDS = 8

# A long list gets at least this much for each match that it asks for.
_PRODUCTS_PER_MATCH = 2000
_VECTORS_PER_MATCH = 12
# With so many of a block's logos alive, scanning the others costs less than looking each one up.
_DENSE_SHARE = 0.99
# Estimates are ranked by a histogram, whose steps are far finer than their error.
_STEP_BITS, _STEPS = 5, 2048


def band_penalties(penalties: Penalties, starts: Positions) -> Penalties:
    """The lowest penalty in each band, flat: (cells * BANDS,). An empty cell gets zeros.

    `penalties` are those of all stored vectors, sorted within the cells that `starts` divides.
    """
    sizes = np.diff(starts)
    lowest, filled = np.zeros((len(sizes), BANDS), np.uint16), np.flatnonzero(sizes)
    firsts = starts[filled, None] + sizes[filled, None] * np.arange(BANDS) // BANDS
    lowest[filled] = penalties[firsts]
    return lowest.ravel()


def find_candidates(
    query: QueryVectors, centroids: Stored, blocks: Sequence[SignalBlock], limit: int
) -> list[Candidates]:
    """For each block, its living logos that own the best stored vectors that the scan meets.

    An affinity may be a little low, since not every pair of vectors was tried.
    """
    asked = query.vectors.astype(np.int16), query.penalties
    products = Packed(query.vectors).dots(centroids)
    estimates = products, _estimate(products, query.penalties)
    logos = sum(len(block.alive) for block in blocks)
    share = sum(block.size for block in blocks) / logos
    wanted = max(FEWEST_PRODUCTS, PRODUCTS_PER_LOGO * logos, _PRODUCTS_PER_MATCH * limit)
    # Under a filter each product costs more, since the vectors that pass lie apart.
    wanted = round(wanted * math.sqrt(share))
    count = max(VECTORS_KEPT, _VECTORS_PER_MATCH * limit)
    # The cut-off is found on the largest block alone, with that block's share of the budget.
    largest = max(blocks, key=lambda block: len(block.alive))
    budget = wanted / share * len(largest.alive) / logos
    while True:
        cut_off = _cut_off(*estimates, *_bands(largest), budget)
        scans = [
            _scan(*_stored(block), *_bands(block), *estimates, cut_off, *asked, count)
            for block in blocks
        ]
        # A filter that goes by looks may pass little or nothing that lies near the query.
        if 4 * sum(done for _, done in scans) >= wanted or cut_off == NO_AFFINITY:
            break
        budget *= 4
    least = np.sort(np.concatenate([hits for hits, _ in scans]))[-count:][0]
    return [_best_of_each_logo(hits[hits >= least]) for hits, _ in scans]


def _stored(block: SignalBlock) -> tuple[Rows, NDArray[np.int32], Mask, bool]:
    is_sparse = block.size < _DENSE_SHARE * len(block.alive)
    return block.columns["parts"], block.columns["cells"], block.alive, is_sparse


def _bands(block: SignalBlock) -> tuple[Positions, Penalties]:
    return block.columns["cells.starts"], block.columns["bands"].reshape(-1, BANDS)


def _best_of_each_logo(hits: NDArray[np.int64]) -> Candidates:
    hits = np.sort(hits)[::-1]
    logos, firsts = np.unique(hits & 2**32 - 1, return_index=True)
    return Candidates(logos, (hits[firsts] >> 32).astype(np.int32))


@njit(cache=True, nogil=True)
def _estimate(products: NDArray[np.int32], penalties: NDArray[np.int32]) -> NDArray[np.int32]:
    """Turn (cells, query vectors) products into estimates in place, and give each cell's highest.

    An unusual part is far from every centroid, its own too, yet is the likeliest to identify a
    mark. So a quarter of each query vector's best product is taken off, beside its penalty.
    """
    cells, vectors = products.shape
    offsets, tops = products[0].copy(), np.empty(cells, np.int32)
    for cell in range(cells):
        for vector in range(vectors):
            offsets[vector] = max(offsets[vector], products[cell, vector])
    for vector in range(vectors):
        offsets[vector] = offsets[vector] // 4 + penalties[vector]
    for cell in range(cells):
        top = np.int32(NO_AFFINITY)
        for vector in range(vectors):
            products[cell, vector] -= offsets[vector]
            top = max(top, products[cell, vector])
        tops[cell] = top
    return tops


@njit(cache=True, nogil=True)
def _cut_off(
    estimates: NDArray[np.int32],
    tops: NDArray[np.int32],
    starts: Positions,
    bands: Penalties,
    budget: float,
) -> int:
    """Find the estimate above which a scan takes about `budget` dot products.

    `estimates` is (cells, query vectors), `tops` its highest for each cell, and `bands` is
    (cells, BANDS). A pair of a query vector and a band is scanned if its estimate, less the band's
    penalty, is above the result. It is `NO_AFFINITY` if the budget covers everything.
    """
    highest, work = tops.max(), np.zeros(_STEPS, np.int64)

    def count(cell: int, estimate: int) -> None:
        """Each band counts as the whole cell, so `work` is BANDS times the true number."""
        for band in range(BANDS):
            step = min((highest - estimate + bands[cell, band]) >> _STEP_BITS, _STEPS - 1)
            work[step] += starts[cell + 1] - starts[cell]

    for cell in range(len(tops)):  # each cell's best query vector alone rules out most cells
        count(cell, tops[cell])
    rough = _least_affordable(work, BANDS * budget, highest)
    work[:] = 0
    for cell in range(len(tops)):
        least = rough + bands[cell, 0]
        if tops[cell] > least:
            for vector in range(estimates.shape[1]):
                if estimates[cell, vector] > least:
                    count(cell, estimates[cell, vector])
    return _least_affordable(work, BANDS * budget, highest)


@njit(cache=True, nogil=True)
def _least_affordable(work: NDArray[np.int64], budget: float, highest: int) -> int:
    """The estimate at which `work`, a histogram by steps down from `highest`, sums to `budget`."""
    total = 0
    for steps in range(1, _STEPS):
        total += work[steps - 1]
        if total >= budget:
            return highest - (steps << _STEP_BITS)
    return NO_AFFINITY


@njit(cache=True, nogil=True)
def _scan(
    rows: Rows,
    owners: NDArray[np.int32],
    alive: Mask,
    is_sparse: bool,
    starts: Positions,
    bands: Penalties,
    estimates: NDArray[np.int32],
    tops: NDArray[np.int32],
    cut_off: int,
    query_vectors: NDArray[np.int16],
    penalties: NDArray[np.int32],
    count: int,
) -> tuple[NDArray[np.int64], int]:
    """Multiply out the pairs of a query vector and a band that are above `cut_off`.

    Returns the best `count` hits among living logos, and the number of dot products taken. A hit
    is a stored vector's affinity in the high 32 bits and its logo in the low, so hits sort by
    affinity. If `is_sparse`, dead logos are skipped before their products are taken.
    """
    best, done = [np.int64(NO_AFFINITY) << 32] * count, 0
    places = np.empty(np.diff(starts).max() + 1, np.uint64)
    chosen = np.empty(len(query_vectors), np.uint64)  # the first `tried` are still above it
    for cell in range(len(tops)):
        first, size = starts[cell], starts[cell + 1] - starts[cell]
        if not size or tops[cell] <= cut_off + bands[cell, 0]:
            continue
        tried, own = len(query_vectors), estimates[cell]
        for number in range(tried):
            chosen[number] = number
        for band in range(BANDS):
            kept, least = 0, cut_off + bands[cell, band]
            for number in range(tried):
                chosen[kept] = chosen[number]
                kept += own[chosen[number]] > least
            tried = kept
            if not tried:
                break
            living = 0
            for place in range(first + size * band // BANDS, first + size * (band + 1) // BANDS):
                places[living] = place
                living += alive[np.uint32(owners[np.uint64(place)])] if is_sparse else 1
            done += living * tried
            for at in range(living):
                row = rows[places[at]]
                vector, top = row["vector"], np.int32(NO_AFFINITY)
                for number in range(tried):
                    asked, product = chosen[number], np.int32(0)
                    for i in range(len(vector)):
                        term = np.int32(vector[i]) * np.int32(query_vectors[asked, i])
                        product = np.int32(product + term)
                    top = max(top, affinity(product, penalties[asked], row["penalty"]))
                hit = np.int64(top) << 32
                if hit > best[0] and alive[owners[places[at]]]:
                    heapq.heapreplace(best, hit | owners[places[at]])
    hits = np.array(best)
    return hits[hits >> 32 > NO_AFFINITY], done
