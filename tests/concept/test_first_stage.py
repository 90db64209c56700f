"""The index of `concept`, on made-up rows, scaled down so that 3,000 logos need a first stage."""

import numpy as np
import pytest

from counterform import CounterformError, Description, Index
from counterform.query import compare, query_of
from counterform.signals.concept import first_stage, signal
from counterform.signals.concept.rows import DIMENSIONS, ROW, VECTOR_LENGTH

KEY, COUNT, CLUSTERS = "concept.1", 3000, 100


def described(number):
    centre = np.random.default_rng(number % CLUSTERS).normal(size=DIMENSIONS)
    vector = centre + np.random.default_rng([1, number]).normal(size=DIMENSIONS)
    row = np.zeros(1, ROW)
    row["vector"] = np.rint(vector * VECTOR_LENGTH / np.linalg.norm(vector))
    return Description({KEY: row.tobytes()})


def changes(numbers):
    return [(f"{n}", described(n), {"third": n % 3, "cluster": n % CLUSTERS}) for n in numbers]


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A snapshot, later blocks that its stage has filed, and some logos removed from each."""
    monkeypatch.setattr(first_stage, "LOGOS_SCORED", 300)
    monkeypatch.setattr(first_stage, "_LOGOS_PER_MATCH", 10)
    monkeypatch.setattr(first_stage, "_LOGOS_PER_CELL", 25)
    index = Index(signals=["concept"])
    index.apply(changes(range(2500)))
    index.save(tmp_path / "first")
    index = Index.open(tmp_path / "first")
    for first in range(2500, COUNT, 100):
        index.apply(changes(range(first, first + 100)))
    index.apply([(f"{n}", None, {}) for n in range(0, COUNT, 7)])
    return index


def listed(index, description, **options):
    return [(match.id, match.score) for match in index.rank(query_of(description), **options)]


@pytest.mark.parametrize("filter", [None, {"third": 1}])
def test_it_scores_a_part_of_the_logos_and_keeps_the_exhaustive_list(index, filter, monkeypatch):
    queries = [described(number) for number in range(COUNT, COUNT + 20)]
    exact = [listed(index, query, limit=5, filter=filter, exhaustive=True) for query in queries]
    scored, score = [], signal.Concept.score

    def counted(self, query, block, logos):
        scored.append(len(logos))
        return score(self, query, block, logos)

    monkeypatch.setattr(signal.Concept, "score", counted)
    found = [listed(index, query, limit=5, filter=filter) for query in queries]
    assert sum(len({*a} & {*b}) for a, b in zip(exact, found, strict=True)) >= 95
    assert sum(scored) < 500 * len(queries)


def test_a_filter_that_passes_nothing_near_the_query_still_fills_the_list(index):
    far = {"cluster": list(range(50, 70))}
    assert len(listed(index, described(COUNT), limit=30, filter=far)) == 30


def test_a_filter_that_passes_few_logos_is_searched_exactly(index):
    options = {"limit": 30, "filter": {"cluster": list(range(8))}}
    query = described(COUNT + 1)
    assert listed(index, query, **options) == listed(index, query, **options, exhaustive=True)


def test_a_second_snapshot_keeps_every_living_logo_in_its_cell(index, tmp_path):
    index.save(tmp_path / "second")
    again = Index.open(tmp_path / "second")
    for number in range(1, COUNT, 91):
        assert listed(again, described(number), limit=1) == [(f"{number}", 1)]
    assert "700" not in dict(listed(again, described(700), limit=3))


def test_a_search_scores_as_a_comparison_of_the_two_alone(index):
    query = described(COUNT + 2)
    for id, score in listed(index, query, limit=10):
        assert compare(query_of(query), described(int(id))).score == score


@pytest.mark.parametrize("data", [b"short", b"\xff" * ROW.itemsize])
def test_damaged_bytes_are_refused(data):
    with pytest.raises(CounterformError) as caught:
        Description({KEY: data}).checked()
    assert caught.value.code == "incompatible_data"
