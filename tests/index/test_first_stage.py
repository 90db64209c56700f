"""The first stage, scaled down so that a few hundred logos need it."""

import numpy as np
import pytest

from counterform.index import Index
from counterform.signals.shape import cell_scan, first_stage
from tests.index import logos

COUNT = 400


@pytest.fixture(autouse=True)
def small_scale(monkeypatch):
    monkeypatch.setattr(first_stage, "EXACT_UP_TO", 20)
    monkeypatch.setattr(first_stage, "_LOGOS_PER_CELL", 4)
    monkeypatch.setattr(first_stage, "_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(cell_scan, "FEWEST_PRODUCTS", 6000)
    monkeypatch.setattr(cell_scan, "_PRODUCTS_PER_MATCH", 100)
    monkeypatch.setattr(cell_scan, "VECTORS_KEPT", 150)


def changes(seeds):
    return [(f"{n}", logos.description(n), {"tenth": n % 10}) for n in seeds]


@pytest.fixture
def index(tmp_path):
    """A snapshot, and later blocks that its stage has filed."""
    index = Index()
    index.apply(changes(range(300)))
    index.save(tmp_path / "first")
    index = Index.open(tmp_path / "first")
    for first in range(300, COUNT, 20):
        index.apply(changes(range(first, first + 20)))
    return index


def listed(index, seed, **options):
    return [(match.id, match.score) for match in index.rank(logos.query(seed), **options)]


@pytest.mark.parametrize("filter", [None, {"tenth": [0, 1, 2, 3]}])
def test_it_keeps_most_of_the_exhaustive_list_with_exact_scores(index, filter):
    kept = 0
    for seed in range(COUNT, COUNT + 20):
        exact = listed(index, seed, limit=5, filter=filter, exhaustive=True)
        kept += len({*listed(index, seed, limit=5, filter=filter)} & {*exact})
    assert kept >= 90


def test_cells_lie_in_order_of_penalty_and_each_band_knows_its_lowest(index):
    for block in (block.signals["shape.2"] for block in index._state.blocks()):
        cells = np.split(block.columns["parts"]["penalty"], block.columns["cells.starts"][1:-1])
        for penalties, bands in zip(cells, block.columns["bands"].reshape(-1, 8), strict=True):
            ordered = sorted(penalties.tolist())
            assert penalties.tolist() == ordered
            if ordered:
                assert bands.tolist() == [ordered[len(ordered) * band // 8] for band in range(8)]


def test_it_looks_at_only_some_logos(index, monkeypatch):
    monkeypatch.setattr(cell_scan, "FEWEST_PRODUCTS", 1)
    assert any(
        listed(index, seed, limit=5) != listed(index, seed, limit=5, exhaustive=True)
        for seed in range(COUNT, COUNT + 20)
    )


@pytest.mark.parametrize(("filter", "limit"), [({"tenth": 3}, 40), (None, COUNT)])
def test_a_rare_filter_and_a_long_list_are_filled(index, filter, limit):
    assert len(listed(index, 0, limit=limit, filter=filter)) == limit


def test_a_filter_that_passes_only_unlike_logos_is_filled(monkeypatch, tmp_path):
    monkeypatch.setattr(cell_scan, "_PRODUCTS_PER_MATCH", 1)
    monkeypatch.setattr(cell_scan, "FEWEST_PRODUCTS", 50)
    index = Index()
    index.apply((f"{n}", logos.description(n % 2), {"odd": n % 2}) for n in range(200))
    index.save(tmp_path)
    matches = Index.open(tmp_path).rank(logos.query(0), limit=10, filter={"odd": 1})
    assert [match.metadata for match in matches] == [{"odd": 1}] * 10


def test_changes_show_at_once_and_survive_a_snapshot(index, tmp_path):
    index.apply([("5", None, {}), ("305", None, {}), ("7", logos.description(401), {})])
    beats = []
    index.save(tmp_path / "second", lambda: beats.append(1))
    assert beats
    for one in (index, Index.open(tmp_path / "second")):
        assert len(one) == COUNT - 2
        assert listed(one, 401, limit=1) == [("7", 1)]
        for seed in [*range(20), *range(295, 315)]:
            found = dict(listed(one, seed, limit=3))
            assert (found.get(f"{seed}") == 1) == (seed not in (5, 7, 305))


def test_it_is_trained_again_as_logos_are_added_and_changes_no_score():
    index, plain = Index(), Index()
    plain.apply(changes(range(200)))  # which trains nothing
    for seed in range(200):
        index.add(f"{seed}", logos.description(seed), {"tenth": seed % 10})
        if seed % 25 == 0:
            assert listed(index, seed, limit=1) == [(f"{seed}", 1)]
    for method in ("parts", "border-all"):
        query = logos.query(3, method)
        assert index.rank(query, limit=None) == plain.rank(query, limit=None)
