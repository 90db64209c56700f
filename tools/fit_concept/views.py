"""One drawing as marks present it: restyled, turned, hatched, framed, lettered and poorly saved."""

import io
import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont, ImageOps

from counterform.imaging import Picture, read_picture
from tools.fit_parts.styles import restyle

Colour = tuple[int, int, int]

CANVAS = 256


def dress(picture: Picture, fonts: Sequence[Path], chance: Generator) -> Picture:
    """The drawing with a few changes, none of which alters what it shows."""
    if chance.random() < 0.3:
        restyled = restyle(picture, chance)
        picture = restyled if restyled.figure.mean() > 0.04 else picture
    ground, ink = _colours(chance)
    figure = _cut_out(picture, ink)
    if chance.random() < 0.4:
        figure = _posed(figure, chance)
    if chance.random() < 0.1:
        figure = _hatched(figure, chance)
    canvas = Image.new("RGB", (CANVAS, CANVAS), ground)
    is_framed, is_lettered = chance.random(2) < 0.22
    if is_framed:
        _frame(canvas, ground, ink, chance)
    side = int(chance.integers(95, 140) if is_framed else chance.integers(130, 190))
    figure = ImageOps.contain(figure, (side, side))
    left, top = (CANVAS - figure.width) // 2, (CANVAS - figure.height) // 2
    canvas.paste(figure, (left, top), figure)
    if is_lettered:
        _letter(canvas, top, top + figure.height, fonts, _colours(chance, ground)[1], chance)
    file, side = io.BytesIO(), int(chance.choice([72, 110, 160, CANVAS]))
    canvas.resize((side, side)).save(file, "JPEG", quality=int(chance.integers(50, 96)))
    return read_picture(file.getvalue())


def _colours(chance: Generator, ground: Colour | None = None) -> tuple[Colour, Colour]:
    """A ground, unless one is given, and an ink that shows on it."""

    def any_colour() -> Colour:
        return tuple(chance.integers(256, size=3).tolist())

    ground = ground or ((255, 255, 255) if chance.random() < 0.55 else any_colour())
    return ground, max(
        (any_colour() for _ in range(6)), key=lambda ink: abs(sum(ink) - sum(ground))
    )


def _cut_out(picture: Picture, ink: Colour) -> Image.Image:
    """The figure on a transparent ground. One that is drawn in black is drawn in `ink`."""
    figure = Image.fromarray(picture.pixels)
    if np.ptp(picture.pixels[::4, ::4], axis=2).max() < 20:
        alpha = ImageOps.invert(figure.convert("L"))
        figure = Image.new("RGB", figure.size, ink)
    else:
        alpha = Image.fromarray(picture.figure | (picture.pixels != picture.ground).any(axis=2))
    figure.putalpha(alpha.convert("L"))
    return figure


def _posed(figure: Image.Image, chance: Generator) -> Image.Image:
    if chance.random() < 0.5:
        figure = ImageOps.mirror(figure)
    figure = figure.resize([max(2, round(n * chance.uniform(0.85, 1.15))) for n in figure.size])
    degrees = chance.choice([0, chance.normal(0, 15), chance.uniform(0, 360), 180])
    figure = figure.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    return figure.crop(figure.getbbox())


def _hatched(figure: Image.Image, chance: Generator) -> Image.Image:
    """Cut by parallel stripes, or by two sets of them, which leave dots."""
    rows, columns = np.indices(figure.size[::-1])
    angle, period = chance.uniform(0, np.pi), chance.uniform(5, 18)
    alpha = np.array(figure.getchannel("A"))
    for turn in (angle, angle + np.pi / 2)[: chance.integers(1, 3)]:
        across = (rows * np.sin(turn) + columns * np.cos(turn)) / period
        alpha[across % 1 < chance.uniform(0.2, 0.5)] = 0
    figure.putalpha(Image.fromarray(alpha))
    return figure


def _frame(canvas: Image.Image, ground: Colour, ink: Colour, chance: Generator) -> None:
    """A disc, tile, polygon or shield in the ground's colour, with a rim or on another colour."""
    pen = ImageDraw.Draw(canvas)
    style = {"fill": ground, "outline": ink, "width": int(chance.integers(3, 14))}
    if chance.random() < 0.5:
        pen.rectangle((0, 0, CANVAS, CANVAS), "white" if sum(ground) < 600 else "black")
        style["width"] *= int(chance.integers(2))
    box, kind = (12, 12, CANVAS - 12, CANVAS - 12), chance.integers(4)
    if kind == 0:
        pen.ellipse(box, **style)
    elif kind == 1:
        pen.rounded_rectangle(box, int(chance.integers(70)), **style)
    elif kind == 2:
        pen.regular_polygon((CANVAS // 2, CANVAS // 2, 120), int(chance.integers(5, 9)), **style)
    else:
        dip, waist = chance.integers(8, 45), chance.integers(130, 190)
        half = [(0, 10), (100, dip), (100, waist), (60, 215), (0, 248)]
        corners = [(CANVAS // 2 + side * x, y) for side in (1, -1) for x, y in half[::side]]
        pen.polygon(corners, **style)


def _letter(
    canvas: Image.Image,
    top: int,
    bottom: int,
    fonts: Sequence[Path],
    ink: Colour,
    chance: Generator,
) -> None:
    """A made-up word above, below or across the figure, which lies from `top` to `bottom`."""
    sounds = [list("bcdfghjklmnprstvwxz"), list("aeiou")]
    word = "".join(chance.choice(sounds[at % 2]) for at in range(chance.integers(3, 9)))
    word = chance.choice([str.upper, str.lower, string.capwords])(word)
    size = int(chance.integers(22, 40))
    row = chance.choice([top - size // 2, bottom + size // 2, chance.integers(top, bottom + 1)])
    font = ImageFont.truetype(fonts[chance.integers(len(fonts))], size)
    ImageDraw.Draw(canvas).text((CANVAS // 2, row), word, ink, font, anchor="mm")
