import tempfile
import threading
from pathlib import Path

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterform.description import Description
from counterform.errors import CounterformError
from counterform.index import Index, terms
from counterform.options import METHOD_NAMES
from counterform.query import compare
from tests.index import logos


def filled(count):
    index = Index()
    for seed in range(count):
        index.add(f"logo {seed}", logos.description(seed), {"seed": seed})
    return index


def listed(matches):
    return [(match.id, match.score, match.metadata) for match in matches]


def one_by_one(query, contents):
    """The reference: `contents` maps ids to seeds."""
    found = [
        (id, compare(query, logos.description(seed)).score, {"seed": seed})
        for id, seed in contents.items()
    ]
    return sorted(found, key=lambda item: (-item[1], item[0]))


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_search_equals_comparing_each_logo(method):
    index, query = filled(150), logos.query(7, method)
    expected = one_by_one(query, {f"logo {seed}": seed for seed in range(150)})
    matches = index.search(logos.png(7), method=method)
    assert matches[0].id == "logo 7"
    assert listed(matches) == expected[:10]
    assert [match.rank for match in matches] == list(range(1, 11))
    assert matches[1].explanation == (
        compare(query, logos.description(matches[1].metadata["seed"])).explanation
    )
    assert listed(index.rank(query, limit=1000)) == expected
    bar = expected[20][1]
    reaching = [item for item in expected if item[1] >= bar]
    assert listed(index.rank(query, limit=None, min_score=bar)) == reaching


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_snapshot_of_several_blocks_gives_the_same_scores(method, tmp_path):
    index, query = filled(150), logos.query(7, method)
    index.apply([("logo 150", logos.description(150), {"seed": 150})])
    index.remove("logo 3")
    index.save(tmp_path)
    for filter in (None, {"seed": {"gt": 20}}, {"seed": {"gt": 140}}):
        expected = index.rank(query, limit=None, filter=filter)
        assert Index.open(tmp_path).rank(query, limit=None, filter=filter) == expected


@pytest.mark.parametrize("method", ["parts", "border-all"])
def test_ties_are_ordered_by_id(method):
    index = Index()
    for number in reversed(range(300)):
        index.add(f"{number:03}", logos.description(1))
    matches = index.rank(logos.query(1, method), limit=3)
    assert [match.id for match in matches] == ["000", "001", "002"]


def test_a_rare_filter_fills_its_limit():
    matches = filled(150).search(logos.png(7), limit=3, filter={"seed": {"gte": 146}})
    assert len(matches) == 3
    assert all(match.metadata["seed"] >= 146 for match in matches)


# "plumless" and "buckeroo" have the same CRC-32.
IDS = st.sampled_from(["a", "A", "é", "a\0", "商標", "plumless", "buckeroo", *"012345"])
BATCH = st.lists(st.tuples(IDS, st.none() | st.integers(0, 5)), max_size=8)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["apply", "add", "reopen"]), BATCH), max_size=8))
def test_any_history_leaves_what_a_dictionary_would_hold(history):
    index, contents, query = Index(), {}, logos.query(0)
    with tempfile.TemporaryDirectory() as folder:
        for step, (how, batch) in enumerate(history):
            if how == "reopen":
                index.save(Path(folder) / str(step))
                index = Index.open(Path(folder) / str(step))
                assert index.unsaved == 0
            if how != "add":
                index.apply(
                    (id, None if n is None else logos.description(n), {"seed": n})
                    for id, n in batch
                )
            for id, seed in batch:
                if how == "add" and seed is not None:
                    index.add(id, logos.description(seed), {"seed": seed})
                elif how == "add" and id in contents:
                    index.remove(id)
                contents[id] = seed
                contents = {id: seed for id, seed in contents.items() if seed is not None}
            assert all((id in index) == (id in contents) for id, _ in batch)
        expected = one_by_one(query, contents)
        assert len(index) == len(contents)
        assert listed(index.rank(query, limit=None)) == expected
        odd = index.rank(query, limit=None, filter={"seed": [1, 3, 5]})
        assert listed(odd) == [item for item in expected if item[2]["seed"] % 2]


def test_counting_and_ranking_share_one_pass_over_a_filter(monkeypatch):
    index, passes, passing = filled(20), [], terms.passing
    monkeypatch.setattr(terms, "passing", lambda *given: passes.append(1) or passing(*given))
    assert index.count({"seed": {"lt": 5}}) == 5
    assert len(index.rank(logos.query(0), limit=10, filter={"seed": {"lt": 5}})) == 5
    assert len(passes) == 1
    index.remove("logo 0")
    assert (index.count({"seed": {"lt": 5}}), index.count()) == (4, 19)
    assert (index.count({"seed": 1}), index.count({"seed": True})) == (1, 0)
    assert index.fields() == {"seed"}


def test_a_bad_batch_changes_nothing():
    index = filled(3)
    with pytest.raises(CounterformError):
        index.apply([("logo 0", None, {}), ("new", Description({"shape.2": b"damaged"}), {})])
    assert len(index) == 3


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda index: index.add("a/b", logos.png(1)), "invalid_option"),
        (lambda index: index.add("a", logos.png(1), {"set": {1}}), "invalid_option"),
        (lambda index: index.add("logo 0", b"no image"), "unsupported_format"),
        (lambda index: index.remove("absent"), "logo_not_found"),
        (lambda index: index.search(logos.png(1), limt=3), "invalid_option"),
        (lambda index: index.rank(logos.query(1), limit=0), "invalid_option"),
        (lambda index: index.duplicates(filter={"a": {"above": 1}}), "invalid_option"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(call, code):
    index = filled(2)
    with pytest.raises(CounterformError) as refusal:
        call(index)
    assert (refusal.value.code, len(index)) == (code, 2)


def test_changes_stay_out_of_the_snapshot(tmp_path):
    filled(5).save(tmp_path)
    one, other = Index.open(tmp_path), Index.open(tmp_path)
    one.remove("logo 1")
    one.add("new", logos.description(9))
    assert (one.unsaved, other.unsaved) == (2, 0)
    assert "logo 1" in other
    assert "new" not in Index.open(tmp_path)
    with pytest.raises(FileExistsError):
        one.save(tmp_path)


def other_version(folder):
    manifest = orjson.loads((folder / "manifest.json").read_bytes())
    manifest["versions"]["snapshot"] += 1
    (folder / "manifest.json").write_bytes(orjson.dumps(manifest))


@pytest.mark.parametrize(
    "damage",
    [
        other_version,
        lambda folder: (folder / "manifest.json").write_bytes(b"{"),
        lambda folder: (folder / "columns.bin").write_bytes(b"cut short"),
        lambda folder: (folder / "columns.bin").unlink(),
    ],
)
def test_an_unusable_snapshot_is_refused(tmp_path, damage):
    filled(2).save(tmp_path)
    damage(tmp_path)
    with pytest.raises(CounterformError) as refusal:
        Index.open(tmp_path)
    assert refusal.value.code == "incompatible_data"


def test_a_search_sees_a_replaced_logo_exactly_once():
    index, query = filled(20), logos.query(0, "border-all")
    change = [("logo 0", logos.description(0), {})]
    writer = threading.Thread(target=lambda: [index.apply(change) for _ in range(200)])
    writer.start()
    while writer.is_alive():
        assert sorted(m.id for m in index.rank(query, limit=None)) == sorted(
            f"logo {seed}" for seed in range(20)
        )
    assert len(index) == 20
