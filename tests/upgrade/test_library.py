"""A saved `Index` and a description's bytes have no originals behind them, so they must last."""

import pytest

from counterform import Description, Index, describe
from tests.marks import mark
from tests.upgrade.released import FOLDER, QUERY, SHOWN, as_released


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
    index = Index()
    index.add("old", Description.from_bytes((FOLDER / "description.bin").read_bytes()))
    assert [(match.id, match.score) for match in index.search(QUERY)] == [("old", 1)]


def test_describing_an_image_changes_only_with_its_version():
    """If this fails, stored descriptions no longer equal new ones: give the change a version."""
    assert describe(QUERY) == Description.from_bytes((FOLDER / "description.bin").read_bytes())
