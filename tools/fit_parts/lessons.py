"""What the network is shown: many views of each design, and which designs are kin."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import tqdm

from counterform.signals.shape.parts.hulls import hull_of
from counterform.signals.shape.parts.polar_grids import CHANNELS, SECTORS, pool
from tools.fit_parts.artwork import Example, read_all
from tools.fit_parts.styles import restyle, silhouettes
from tools.fit_parts.variants import Tracing, framed, trace, vary

Views = NDArray[np.float16]  # (drawings, VIEWS, a flat grid); the first view is the drawing itself

VIEWS = 14
FEWEST_POINTS = 60
SILHOUETTE_SETS = ("game-icons", "pinhead", "emojione", "twemoji", "noto-v1", "fluent-emoji-flat")
SILHOUETTE_SHARE = 0.6  # of those sets' drawings
FRAMED_SHARE = 0.1
PLAIN_LENGTH = -0.38  # a disc has -0.51 and a square -0.42
# A plain shape stays itself through more bending than a detailed drawing does.
LOOSENESS = {"silhouette": 3.2, "icon": 1.7, "text": 1.7, "framed": 0.9}
KINSHIP = 0.42  # how alike two drawings of a subject must already be to count as a pair


class Traced(NamedTuple):
    design: str
    subject: str
    tracings: list[Tracing]  # the drawing, then restyled ones

    @property
    def sort(self) -> str:
        for sort in ("framed", "silhouette"):
            if self.design.startswith(sort):
                return sort
        return "text" if self.subject.startswith("text:") else "icon"


def trace_all(artwork: Sequence[Example], chance: Generator) -> Iterator[Traced]:
    for (design, subject, _), picture in read_all(tqdm(artwork, "tracing", disable=None)):
        pictures = {design: [picture, restyle(picture, chance), restyle(picture, chance)]}
        if design.partition(":")[0] in SILHOUETTE_SETS and chance.random() < SILHOUETTE_SHARE:
            pictures[f"silhouette:{design}"] = silhouettes(picture, chance)
        for name, styles in pictures.items():
            tracings = [trace(style, chance) for style in styles]
            if len(tracings[0].points) >= FEWEST_POINTS:
                yield Traced(name, subject, [t for t in tracings if len(t.points) >= FEWEST_POINTS])


def with_frames(drawings: list[Traced], chance: Generator) -> list[Traced]:
    """Some drawings again, in tiles and discs, so that a shared frame counts for little."""
    again = []
    for at in chance.choice(len(drawings), int(FRAMED_SHARE * len(drawings)), replace=False):
        design, subject, tracings = drawings[at]
        squareness = chance.choice([2, 2, 6, 6, 20])
        styles = [framed(tracing, squareness, chance) for tracing in [tracings[0], *tracings]]
        again.append(Traced(f"framed {squareness}:{design}", subject, styles))
    return drawings + again


def make_views(drawings: list[Traced], chance: Generator) -> Views:
    views = np.empty((len(drawings), VIEWS, SECTORS * CHANNELS), np.float16)
    for at, drawing in enumerate(tqdm(drawings, "views", disable=None)):
        tracings, looseness = drawing.tracings, LOOSENESS[drawing.sort]
        stranger = drawings[chance.integers(len(drawings))].tracings[0]
        sources = [tracings[0], *tracings]
        varied = [tracings[0].points] + [
            vary(sources[view % len(sources)], stranger, looseness, chance)
            for view in range(1, VIEWS)
        ]
        views[at] = pool([(points, hull_of(points)) for points in varied]).reshape(VIEWS, -1)
    return views


def drop_blanks(drawings: list[Traced], views: Views) -> None:
    """Replace each view that left nothing of a detailed drawing but a plain disc or tile."""
    lengths = views[:, :, -1]  # the logarithm of the edges' length
    detailed = [drawing.sort != "silhouette" for drawing in drawings]
    blank = (lengths < PLAIN_LENGTH) & (lengths < lengths[:, :1] - 0.25)
    which, view = np.nonzero(blank & np.array(detailed)[:, None])
    views[which, view] = views[which, 0]


def find_kin(drawings: list[Traced], views: Views) -> list[list[int]]:
    """For each drawing, the other styles and other designers' versions that resemble it."""
    by_subject = defaultdict(list)
    for at, drawing in enumerate(drawings):
        by_subject[drawing.subject, drawing.sort == "framed"].append(at)
    mean = views[::10, 0].mean(axis=0, dtype=np.float32)
    kin: list[list[int]] = [[] for _ in drawings]
    for members in by_subject.values():
        grids = views[members, :4].mean(axis=1, dtype=np.float32) - mean
        grids /= np.linalg.norm(grids, axis=1, keepdims=True)
        for at, likeness in zip(members, grids @ grids.T, strict=True):
            kin[at] = [
                other
                for other, alike in zip(members, likeness, strict=True)
                if alike > KINSHIP or drawings[other].design == drawings[at].design
            ]
    return kin
