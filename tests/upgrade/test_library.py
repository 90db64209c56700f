"""A saved `Index` and a description's bytes have no originals behind them, so they must last."""

import pytest

from counterform import Description, Index, describe
from counterform.artwork import Artwork
from counterform.description import describe_artwork, load_picture
from counterform.matching import compare, make_query
from counterform.options import MatchOptions
from counterform.signals import registry
from tests.marks import mark
from tests.upgrade.released import FOLDER, QUERY, SHOWN, as_released

ALL = registry.names()


@pytest.mark.parametrize("method", SHOWN["index_lists"])
def test_a_saved_index_gives_the_lists_that_it_gave(method):
    expected = SHOWN["index_lists"][method]
    matches = Index.open(FOLDER / "index").search(QUERY, method=method)
    assert as_released([m.model_dump(mode="json") for m in matches], expected) == expected


def test_a_saved_index_can_be_changed_and_saved_again(tmp_path):
    index = Index.open(FOLDER / "index")
    index.remove("m1")
    index.add("new", mark(1), {"Status": "LIVE"})
    index.save(tmp_path / "again")
    matches = Index.open(tmp_path / "again").search(QUERY, filter={"Status": "LIVE"})
    assert matches[0].id == "new" and {m.id for m in matches} == {"new", "m3", "m5", "m7"}


def test_a_descriptions_bytes_are_found_by_their_image():
    old, index = Description.from_bytes((FOLDER / "description.bin").read_bytes()), Index(ALL)
    index.add("old", old)
    [match] = index.search(QUERY)
    assert match.id == "old" and match.score > 0.98
    options = MatchOptions()
    assert compare(make_query(load_picture(QUERY, options), options), old).score > 0.98


def test_a_saved_index_takes_todays_descriptions_and_queries():
    index, options = Index.open(FOLDER / "index"), MatchOptions()
    index.add("new", describe(mark(40), signals=ALL))
    [match] = index.rank(make_query(load_picture(mark(40), options), options), limit=1)
    assert match.id == "new" and match.score > 0.98


def test_version_1_of_shape_describes_as_it_did():
    described = describe_artwork(Artwork(QUERY), ["shape.1"])
    assert described == Description.from_bytes((FOLDER / "description.bin").read_bytes())
