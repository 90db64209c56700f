import pytest

from counterform import Index
from tests.marks import mark


@pytest.fixture(scope="module")
def index():
    index = Index()
    for number in range(90):  # more filings of one mark than the first ranking holds
        index.add(f"acme-{number:02d}", mark(1), {"Brand": "ACME" if number % 2 else "acme"})
    for seed in range(2, 8):
        index.add(f"other-{seed}", mark(seed), {"brand": f"b{seed // 2}"} if seed < 6 else {})
    return index


def test_logos_that_share_a_value_take_the_place_of_their_best(index):
    plain = index.search(mark(1), limit=1000)
    grouped = index.search(mark(1), limit=10, group_by="brand")
    assert [match.rank for match in grouped] == [1, 2, 3, 4, 5]
    assert [grouped[0].id, *grouped[0].others] == [match.id for match in plain[:90]]
    assert {frozenset([match.id, *match.others]) for match in grouped[1:]} == {
        frozenset(f"other-{seed}" for seed in seeds) for seeds in ([2, 3], [4, 5], [6], [7])
    }
    order = [match.id for match in plain]
    assert [match.id for match in grouped] == sorted((m.id for m in grouped), key=order.index)


def test_the_limit_counts_groups(index):
    assert len(index.search(mark(1), limit=3, group_by="brand")) == 3
    assert len(index.search(mark(1), min_score=0.99, group_by="brand")) == 1
