"""`concept` from files to sentences, with the real model, on marks made of Font Awesome's icons."""

import io
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import fontawesomefree
import pytest
import resvg_py
from PIL import Image, ImageDraw, ImageFont, ImageOps

from counterform import Index, describe
from counterform.artwork import Artwork
from counterform.options import SAME_MARK, WORTH_A_LOOK, MatchOptions
from counterform.query import compare, make_query, query_of
from counterform.signals.concept.rows import ROW
from tests.marks import encoded

ICONS = Path(fontawesomefree.__file__).parent / "static/fontawesomefree/svgs"
STORED = ("horse", "anchor", "guitar", "fish", "umbrella", "bicycle")
WITHOUT_THE_MODEL = """
from counterform import CounterformError, Index
from counterform.index.warmup import warm_up

warm_up(["concept.1"], describing=False)
try:
    Index.open("index").search("horse.png")
except CounterformError as error:
    print(error.code)
"""


def mark(icon, ink="black", plate=None, word=""):
    """An icon, which may be on a plate and above a word."""
    drawn = resvg_py.svg_to_bytes(svg_path=str(ICONS / f"solid/{icon}.svg"), width=300)
    shape = ImageOps.contain(Image.open(io.BytesIO(bytes(drawn))), (170, 170))
    image = Image.new("RGB", (360, 360), "white")
    pen = ImageDraw.Draw(image)
    if plate:
        pen.rounded_rectangle((10, 10, 350, 350), 50, plate)
    image.paste(ink, (180 - shape.width // 2, 60), shape)
    pen.text((180, 285), word, ink, ImageFont.load_default(44), anchor="mm")
    return encoded(image)


def lettering(text):
    image = Image.new("RGB", (600, 200), "white")
    font = ImageFont.load_default(120)
    ImageDraw.Draw(image).text((300, 100), text, "black", font, "mm")
    return encoded(image)


@cache
def described(data):
    return describe(data, signals=["concept"])


def compared(query, logo):
    return compare(query_of(described(query)), described(logo))


@pytest.fixture(scope="module")
def index():
    index = Index(signals=["concept"])
    for icon in STORED:
        index.add(icon, described(mark(icon)))
    return index


def test_the_same_file_scores_1_from_a_row_of_the_stated_size():
    same = compared(mark("horse"), mark("horse"))
    assert (same.score, same.explanation.summary) == (1, "The two figures look nearly the same.")
    assert len(described(mark("horse")).signals["concept.1"]) == ROW.itemsize == 267


def test_a_figure_is_found_whatever_its_colours_plate_and_words(index):
    first, second, *_ = index.search(mark("anchor", "gold", "navy", "HARBOUR"))
    assert first.id == "anchor" and first.score > 0.7 and second.score < 0.3
    x, y, width, height = first.explanation.query_region
    assert x > 80 and y > 50 and x + width < 280 and y + height < 240


def test_a_shared_plate_and_word_count_for_nothing():
    found = compared(*(mark(icon, "white", "maroon", "NORTH") for icon in ("fish", "guitar")))
    assert found.score < 0.3
    assert found.explanation.summary == "The two figures are not much alike."


def test_another_drawing_of_a_subject_is_named_and_is_not_the_same_mark():
    found = compared(mark("horse-head"), mark("horse"))
    assert WORTH_A_LOOK <= found.score < SAME_MARK
    assert found.explanation.summary == "Both show a horse."


@pytest.mark.parametrize(
    "pair",
    [(lettering("HORSE"), mark("horse")), (lettering("Malora"), lettering("Tuvenk"))],
    ids=["a word and what it names", "two words in one typeface"],
)
def test_lettering_shows_nothing(pair):
    found = compared(*pair)
    assert found.score < WORTH_A_LOOK and "show" not in found.explanation.summary


@pytest.mark.parametrize(
    ("subject", "expected", "summary"),
    [
        ("Horse", "horse", "The logo shows a horse."),
        ("stringed musical instrument", "guitar", "The logo fits the description."),
    ],
)
def test_a_description_finds_its_subject(index, subject, expected, summary):
    query = make_query(Artwork(b"", subject=subject), MatchOptions(), index.keys)
    first, second = index.rank(query, limit=2)
    assert (first.id, first.explanation.summary) == (expected, summary)
    assert second.score < WORTH_A_LOOK <= first.score < SAME_MARK


def test_a_description_of_something_else_is_not_said_to_fit(index):
    query = make_query(Artwork(b"", subject="castle"), MatchOptions(), index.keys)
    [first] = index.rank(query, limit=1)
    assert first.explanation.summary == "The logo does not clearly fit the description."


def test_without_the_model_logos_are_ranked_but_none_is_described(index, tmp_path):
    index.save(tmp_path / "index")
    (tmp_path / "horse.png").write_bytes(mark("horse"))
    settings = {"COUNTERFORM_MODELS": "none", "HF_HOME": "none", "HF_HUB_OFFLINE": "1"}
    environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | settings
    command = [sys.executable, "-c", WITHOUT_THE_MODEL]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment) == b"model_missing\n"
