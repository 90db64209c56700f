import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import measure as reference

from counterform.artwork import Artwork
from counterform.description import describe
from counterform.imaging.components import (
    MAX_COMPONENTS,
    MAX_CORNERS,
    Components,
    find_components,
    tally,
)
from counterform.options import FEATURE_NAMES
from counterform.query import segment
from counterform.signals.shape.paper.features import measure
from tests.index.logos import encode, rows_of

ROWS, COLUMNS = np.mgrid[:256, :256] - 127.5
DISC = np.hypot(ROWS, COLUMNS) < 128
RING = DISC & (np.hypot(ROWS, COLUMNS) >= 64)
SQUARE = np.ones((256, 256), bool)
# Four teeth and three slots, the slots 32 wide and 192 deep.
COMB = SQUARE.copy()
for left in (32, 112, 192):
    COMB[:192, left : left + 32] = False


def features_of(figure):
    rows = measure(find_components(figure).tallies)
    return [dict(zip(FEATURE_NAMES, row, strict=True)) for row in rows]


def expect(features, tolerance=0.01, **values):
    assert {name: features[name] for name in values} == pytest.approx(values, rel=tolerance)


def test_disc():
    _, disc = features_of(DISC)
    expect(disc, invariant_moment=1 / (2 * np.pi), circularity=1, rectangularity=np.pi / 4)
    expect(disc, eccentricity=0, horizontal_gaps=0, vertical_gaps=0, hole_area=0)


def test_ring():
    _, ring, hole = features_of(RING)
    total = np.pi * 128**2
    expect(ring, invariant_moment=(5 / 3) / (2 * np.pi), circularity=1 / 3, hole_area=1 / 4)
    expect(ring, horizontal_gaps=128 / total, vertical_gaps=128 / total)
    expect(hole, invariant_moment=1 / (2 * np.pi), circularity=1, hole_area=0)


def test_square_and_its_border():
    border, square = features_of(SQUARE)
    expect(square, invariant_moment=1 / 6, rectangularity=1, eccentricity=0, hole_area=0)
    # Crofton's perimeter is up to 5% short along the axes, and exact on average.
    expect(square, 0.12, circularity=np.pi / 4)
    expect(border, hole_area=(256 / 264) ** 2, horizontal_gaps=256 / 264**2)


def test_bar():
    _, bar = features_of(SQUARE[:64])
    expect(bar, eccentricity=np.sqrt(1 - 1 / 16), invariant_moment=(4 + 1 / 4) / 12)


def test_comb():
    _, comb = features_of(COMB)
    area = 256**2 - 3 * 32 * 192
    expect(comb, horizontal_gaps=3 * 192 / area, vertical_gaps=0, hole_area=0)
    expect(comb, rectangularity=area / 256**2)
    _, lying = features_of(np.ascontiguousarray(COMB.T))
    expect(lying, horizontal_gaps=0, vertical_gaps=3 * 192 / area)


def test_without_the_border_the_background_falls_into_corners():
    assert find_components(COMB).corners()["area"].tolist() == [32 * 192] * 3
    assert len(find_components(RING).corners()) == 4
    assert len(find_components(SQUARE).corners()) == 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(bool, st.tuples(st.integers(1, 14), st.integers(1, 14)), fill=st.nothing()))
def test_measurements_agree_with_scikit_image(inner):
    figure = np.pad(inner, 1)
    tallies, runs = tally(figure)
    labels = Components(figure, tallies, runs).labels()
    ink, ground = reference.label(figure, connectivity=2), reference.label(~figure, connectivity=1)
    assert len(tallies) == ink.max() + ground.max()
    for own, found in zip(tallies, measure(tallies), strict=True):
        mask = labels == own["label"]
        theirs = ground if own["negative"] else ink
        assert np.array_equal(mask, theirs == theirs[mask][0])
        (region,) = reference.regionprops(mask.astype(int))
        filled = ndimage.binary_fill_holes(mask, np.ones((3, 3)) if own["negative"] else None).sum()
        perimeter = reference.perimeter_crofton(np.pad(mask, 1), directions=4)
        major, minor = np.array(region.inertia_tensor_eigvals) + 1 / 12
        runs_across, runs_down = (
            (np.diff(np.pad(mask, 1).astype(int), axis=axis) == 1).sum() for axis in (1, 0)
        )
        assert found == pytest.approx(
            [
                region.moments_hu[0] + 1 / (6 * region.area),
                min(1, 4 * np.pi * region.area / perimeter**2),
                np.sqrt(max(0, 1 - minor / major)),
                region.extent,
                (runs_across - region.image.shape[0]) / filled,
                (runs_down - region.image.shape[1]) / filled,
                1 - region.area / filled,
            ],
            abs=1e-6,
        )


def emblem(side, left=10, top=10, margin=10):
    fine = Image.new("L", (1600, 1200), 255)
    draw = ImageDraw.Draw(fine)
    draw.ellipse([0, 0, 1199, 1199], fill=0)
    draw.polygon([(600, 200), (950, 850), (250, 850)], fill=255)
    draw.rectangle([1350, 200, 1599, 1199], fill=0)
    mark = fine.resize((side, side * 3 // 4), Image.Resampling.BOX)
    page = Image.new("L", (left + mark.width + margin, top + mark.height + margin), 255)
    page.paste(mark, (left, top))
    return encode(page)


@pytest.mark.parametrize(
    "placing", [(128,), (200,), (700,), (1600,), (256, 300, 17, 5), (256, 3, 3, 400)]
)
def test_features_hold_across_resolution_position_and_margin(placing):
    usual, other = (segment(Artwork(emblem(*how))).components for how in ((256,), placing))
    assert [part.negative for part in other] == [True, False, False, True]
    for one, two in zip(usual, other, strict=True):
        for name in FEATURE_NAMES:
            # The eccentricity of a shape that is nearly round moves with a single pixel.
            slack = 0.05 if name == "eccentricity" else 3e-4
            assert two.features[name] == pytest.approx(one.features[name], rel=0.08, abs=slack)


def test_noise_takes_bounded_storage():
    blotches = np.random.default_rng(0).random((64, 64)) < 0.35
    image = Image.fromarray(blotches).resize((256, 256), Image.Resampling.NEAREST)
    assert len(tally(np.array(image))[0]) > 200
    assert len(rows_of(describe(encode(image))).components) == MAX_COMPONENTS + MAX_CORNERS


def test_a_mark_of_nothing_but_specks_keeps_a_component():
    dashes = np.arange(256)[None] % 5 == 0
    assert len(find_components(dashes).tallies) > 1
