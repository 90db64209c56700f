"""The sketches that `concept` is fitted on, made of the artwork that `parts` is fitted on."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from counterform.errors import CounterformError
from counterform.signals.concept.sketch import Sketch, draw_sketch
from tools.fit_concept.views import dress
from tools.fit_concept.vocabulary import Subject
from tools.fit_parts.artwork import Example, collect, read_all

NO_SUBJECT = -1
DESIGNS_OF_A_SUBJECT = 6
OTHER_DESIGNS = 900  # icons of things outside the vocabulary, most of them abstract
TEXTS = 300


class View(NamedTuple):
    design: str  # shared by all views of one drawing
    subject: int  # its place in the vocabulary, or NO_SUBJECT
    is_plain: bool  # as its designer drew it
    sketch: Sketch


def make_views(
    iconify: Path, fonts: Path, subjects: Sequence[Subject], left_out: Collection[str]
) -> Iterator[View]:
    """Views of each design in a row, and the designs in no order.

    No icon is used whose name has a word of `left_out`, so that those subjects can test the fit.
    """
    chance, font_files = np.random.default_rng(0), sorted(fonts.rglob("*.[ot]tf"))
    designs = _choose(collect(iconify, fonts), subjects, left_out, chance)
    for at in chance.permutation(len(designs)):
        subject, styles = designs[at]
        # A subject's several designs already differ in style, so each needs fewer views.
        dressed = [False, True, True] if subject == NO_SUBJECT else [chance.random() < 0.6]
        chosen = (styles[view % len(styles)] for view in range(len(dressed)))
        for (one, picture), is_dressed in zip(read_all(chosen), dressed, strict=False):
            try:
                view = dress(picture, font_files, chance) if is_dressed else picture
            except CounterformError:  # its ink vanished on its new ground
                continue
            yield View(one.design, subject, not is_dressed, draw_sketch(view))


def _choose(
    artwork: Sequence[Example],
    subjects: Sequence[Subject],
    left_out: Collection[str],
    chance: np.random.Generator,
) -> list[tuple[int, list[Example]]]:
    """Each chosen design's subject and its styles."""
    named = [subject for subject in subjects if subject.section == "named"]
    places = {name: at for at, subject in enumerate(named) for name in subject.icon_names}
    styles = defaultdict(list)
    for at in chance.permutation(len(artwork)):
        words = artwork[at].subject.split("-")
        if not any(word in left_out or word.removesuffix("s") in left_out for word in words):
            styles[artwork[at].design].append(artwork[at])
    kinds = defaultdict(list)
    for design in styles.values():
        name = design[0].subject.removesuffix("-face").removesuffix("-head")
        kinds["text" if name.startswith("text:") else places.get(name, "other")].append(design)
    unnamed = kinds.pop("text")[:TEXTS] + kinds.pop("other")[:OTHER_DESIGNS]
    return [(NO_SUBJECT, design) for design in unnamed] + [
        (subject, design) for subject, own in kinds.items() for design in own[:DESIGNS_OF_A_SUBJECT]
    ]
