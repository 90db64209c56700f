"""A figure, given as a mask, set in the ways that registers hold marks."""

import io
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from counterform import imaging

FONT = Path(imaging.__file__).with_name("fonts") / "LiberationSans-Bold.ttf"
SIDE = 480
FIGURE_BOX = (140, 160, 340, 340)
SHIELD = [(40, 10), (440, 10), (440, 280), (380, 400), (240, 470), (100, 400), (40, 280)]


def encoded(image, format="PNG"):
    buffer = io.BytesIO()
    image.save(buffer, format, quality=85)
    return buffer.getvalue()


@cache
def fish():
    mask = Image.new("L", (400, 400))
    draw = ImageDraw.Draw(mask)
    draw.ellipse((10, 110, 290, 300), 255)
    draw.polygon([(250, 205), (390, 90), (350, 205), (390, 320)], 255)
    draw.polygon([(110, 130), (220, 30), (215, 140)], 255)
    draw.ellipse((55, 165, 95, 205), 0)
    return mask


def placed(figure, box):
    """A mask of the whole canvas, with the figure fitted into `box`."""
    left, top, right, bottom = box
    mask = Image.new("L", (SIDE, SIDE))
    fitted = ImageOps.pad(figure.crop(figure.getbbox()), (right - left, bottom - top))
    mask.paste(fitted, (left, top))
    return mask


def write(image, text, middle, size, colour):
    ImageDraw.Draw(image).text(middle, text, colour, ImageFont.truetype(FONT, size), "mm")


def plain(figure, box=(20, 20, 460, 460), colour="black"):
    image = Image.new("RGB", (SIDE, SIDE), "white")
    image.paste(colour, mask=placed(figure, box))
    return image


def over_words(figure):
    image = plain(figure, (100, 20, 380, 300))
    write(image, "Marlowe", (240, 380), 100, "black")
    return image


def plate(figure):
    image = Image.new("RGB", (SIDE, SIDE), "white")
    ImageDraw.Draw(image).rounded_rectangle((10, 150, 470, 330), 30, "navy")
    image.paste("gold", mask=placed(figure, (35, 175, 165, 305)))
    write(image, "Marlowe", (320, 240), 60, "gold")
    return image


def crest(figure, name="MARLOWE"):
    """On a shield of two colours, with a border, under a band with a name."""
    image, shield = Image.new("RGB", (SIDE, SIDE), "white"), Image.new("L", (SIDE, SIDE))
    ImageDraw.Draw(shield).polygon(SHIELD, 255)
    field = Image.new("RGB", (SIDE, SIDE), "darkred")
    field.paste("darkgreen", (240, 0, SIDE, SIDE))
    field.paste("navy", (0, 0, SIDE, 120))
    image.paste(field, mask=shield)
    ImageDraw.Draw(image).polygon(SHIELD, outline="goldenrod", width=12)
    write(image, name, (240, 70), 60, "white")
    image.paste("lightyellow", mask=placed(figure, FIGURE_BOX))
    return image


def roundel(figure, name="MARLOWE ROVERS"):
    image = Image.new("RGB", (SIDE, SIDE), "white")
    ImageDraw.Draw(image).ellipse((10, 10, 470, 470), "navy")
    ImageDraw.Draw(image).ellipse((90, 90, 390, 390), "skyblue", "white", 6)
    for at, letter in enumerate(name):
        mask = Image.new("L", (SIDE, SIDE))
        write(mask, letter, (240, 50), 52, 255)
        image.paste("white", mask=mask.rotate(100 - 15 * at, Image.Resampling.BICUBIC))
    image.paste("darkred", mask=placed(figure, FIGURE_BOX))
    return image


def overprinted(figure):
    image = plain(figure, (50, 50, 430, 430), "teal")
    write(image, "Marlowe", (240, 320), 110, "darkorange")
    return image


def shaded(figure, pattern):
    ink = np.asarray(placed(figure, (20, 20, 460, 460))) > 127
    return Image.fromarray(~(ink & pattern(*np.indices(ink.shape)))).convert("RGB")


def hatched(figure):
    return shaded(figure, lambda rows, columns: (rows + columns) % 18 < 8)


def dotted(figure):
    return shaded(figure, lambda rows, columns: np.hypot(rows % 13 - 6, columns % 13 - 6) < 4)


LAYOUTS = {
    layout.__name__: layout
    for layout in (over_words, plate, crest, roundel, overprinted, hatched, dotted)
}
