"""The CSV column `text`, and rows that need no file."""

import pytest

from counterform.errors import CounterformError
from tests.files.packing import KINDS, outcomes, pack, plan_of

NO_FILES = pack({}, "tar")


def marks(archive, sheet=None):
    items = list(plan_of(archive, sheet).items())
    assert [item.error for item in items if item.error] == []
    return [(item.id, item.data, item.text, item.changes) for item in items]


def refusal(archive, sheet=None):
    with pytest.raises(CounterformError) as caught:
        plan_of(archive, sheet)
    return caught.value


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_may_hold_only_its_csv(kind):
    archive = pack({"metadata.csv": b"id,Text,owner\nw1,Acme,A\nw2,Bolt,"}, kind)
    assert marks(archive) == [
        ("w1", b"", "Acme", {"owner": "A"}),
        ("w2", b"", "Bolt", {"owner": None}),
    ]


def test_a_word_mark_without_an_id_has_one_from_its_words():
    items = list(plan_of(NO_FILES, 'text,id\nAC/DC,\n"Two\nlines",\nC:\\>,\nAcme,7').items())
    assert [(item.id, item.text, item.id_is_explicit) for item in items] == [
        ("AC:DC", "AC/DC", False),
        ("Two lines", "Two\nlines", False),
        ("C:\\>", "C:\\>", False),
        ("7", "Acme", True),
    ]


def test_the_words_stay_text():
    words = ["1.1.1.1", "9; 42", "31/01/2020", "01/02/2020", "007", "[1]", "n/a", "Logo", "Text"]
    sheet = "id,text\n" + "".join(f"w{n},{text}\n" for n, text in enumerate(words))
    assert [text for _, _, text, _ in marks(NO_FILES, sheet)] == words


def test_text_tells_an_empty_cell_from_no_column_and_no_row():
    archive = pack({"a.png": b"A", "b.png": b"B", "c.png": b"C"})
    assert marks(archive, "file,id,text\na.png,,Acme\nb.png,,\n,,Bolt\n,stored,") == [
        ("a.png", b"A", "Acme", {}),
        ("b.png", b"B", "", {}),
        ("c.png", b"C", None, {}),
        ("Bolt", b"", "Bolt", {}),
        ("stored", b"", "", {}),
    ]
    assert marks(archive, "file,text (text)\na.png,x")[0] == ("a.png", b"A", None, {"text": "x"})


def test_a_row_that_needs_a_file_still_fails_without_it():
    sheet = "file,text,page,owner\ngone.png,Acme,,\n,Bolt,2,\n,,,Someone\n,Cog,,"
    assert outcomes(NO_FILES, sheet) == [
        ("Cog", b""),
        ("gone.png", "missing_file"),
        ("Bolt", "missing_file"),
        ("", "missing_file"),
    ]


def test_repeats_are_dropped_but_different_marks_of_one_id_fail():
    sheet = "text,id,owner\nAcme,,A\nAcme,,A\nBolt,,A\nBolt,,B\nCog,1,\nDash,1,"
    twice = [("Bolt", "duplicate_id")] * 2 + [("1", "duplicate_id")] * 2
    assert outcomes(NO_FILES, sheet) == [("Acme", b""), *twice]


def test_words_past_the_limit_fail_alone():
    sheet = f"id,text\na,{'x' * 1000}\nb,{'x' * 1001}"
    assert outcomes(NO_FILES, sheet) == [("a", b""), ("b", "invalid_option")]


def test_without_a_file_column_a_row_describes_the_file_that_has_its_id():
    archive = pack({"eu/a.png": b"A", "bolt.png": b"B"})
    assert marks(archive, "id,text\neu:a.png,Acme\nbolt,Bolt") == [
        ("eu:a.png", b"A", "Acme", {}),
        ("bolt.png", b"B", None, {}),
        ("bolt", b"", "Bolt", {}),
    ]


def test_a_file_is_held_back_if_its_row_may_have_lost_its_file_cell():
    archive = pack({"17.png": b"A", "other.png": b"B"})
    expected = [("17.png", "missing_file"), ("other.png", b"B"), ("17", b"")]
    assert outcomes(archive, "file,id,text\n,17,Acme") == expected


def test_a_column_of_files_under_an_unknown_name_is_not_taken_for_metadata():
    error = refusal(pack({"a.png": b"A"}), "picture,text\nimages/A.png,Acme")
    assert error.code == "invalid_csv" and "'picture'" in error.detail


@pytest.mark.parametrize("sheet", ["file,id\na.png,1", "id,text", "file,text\na.png,Acme"])
def test_a_csv_alone_that_lists_no_word_mark_is_refused(sheet):
    error = refusal(NO_FILES, sheet)
    assert error.code == "invalid_archive" and "column named text" in error.detail


def test_a_csv_needs_one_of_the_two_columns():
    assert "named file or text" in refusal(NO_FILES, "id,name\n1,Acme").detail
