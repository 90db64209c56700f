import base64
import io
import re

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial.distance import cdist

from counterform.artwork import Artwork
from counterform.description import Description, describe, tabulate
from counterform.errors import CounterformError
from counterform.options import FEATURE_NAMES, METHOD_NAMES, PAPER_METHODS, MatchOptions
from counterform.query import Query, compare, make_query, segment
from counterform.signals.shape.paper.features import COMPONENT
from counterform.signals.shape.paper.query import WEIGHTS
from tests.index import logos


def draw(*shapes):
    image = Image.new("L", (300, 200), 255)
    pen = ImageDraw.Draw(image)
    pen.rectangle([20, 20, 99, 179], fill=0)
    pen.ellipse([200, 100, 279, 179], fill=0)
    if "triangle" in shapes:
        pen.polygon([(120, 30), (270, 30), (120, 60)], fill=0)
    return logos.encode(image)


def comparison(query_image, logo_image, **options):
    query = make_query(Artwork(query_image), MatchOptions(**options))
    return compare(query, describe(logo_image))


def random_description(random):
    bordered, corners = random.choice([2, 2, 2, 3, 7, 48]), random.choice([0, 0, 4, 12])
    rows = np.zeros(bordered + corners, COMPONENT)
    rows["features"], rows["bordered_count"] = random.integers(256, size=(len(rows), 7)), bordered
    shape = logos.rows_of(logos.description(0))._replace(components=rows)
    return Description({"shape.2": shape.to_bytes()})


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_the_scan_agrees_with_a_plain_reference(method):
    def compared(description):
        rows = logos.rows_of(description).components
        chosen = {
            "border-all": rows[: rows["bordered_count"][0]],
            "border-one": rows[:1],
            "no-border": rows[1:],
        }
        return chosen[method]["features"] / 255

    random = np.random.default_rng(1)
    descriptions = [random_description(random) for _ in range(1400)]
    query, weights = logos.query(3, method), [WEIGHTS[name] for name in FEATURE_NAMES]
    positions = np.sort(random.permutation(1400)[:1300])  # enough to fill a tile
    expected = [
        cdist(compared(query), compared(descriptions[at]), w=weights).min(axis=1).mean()
        for at in positions
    ]
    (found,) = query.score(tabulate(descriptions, query.keys), positions)
    assert 1 / found - 1 == pytest.approx(expected, rel=1e-5)
    alone = [compare(query, descriptions[at]) for at in positions[:20]]
    assert [one.distance for one in alone] == pytest.approx(expected[:20], rel=1e-5)
    assert [one.score for one in alone] == found[:20].tolist()


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_a_logo_is_at_distance_zero_from_itself(method):
    for seed in range(5):
        found = compare(logos.query(seed, method), logos.description(seed))
        assert (found.distance, found.score) == (0, 1)


def test_border_all_is_not_symmetric():
    forward = comparison(draw(), draw("triangle"), method="border-all")
    backward = comparison(draw("triangle"), draw(), method="border-all")
    assert [pair.distance for pair in forward.explanation.components][1:] == [0, 0]
    assert backward.distance > 2 * forward.distance > 0


def test_border_one_takes_the_background_or_the_picked_component():
    default = comparison(draw(), draw("triangle"), method="border-one")
    assert [(pair.query, pair.logo) for pair in default.explanation.components] == [(1, 1)]
    assert default.distance > 0
    disc = comparison(draw(), draw("triangle"), method="border-one", component=3)
    assert disc.distance == 0
    assert disc.explanation.query_region == pytest.approx((200, 100, 80, 80), abs=2)
    assert disc.explanation.logo_region == disc.explanation.query_region


def test_weights_override_the_shipped_ones():
    def distance(weights):
        return comparison(draw(), draw("triangle"), method="border-all", weights=weights).distance

    fourfold = {name: 4 * weight for name, weight in WEIGHTS.items()}
    assert distance(fourfold) == pytest.approx(2 * distance(None))
    assert 0 < distance({"hole_area": 0}) < distance(None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"component": 4}, "components 1 to 3"), ({"weights": [0] * 7}, "at least one")],
)
def test_impossible_options_are_refused(options, cause):
    with pytest.raises(CounterformError, match=cause) as refusal:
        comparison(draw(), draw(), method="border-one", **options)
    assert refusal.value.code == "invalid_option"


def test_a_segmentation_is_in_the_images_own_pixels():
    found = segment(Artwork(draw()))
    assert [(part.number, part.negative) for part in found.components] == [
        (1, True),
        (2, False),
        (3, False),
    ]
    assert sum(part.area_share for part in found.components) == pytest.approx(1)
    bar = found.components[1]
    assert bar.region == pytest.approx((20, 20, 80, 160), abs=2)
    points = np.array(re.findall(r"[\d.]+", bar.outline), float).reshape(-1, 2)
    assert [*points.min(axis=0), *points.max(axis=0)] == pytest.approx([20, 20, 100, 180], abs=2)
    picture = base64.b64decode(found.picture.removeprefix("data:image/png;base64,"))
    assert Image.open(io.BytesIO(picture)).format == "PNG"


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_queries_and_descriptions_survive_as_bytes(method):
    query, logo = logos.query(1, method), logos.description(2)
    again = compare(Query.from_bytes(query.to_bytes()), Description.from_bytes(logo.to_bytes()))
    assert again == compare(query, logo)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: b"\xff\xff" + data[2:]]
)
def test_other_bytes_are_refused(damage):
    for stored in (logos.description(1), logos.query(1)):
        with pytest.raises(CounterformError) as refusal:
            type(stored).from_bytes(damage(stored.to_bytes()))
        assert refusal.value.code == "incompatible_data"
