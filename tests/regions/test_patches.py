"""The kernels, against scikit-image."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import measure

from counterform.imaging import read_picture
from counterform.regions import patches
from counterform.regions.palette import paint
from tests.regions.composites import encoded


@pytest.mark.parametrize("seed", range(5))
def test_patches_are_the_connected_areas_of_one_colour(seed):
    blocks = np.random.default_rng(seed).integers(0, 4, (12, 15), np.uint8)
    painted = np.pad(blocks.repeat(2, axis=1), 2)
    table, runs, contacts = patches._label(painted)
    labels = np.repeat(runs[:, 3], runs[:, 2] - runs[:, 1]).reshape(painted.shape)
    assert (labels + 1 == measure.label(painted, background=-1, connectivity=1)).all()
    for row, known in zip(table, measure.regionprops(labels + 1), strict=True):
        assert (*(row[:4] + 2), row[patches.AREA]) == (*known.bbox, known.area)
    edges = (labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum()
    assert contacts[:, 2].sum() == edges == table[:, patches.OUTLINE].sum() / 2


def test_a_soft_edge_does_not_take_the_colour_that_lies_between_its_sides():
    palette = np.array([(255, 255, 255), (0, 0, 0), (128, 128, 128)], np.int32)
    pixels = np.array([[255] * 4 + [120] + [0] * 4 + [128] * 5], np.uint8).repeat(5, axis=0)
    painted = paint(np.dstack([pixels] * 3), palette)
    assert painted[4, 2:-2].tolist() == [0] * 4 + [1] * 5 + [2] * 5


def test_solidity_is_the_share_of_the_convex_hull():
    image = Image.new("L", (220, 220), 255)
    ImageDraw.Draw(image).pieslice((10, 10, 210, 210), 0, 270, 0)
    picture = read_picture(encoded(image))
    found = patches.find_patches(picture)
    ink = found.table[:, patches.COLOUR] == 1
    (known,) = measure.regionprops(picture.figure.view(np.uint8))
    solidity = patches.solidity(found.runs, ink, 0, len(picture.figure))
    assert solidity == pytest.approx(known.solidity, abs=0.01)
