"""Fit what version 2 of `shape` adds: its stock of letters and frames, and its checks' weights.

    python -m tools.composites package fonts composites
    python -m tools.fit_checks composites fonts

It writes `fitted-2.npz`, and prints `CHECKS` for `parts/parameters.py` and the
strengths for `parts/scores.py`. All the artwork is generated from icons that are not brands.
"""

import argparse
import csv
import io
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from skimage import measure

from counterform.artwork import Artwork
from counterform.errors import CounterformError
from counterform.imaging import read_picture
from counterform.signals.interface import SignalBlock
from counterform.signals.shape import columns
from counterform.signals.shape.layout import ShapeRows
from counterform.signals.shape.parts import parameters, scores, verification
from counterform.signals.shape.parts.affinity import QueryBatch
from counterform.signals.shape.parts.findings import SECTIONS_READ
from counterform.signals.shape.parts.query import PartsQuery
from counterform.signals.shape.parts.rows import describe_parts
from counterform.signals.shape.parts.vectors import UNIT
from counterform.signals.shape.version_2 import SIGNAL
from tools.composites import Designer
from tools.fit_parts.styles import restyle

TYPEFACES = 24
REPEATED_LETTER = 0.95  # the cosine from which a letter adds nothing to those that are kept
FRAMES = 600
VARIANTS = 1200
WORDS = 300
RIVALS = 40  # the wrong logos of highest affinity that each query is fitted against
CAUTION = 200  # holds the weights near version 1's: the network was trained on these very icons
CHANGES = ("restyled", "tile", "slanted", "edited", "joined")
FALSE_PER_MILLION = {"worth a look": 800, "same mark": 120}


class Mark(NamedTuple):
    design: str  # shared by the marks that show the same figure or word
    track: str
    described: bytes


class Pairs(NamedTuple):
    """A row for each pair: each query's `RIVALS`, and then its right answer."""

    findings: NDArray[np.void]
    checks: NDArray[np.float64]
    among: int  # how many pairs they were chosen from


def png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def written(text: str, font: Path) -> Image.Image:
    image = Image.new("L", (130 * len(text) + 60, 200), 255)
    ImageDraw.Draw(image).text((30, 20), text, 0, ImageFont.truetype(font, 120))
    return image


def whole_vector(image: Image.Image) -> NDArray[np.int8]:
    return np.asarray(describe_parts(read_picture(png(image)))[0]["vector"][0])


def fit_frames(folder: Path, fonts: Sequence[Path]) -> NDArray[np.int8]:
    designer = Designer(fonts, seed=1)
    paths = designer.chance.sample(sorted((folder / "plain").iterdir()), FRAMES)
    icons = (Image.open(path).convert("RGBA") for path in paths)
    layouts = designer.chance.choices(["badge", "seal"], [6, 1], k=FRAMES)
    return np.array([whole_vector(mark) for mark, _ in map(designer.compose, icons, layouts)])


def fit_letters(fonts: Sequence[Path], chance: Generator) -> NDArray[np.int8]:
    kept: list[NDArray[np.int8]] = []
    for at in chance.choice(len(fonts), TYPEFACES, replace=False):
        for letter in string.ascii_letters + string.digits:
            vector = whole_vector(written(letter, fonts[at]))
            if not kept or (np.array(kept, np.int32) @ vector).max() < REPEATED_LETTER * UNIT:
                kept.append(vector)
    return np.array(kept)


def variant(data: bytes, other: bytes, designer: Designer, chance: Generator) -> tuple[str, bytes]:
    """The same mark again, changed in one of `CHANGES`. `other` is a mark that may be added."""
    picture, track = read_picture(data), str(chance.choice(CHANGES))
    if track == "restyled" or chance.random() < 0.3:
        picture = restyle(picture, chance)
    image = Image.new("RGB", (300, 300), picture.ground)
    rows, columns = picture.figure.shape
    image.paste(Image.fromarray(picture.pixels), (150 - columns // 2, 150 - rows // 2))
    if track == "tile":
        tile = designer.outline(str(chance.choice(["tile", "disc"]))).resize(image.size)
        image.paste(picture.ground, (0, 0, 300, 300))
        image.paste((20, 60, 120), mask=tile)
        ink = Image.fromarray(picture.figure)
        image.paste((255, 255, 255), (150 - columns // 2, 150 - rows // 2), ink)
    elif track == "slanted":
        xx, xy, yx, yy = np.eye(2).ravel() + chance.normal(0, 0.07, 4)
        matrix = xx, xy, 150 * (1 - xx - xy), yx, yy, 150 * (1 - yx - yy)
        smooth = {"resample": Image.Resampling.BICUBIC, "fillcolor": picture.ground}
        image = image.transform(image.size, Image.Transform.AFFINE, matrix, **smooth)
        image = image.rotate(chance.choice([0, chance.uniform(0, 360)]), **smooth)
    elif track == "edited":  # a component of either tone goes, or moves
        ink = np.pad(picture.figure, 50)
        labels = measure.label(ink, background=-1)
        areas = np.bincount(labels.ravel())
        if len(small := np.flatnonzero((areas > 30) & (areas < 0.35 * ink.sum()))):
            chosen = labels == chance.choice(small)
            moved = np.roll(chosen, chance.integers(-20, 20, 2), (0, 1)) & (chance.random() < 0.4)
            ink = np.where(moved, ink[chosen][0], ink ^ chosen)
        image = Image.fromarray(~ink).convert("L").resize(image.size, Image.Resampling.BILINEAR)
    elif track == "joined":  # with a smaller mark beside it
        side, added = int(chance.integers(45, 70)), Image.fromarray(read_picture(other).figure)
        added = ImageOps.contain(added.convert("L"), (side, side))
        at = int(chance.integers(60, 180)), min(155 + rows // 2, 300 - side)
        image.paste(tuple(255 - level for level in picture.ground), at, added)
    return track, png(image)


def make_marks(folder: Path, fonts: Sequence[Path], chance: Generator) -> Iterator[Mark]:
    """Plain icons and words, variants of them, and the composite marks."""
    designer = Designer(fonts)
    plain = {path.name: path.read_bytes() for path in sorted((folder / "plain").iterdir())}
    for _ in range(WORDS):
        word = designer.word()
        plain[word] = png(written(word, designer.chance.choice(fonts)))
    files = [(design, "plain", data) for design, data in plain.items()]
    with (folder / "truth.csv").open() as file:
        for row in csv.DictReader(file):
            files.append((row["expected"], row["track"], (folder / row["query"]).read_bytes()))
    designs = np.array(list(plain))
    varied = set(chance.choice(designs, VARIANTS, replace=False))
    for design, track, data in files:
        try:
            yield Mark(design, track, SIGNAL.describe(Artwork(data)))
            if track == "plain" and design in varied:
                name, again = variant(data, plain[chance.choice(designs)], designer, chance)
                yield Mark(design, name, SIGNAL.describe(Artwork(again)))
        except CounterformError:  # a few restyled icons are blank
            continue


def find_pairs(marks: Sequence[Mark]) -> Pairs:
    """Each mark that is not plain, against its plain form and against all other designs."""
    block = SignalBlock(SIGNAL.pack([m.described for m in marks]), np.ones(len(marks), np.bool_))
    designs = np.unique([mark.design for mark in marks], return_inverse=True)[1]
    plain = {mark.design: at for at, mark in enumerate(marks) if mark.track == "plain"}
    found = []
    for at, mark in enumerate(marks):
        if mark.track != "plain" and mark.design in plain:
            query = PartsQuery(ShapeRows.from_bytes(mark.described), version=2)
            parts = columns.section(block, "parts")
            affinities = QueryBatch([query.posed]).affinities(parts, block.positions)[:, 0]
            affinities[designs == designs[at]] = -UNIT
            logos = np.append(np.argsort(-affinities)[:RIVALS], plain[mark.design])
            (batch,) = columns.tables_for(block, SECTIONS_READ, logos)
            findings = query.findings(*batch)
            found.append((findings, query.checks(findings, *batch)))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)), among=len(found) * len(marks))


def strengths_of(pairs: Pairs, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """(queries, `RIVALS` and then the right answer)"""
    affinity = pairs.findings["affinity"].astype(np.float64)
    support = scores.weighed(pairs.checks, weights)
    return scores.strength(affinity, support, 0.5).reshape(-1, RIVALS + 1)


def fit_weights(pairs: Pairs) -> NDArray[np.float64]:
    """The weights that best put the right answer first, and above one threshold for all queries."""
    signs = np.append(np.full(RIVALS, -1), 1)

    def loss(values: NDArray[np.float64]) -> float:
        steepness, threshold, weights = values[0], values[1], values[2:]
        logits = 10 * steepness * (strengths_of(pairs, weights) - threshold)
        # Some icons of different names are one drawing, so no pair may count for too much.
        first = np.log(0.01 + np.exp(log_softmax(logits, axis=1)[:, -1])).sum()
        apart = np.log(0.01 + expit(signs * logits)).sum()
        return float(-first - 0.3 * apart + CAUTION * ((values - start)[2:] ** 2).sum()) / len(
            logits
        )

    start = np.zeros(2 + len(verification.NAMES))
    start[:3] = 1, 0.5, parameters.ARRANGEMENT  # the weights of version 1
    bounds = [(None, None)] * len(start)
    bounds[2 + verification.FRAME] = 0, 0  # `scores_of` caps such a pair instead
    return np.asarray(minimize(loss, start, bounds=bounds, options={"maxiter": 15}).x[2:])


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Fit the letters and the checks of shape.2.")
    parser.add_argument("composites", type=Path, help="the output of tools.composites")
    parser.add_argument("fonts", type=Path, help="a folder of .ttf and .otf files")
    arguments = parser.parse_args(argv)

    fonts = sorted(arguments.fonts.rglob("*.[ot]tf"))
    letters = fit_letters(fonts, np.random.default_rng(0))
    np.savez(parameters.STOCK_PATH, letters=letters, frames=fit_frames(arguments.composites, fonts))
    pairs = find_pairs(list(make_marks(arguments.composites, fonts, np.random.default_rng(1))))
    weights = fit_weights(pairs)
    for name, weight in zip(verification.NAMES, weights, strict=True):
        print(f"{weight:.3f},  # {name}")
    wrong = np.sort(strengths_of(pairs, weights)[:, :-1].ravel())[::-1]
    for name, rate in FALSE_PER_MILLION.items():
        print(f"{name}: {wrong[round(rate * pairs.among / 1e6)]:.3f}")


if __name__ == "__main__":
    main()
