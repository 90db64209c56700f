"""Random logos of a few shapes each, the same on every run."""

import io
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from counterform.artwork import Artwork
from counterform.description import describe
from counterform.options import MatchOptions
from counterform.query import make_query
from counterform.signals.shape.layout import ShapeRows


def encode(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


@cache
def drawing(seed):
    random = np.random.default_rng(seed)
    image = Image.new("L", (400, 400), 255)
    draw = ImageDraw.Draw(image)
    for step in range(random.integers(3, 8)):
        centre, radius = random.uniform(110, 290, 2), random.uniform(35, 95)
        tone = 255 if step > 1 and step % 2 else 0
        radius *= 0.5 if tone else 1
        if random.random() < 0.3:
            draw.ellipse([*(centre - radius), *(centre + radius)], fill=tone)
        else:
            angles = np.sort(random.uniform(0, 1.5, 4)) + np.arange(4) * np.pi / 2
            corners = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
            draw.polygon(corners[: random.integers(3, 5)].ravel().tolist(), fill=tone)
    return image.resize((200, 200), Image.Resampling.BOX)


@cache
def png(seed):
    return encode(drawing(seed))


@cache
def coloured(seed, colour):
    """The same drawing with ink of this colour, as a PNG."""
    return encode(ImageOps.colorize(drawing(seed), colour, "white"))


@cache
def description(seed):
    return describe(png(seed), signals=["shape"])


def rows_of(described):
    """The shape of a description or of a query."""
    return ShapeRows.from_bytes(described.signals["shape.2"])


@cache
def query(seed, method="parts"):
    return make_query(Artwork(png(seed)), MatchOptions(method=method), ["shape.2"])
