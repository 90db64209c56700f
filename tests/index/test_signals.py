"""The signal interface, through a second signal that only its module and one line make known."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from counterform import CounterformError, Description, Index, describe
from counterform.artwork import Artwork
from counterform.description import load_picture
from counterform.index.warmup import warm_up
from counterform.index.watches import WatchSet
from counterform.options import METHOD_NAMES, MatchOptions
from counterform.query import Query, compare, make_query, query_of
from counterform.signals import registry
from counterform.signals.shape import first_stage
from counterform.signals.shape.version_2 import SIGNAL as SHAPE
from tests.index import logos, toy_signal
from tests.index.logos import coloured

BOTH = ("shape.2", "toy.1")
COLOURS = ("red", "blue", "black")


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setitem(registry.SIGNALS, toy_signal.KEY, toy_signal.__name__)
    monkeypatch.setenv("COUNTERFORM_SIGNALS", "shape,toy")


@pytest.fixture
def index():
    index = Index()
    index.add("same drawing", coloured(1, "blue"))
    index.add("same colour", coloured(2, "red"))
    index.add("grey", coloured(3, "black"))
    return index


def query(seed, colour, keys=BOTH, **options):
    return make_query(Artwork(coloured(seed, colour)), MatchOptions(**options), keys)


def mixed(count):
    """Descriptions with both signals, with each alone, and with neither."""
    wanted = [None, ["shape"], ["toy"], None]
    return [describe(coloured(n, COLOURS[n % 3]), signals=wanted[n % 4]) for n in range(count)]


def one_by_one(query, descriptions):
    compared = {id: compare(query, description) for id, description in descriptions.items()}
    shared = {id: c for id, c in compared.items() if set(c.scores.values()) != {None}}
    return sorted(shared.items(), key=lambda item: (-item[1].score, item[0]))


def assert_same(matches, expected):
    fields = {"score", "scores", "explanation"}
    assert [(match.id, match.model_dump(include=fields)) for match in matches] == [
        (id, comparison.model_dump(include=fields)) for id, comparison in expected
    ]


def test_each_signal_finds_its_own_and_the_strongest_gives_the_reason(index):
    drawing, colour, grey = index.search(coloured(1, "red"))
    assert (drawing.id, drawing.scores) == ("same drawing", {"shape": drawing.score, "toy": 0})
    assert drawing.explanation.summary == "The whole query resembles the whole logo."
    assert (colour.id, colour.score) == ("same colour", pytest.approx(0.9))
    assert colour.scores["shape"] < 0.8 and colour.scores["toy"] == colour.score
    assert colour.explanation.summary == "They share 1 of their colours."
    assert grey.scores == {"shape": grey.score, "toy": None}


@pytest.mark.parametrize("signals", [["toy"], "toy", " toy,toy"])
def test_a_logo_with_none_of_the_querys_signals_is_no_match(index, signals):
    matches = index.search(coloured(1, "red"), signals=signals)
    assert [(m.id, list(m.scores)) for m in matches] == [
        ("same colour", ["toy"]),
        ("same drawing", ["toy"]),
    ]
    assert index.search(coloured(1, "black"), signals=signals) == []


def test_combined_with_shape_alone_is_parts(index):
    by_parts = index.search(coloured(1, "red"), method="parts")
    assert index.search(coloured(1, "red"), signals=["shape"]) == by_parts
    assert [list(match.scores) for match in by_parts] == [["shape"]] * 3


@pytest.mark.parametrize(
    ("signals", "options", "cause"),
    [
        (["shape"], {"signals": ["toy"]}, "needs the signal 'toy'"),
        (["toy"], {"method": "border-all"}, "border-all needs the signal 'shape'"),
        (None, {"signals": "shape,smell"}, "no signal 'smell'"),
        (None, {"signals": []}, "signals"),
        (None, {"signals": ["shape"], "method": "parts"}, "applies to combined"),
        (None, {"component": 2}, "not to combined"),
        (["smell"], {}, "no signal 'smell'"),
    ],
)
def test_a_signal_that_is_not_there_is_named(signals, options, cause):
    with pytest.raises(CounterformError, match=cause) as refusal:
        Index(signals).search(coloured(1, "red"), **options)
    assert refusal.value.code == "invalid_option"


def test_a_query_computes_only_what_its_method_reads(monkeypatch):
    assert query(1, "red", method="parts").keys == ("shape.2",)
    assert len(logos.rows_of(query(1, "red", method="border-all")).parts) == 0
    monkeypatch.setattr(SHAPE, "describe", None)
    assert list(query(1, "red", signals=["toy"]).signals) == ["toy.1"]


def test_an_index_keeps_only_its_own_signals_and_ranks_by_those():
    index = Index(["shape"])
    index.add("red", describe(coloured(2, "red")))
    (match,) = index.rank(query(1, "red"), limit=5)
    assert (index.keys, match.scores) == (("shape.2",), {"shape": match.score, "toy": None})


def test_a_later_version_stands_beside_the_earlier(monkeypatch, index, tmp_path):
    index.save(tmp_path)
    monkeypatch.setitem(registry.SIGNALS, "toy.2", toy_signal.__name__)
    assert (Index().keys, Index.open(tmp_path).keys) == (("shape.2", "toy.2"), BOTH)
    assert Index.open(tmp_path).search(coloured(9, "red"))[0].id == "same colour"
    monkeypatch.delitem(registry.SIGNALS, "toy.1")
    with pytest.raises(CounterformError, match=r"no signal 'toy\.1'"):
        Index.open(tmp_path)


@pytest.mark.parametrize("exact_up_to", [20_000, 16], ids=["exact", "with a first stage"])
def test_logos_that_lack_signals_survive_merges_filters_and_snapshots(
    exact_up_to, monkeypatch, tmp_path
):
    monkeypatch.setattr(first_stage, "EXACT_UP_TO", exact_up_to)
    index, held = Index(), {f"{n:02}": one for n, one in enumerate(mixed(48))}
    assert {len(one.signals) for one in held.values()} == {0, 1, 2}
    for step, (id, description) in enumerate(held.items()):
        index.apply([(id, description, {"odd": step % 2})])
        if step == 36:
            index.save(tmp_path / "first")
            index = Index.open(tmp_path / "first")
    for id in ("00", "01", "06", "40"):
        index.remove(id)
        del held[id]
    index.save(tmp_path / "second")
    for one in (index, Index.open(tmp_path / "second")):
        assert (len(one), one.count({"odd": 0})) == (44, 21)
        for method in METHOD_NAMES:
            asked = query(4, "red", method=method)
            expected = one_by_one(asked, held)
            assert_same(one.rank(asked, limit=None), expected)
            assert_same(one.rank(asked, limit=3), expected[:3])
            even = [item for item in expected if int(item[0]) % 2 == 0]
            assert_same(one.rank(asked, limit=12, filter={"odd": 0}), even[:12])


def test_watches_alert_on_any_signal_as_searches_would():
    descriptions = mixed(24)
    watches = {f"{n:02}": (query_of(one), 0.5) for n, one in enumerate(descriptions[:12])}
    expected = [
        (name, position, score)
        for position, description in enumerate(descriptions)
        for name, (watch, least) in watches.items()
        if (score := compare(watch, description).score) >= least
    ]
    assert len(expected) > 24
    assert WatchSet(watches).check(descriptions) == expected


def test_a_description_makes_the_query_that_its_image_does(index):
    expected = index.search(coloured(1, "red"))
    assert index.rank(query_of(describe(coloured(1, "red"))), limit=10) == expected
    assert index.rank(Query.from_bytes(query(1, "red").to_bytes()), limit=10) == expected


def test_duplicates_pass_over_logos_that_lack_the_tested_signal():
    index = Index()
    for number, description in enumerate(mixed(12)):
        index.add(f"{number}", description)
    index.add("copy", coloured(7, "red"))
    assert index.duplicates() == [["7", "copy"]]


def test_a_description_has_an_item_of_any_length_for_each_signal_that_it_has():
    red, blue = (Image.open(io.BytesIO(coloured(1, name))) for name in ("red", "blue"))
    both = logos.encode(Image.fromarray(np.hstack([red, ImageOps.mirror(blue)])))
    made = [describe(image) for image in (coloured(1, "black"), coloured(1, "red"), both)]
    assert [len(one.signals.get("toy.1", b"")) for one in made] == [0, 19, 22]
    assert list(made[0].signals) == ["shape.2"]
    for one in (*made, Description({}), Description({"toy.1": b"\n{" * 50_000})):
        assert Description.from_bytes(one.to_bytes()) == one
        assert hash(Description.from_bytes(one.to_bytes())) == hash(one)
    assert made[1].region == load_picture(coloured(1, "red"), MatchOptions()).picture().region


def test_warming_up_runs_every_registered_signal(monkeypatch):
    explained, explain = [], toy_signal.SIGNAL.explain
    monkeypatch.setattr(
        toy_signal.SIGNAL, "explain", lambda *given: explained.append(1) or explain(*given)
    )
    warm_up()
    assert explained
