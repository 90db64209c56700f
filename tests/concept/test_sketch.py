import numpy as np
import pytest
from PIL import Image, ImageDraw

from counterform.imaging import read_picture
from counterform.signals.concept.sketch import SIDE, draw_sketch
from tests.marks import encoded


def sketch(ground, ink, inner=None, size=(200, 200)):
    """A disc with a bar on it, which by default is a hole."""
    image = Image.new("RGB", (200, 200), ground)
    ImageDraw.Draw(image).ellipse((20, 20, 180, 180), ink)
    ImageDraw.Draw(image).rectangle((45, 70, 155, 130), inner or ground)
    return draw_sketch(read_picture(encoded(image.resize(size)))).astype(int)


def disc_bar_ground(sketch):
    return sketch[25, SIDE // 2], sketch[SIDE // 2, SIDE // 2], sketch[0, 0]


@pytest.mark.parametrize(
    ("ground", "ink"),
    [("white", "gold"), ("navy", "white"), ("black", "red"), ("#008200", "#ff0000")],
)
def test_a_figure_in_one_ink_becomes_black_on_white(ground, ink):
    assert np.abs(sketch(ground, ink) - sketch("white", "black")).mean() < 2


def test_a_shaded_figure_on_a_dark_ground_is_not_turned_into_its_negative():
    disc, bar, ground = disc_bar_ground(sketch("black", "white", "grey"))
    assert disc > bar > ground


def test_tones_on_either_side_of_the_ground_stay_apart():
    disc, bar, ground = disc_bar_ground(sketch("#808080", "white", "black"))
    assert disc > ground + 100 > bar + 200


def test_a_long_figure_keeps_its_proportions():
    rows, columns = np.nonzero(sketch("white", "black", size=(800, 100)) < 128)
    assert np.ptp(columns) / np.ptp(rows) == pytest.approx(8, rel=0.1)
