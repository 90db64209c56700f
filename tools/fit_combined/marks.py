"""Marks whose relations are known: icons that are not brands, their imitations and look-alikes."""

import io
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageOps

from tools.composites import LAYOUTS, Designer
from tools.fit_concept.vocabulary import read_subjects
from tools.fit_parts.artwork import Example, collect

THINGS = 60  # subjects that have a name, such as a tractor
OTHERS = 80  # subjects of any kind, most of them abstract
TEXTS = 60  # letters, initials and words, which resemble each other by chance
DESIGNERS = 4  # of a thing; the others have two
IMITATIONS = 3  # of each subject's first design

Change = Callable[[Image.Image, Generator], Image.Image]


class Mark(NamedTuple):
    design: str  # shared by marks that have the same figure
    subject: str  # shared by marks that show the same thing
    change: str  # what was done to the design, or "plain"
    png: bytes


def make_marks(iconify: Path, fonts: Path, left_out: Collection[str]) -> Iterator[Mark]:
    """No icon is used whose name has a word of `left_out`, so that those can test the fit."""
    chance, designer = np.random.default_rng(1), Designer(sorted(fonts.rglob("*.[ot]tf")), 1)
    for designs in _choose(collect(iconify, fonts), left_out, chance):
        first, *others = designs
        wanted = [(first[0], "plain"), *((style, "restyled") for style in first[1:2])]
        if not first[0].subject.startswith("text:"):
            for change in chance.choice([*CHANGES, *CHANGES, *LAYOUTS], IMITATIONS, replace=False):
                wanted.append((first[chance.integers(len(first))], change))
        for styles in others:
            is_framed = chance.random() < 0.5
            layout = chance.choice(["beside", "plate", "crest", "seal", "badge"])
            wanted.append((styles[0], layout if is_framed else "plain"))
        for art, change in wanted:
            icon = Image.open(io.BytesIO(art.render())).convert("RGBA")
            if not icon.getbbox():
                continue
            if change in LAYOUTS:
                icon = designer.compose(icon, change)[0]
            elif change in CHANGES:
                icon = CHANGES[change](ImageOps.expand(icon, 24), chance)
            file = io.BytesIO()
            icon.save(file, "PNG", compress_level=1)
            yield Mark(art.design, art.subject, str(change), file.getvalue())


def _choose(
    artwork: Sequence[Example], left_out: Collection[str], chance: Generator
) -> list[list[list[Example]]]:
    """For each chosen subject some of its designs, and for each design its styles."""
    subjects: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for at in chance.permutation(len(artwork)):
        subjects[artwork[at].subject][artwork[at].design].append(artwork[at])
    named = {name for one in read_subjects() if one.section == "named" for name in one.icon_names}
    things, others, texts, used = [], [], [], set(left_out)
    for at in chance.permutation(len(names := list(subjects))):
        name, designs = names[at], list(subjects[names[at]].values())
        words = {word.removesuffix("s") for word in name.lower().split("-")}
        if words & used:  # "bell" and "bell-off" are not unrelated
            continue
        if name.startswith("text:") and len(name) <= len("text:ABC") and len(texts) < TEXTS:
            texts.append(designs[:1])
        elif name in named and len(designs) >= DESIGNERS and len(things) < THINGS:
            things.append(designs[:DESIGNERS])
        elif len(designs) >= 3 and name not in named and len(others) < OTHERS:
            others.append(designs[:2])
        else:
            continue
        used |= words
    return things + others + texts


def _turned(icon: Image.Image, chance: Generator) -> Image.Image:
    icon = ImageOps.mirror(icon) if chance.random() < 0.5 else icon
    degrees = chance.choice([90, 180, chance.uniform(0, 360)])
    return icon.rotate(degrees, Image.Resampling.BICUBIC, expand=True)


def _redrawn(icon: Image.Image, chance: Generator) -> Image.Image:
    """Bent smoothly and made bolder or lighter, as a hand copies a drawing."""
    bends = chance.normal(0, chance.uniform(2, 7), (4, 4, 2)).astype(np.float32)
    places = np.indices(icon.size[::-1], np.float32)[::-1].transpose(1, 2, 0)
    places = places + cv2.resize(bends, icon.size, interpolation=cv2.INTER_CUBIC)
    bent = Image.fromarray(cv2.remap(np.asarray(icon), *cv2.split(places), cv2.INTER_LINEAR))
    blurred = cv2.GaussianBlur(np.asarray(bent.getchannel("A")), (0, 0), 1.5)
    bent.putalpha(Image.fromarray((blurred > chance.uniform(50, 170)) * np.uint8(255)))
    return bent


def _striped(icon: Image.Image, chance: Generator) -> Image.Image:
    """Cut by a few broad stripes."""
    period, slant = int(chance.integers(16, 50)), chance.choice([0, 0, 1, -1]) * icon.width
    width, pen = int(period * chance.uniform(0.15, 0.35)), ImageDraw.Draw(icon)
    for row in range(-icon.width, icon.width + icon.height, period):
        pen.line([(0, row), (icon.width, row + slant)], (0, 0, 0, 0), width)
    return icon


def _filled(icon: Image.Image, chance: Generator) -> Image.Image:
    """Only its silhouette, redrawn."""
    ink = (np.asarray(icon.getchannel("A")) > 127).view(np.uint8)
    outlines, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    silhouette = Image.new("RGBA", icon.size)
    silhouette.putalpha(Image.fromarray(cv2.drawContours(ink, outlines, -1, 255, cv2.FILLED)))
    return _redrawn(silhouette, chance)


CHANGES: dict[str, Change] = {
    "turned": _turned,
    "redrawn": _redrawn,
    "striped": _striped,
    "filled": _filled,
    "redrawn and turned": lambda icon, chance: _turned(_redrawn(icon, chance), chance),
}
