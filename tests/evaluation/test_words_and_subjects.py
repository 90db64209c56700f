"""Evaluations with marks that have no image: word marks, conflicts, readings and subjects."""

import io
from importlib.resources import files
from pathlib import Path

import pytest
import resvg_py
from PIL import Image, ImageDraw, ImageFont

from counterform.errors import CounterformError
from counterform.evaluation import evaluate
from tests.marks import encoded, mark

NAMES = "id,text\nw1,Spotify\nw2,Kodak\nw3,AC/DC\nw4,Telegram\nw5,telegram\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("names.csv").write_text(NAMES)


def measured(gallery, truth, signals=("words",), **options):
    Path("truth.csv").write_text(truth)
    return evaluate(gallery, "truth.csv", signals=signals, **options)


def write_word(path, word):
    image = Image.new("L", (360, 120), "white")
    ImageDraw.Draw(image).text((20, 20), word, "black", ImageFont.load_default(64))
    Path(path).write_bytes(encoded(image))


def test_words_find_word_marks_that_are_named_by_id_or_by_their_words():
    report = measured(
        "names.csv", "text,expected,track\nSportify,w1,near\nACDC,AC/DC,near\nKodak,w1,wrong\n"
    )
    assert {name: row.recall_at_1 for name, row in report.tracks.items()} == {"near": 1, "wrong": 0}
    assert report.logos == 5


def test_an_image_finds_the_word_mark_that_it_shows():
    write_word("a.png", "KODAK")
    Path("figure.png").write_bytes(mark(1))
    report = measured("names.csv", "query,expected,track\na.png,w2,word\nfigure.png,w2,none\n")
    assert report.tracks["word"].recall_at_1 == 1
    assert report.tracks["none"].recall_at_10 == 0  # though the gallery has fewer than ten


def test_an_earlier_mark_joins_the_gallery_unless_it_is_there():
    report = measured("names.csv", "filed,earlier\nSEVA,CEVA\nCEVAS,Ceva\nTellagram,TELEGRAM\n")
    assert (report.logos, report.overall.queries, report.overall.recall_at_1) == (6, 3, 1)


def test_a_reading_file_lists_what_was_misread():
    write_word("a.png", "KODAK")
    write_word("b.png", "SONY")
    report = measured([], "query,text\na.png,Ko-dak\nb.png,Philips\n")
    assert report.share_read == 1 / 2
    assert [(one.query, one.read) for one in report.misread] == [("b.png", "SONY")]
    assert "'Philips' was read as 'SONY'" in report.table()


def test_subjects_are_queries_of_a_truth_file_or_the_names_of_classes():
    icons = files("fontawesomefree") / "static/fontawesomefree/svgs/solid"
    Path("logos").mkdir()
    for name in ("dove", "crow", "car", "car-side", "anchor"):
        png = resvg_py.svg_to_bytes(svg_string=(icons / f"{name}.svg").read_text(), width=200)
        Image.open(io.BytesIO(bytes(png))).save(f"logos/{name}.png")
    report = measured(
        "logos", "subject,expected\nanchor,anchor\nbird,dove\nbird,crow\n", ["concept"]
    )
    assert (report.overall.queries, report.overall.recall_at_1) == (2, 1)
    classes = "id,class\ndove,bird\ncrow,bird\ncar,car\nanchor,car\ncar-side,\n"
    report = measured("logos", classes, ["concept"], by_subject=True)
    assert {name: row.by_subject for name, row in report.classes.items()} == {"bird": 1, "car": 0.5}


@pytest.mark.parametrize(
    ("gallery", "truth", "options", "cause"),
    [
        ("names.csv", "text,expected\nA,w1", {"signals": ["shape"]}, "need words"),
        ("names.csv", "subject,expected\nlion,w1", {"signals": ["words"]}, "need concept"),
        ("names.csv", "text,expected\nA,TELEGRAM", {}, r"any of \['w4', 'w5'\]"),
        ("names.csv", "text,expected\n,w1", {}, "Line 2 .* nothing under query, text or subject"),
        ("names.csv", "text,expected\nA,w1", {"by_subject": True}, "id and class"),
        ("truth.csv", "query,expected\na,b", {}, "neither a folder nor a CSV of word marks"),
        ([], "filed,earlier\nSEVA,CEVA", {}, "gallery"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_its_cause(gallery, truth, options, cause):
    with pytest.raises(CounterformError, match=cause):
        measured(gallery, truth, **options)
