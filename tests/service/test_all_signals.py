"""A collection with the default signals, and their real models."""

import io

import pytest
from PIL import Image

from counterform import Index
from counterform.signals import registry
from tests.marks import encoded, lettered, mark
from tests.stack import collection_path, logo_path

NAME = "all-signals"
RED = encoded(Image.new("RGB", (90, 60), "#e41e20"))
IMAGES = {"drawing": mark(1), "other": mark(2), "kodak": lettered("KODAK"), "red": RED}


@pytest.fixture(scope="module")
def api(stack):
    stack.api.run("PUT", collection_path(NAME), json={"signals": registry.names()})
    for id, image in IMAGES.items():
        stack.api.add(NAME, id, image)
    stack.api.add(NAME, "word", None, text="KODAK")
    yield stack.api
    stack.api.run("DELETE", collection_path(NAME))


def test_the_service_gives_the_librarys_lists(api):
    index = Index(registry.names())
    for id, image in IMAGES.items():
        index.add(id, image)
    index.add("word", text="KODAK")
    for image, options in (
        (mark(1, 200), {}),
        (lettered("KODAK"), {}),
        (None, {"subject": "a star"}),
    ):
        expected = [match.model_dump(mode="json") for match in index.search(image, **options)]
        assert expected and api.search(NAME, image, **options) == expected


def test_a_copy_of_the_picture_ranks_above_the_same_words(api):
    first, second, *_ = api.search(NAME, lettered("KODAK"))
    assert (first["id"], second["id"]) == ("kodak", "word") and first["score"] > second[
        "score"
    ] >= 0.8
    assert list(first["scores"]) == ["shape", "words", "concept", "colour"]


def test_a_mark_of_one_colour_is_stored_shown_and_found(api):
    record = api.get(logo_path(NAME, "red"))
    assert (record["width"], record["height"], record["ground"]) == (90, 60, "#e41e20")
    thumbnail = api.request("GET", logo_path(NAME, "red") + "/thumbnail").data
    assert Image.open(io.BytesIO(thumbnail)).convert("RGB").getpixel((0, 0)) == (228, 30, 32)
    best = api.search(NAME, encoded(Image.new("RGB", (40, 40), "#e01c24")))[0]
    assert best["id"] == "red" and "red" in best["explanation"]["summary"]


def test_an_empty_page_is_still_refused(api):
    blank = encoded(Image.new("RGB", (90, 60), "white"))
    assert api.refused("PUT", logo_path(NAME, "blank"), blank)["code"] == "blank_image"
