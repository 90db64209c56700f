"""`border-all`, `border-one` and `no-border`: one distance over different sets of components."""

import numpy as np

from counterform.arrays import Positions, Rows, Scores
from counterform.errors import CounterformError
from counterform.options import FEATURE_NAMES, FeatureName, MatchOptions
from counterform.results import Comparison, ComponentPair, Explanation
from counterform.signals.interface import SignalBlock
from counterform.signals.shape import columns
from counterform.signals.shape.layout import ShapeRows
from counterform.signals.shape.paper.features import box_within
from counterform.signals.shape.paper.scan import LOGOS_AT_ONCE, Among, Tiles, mean_nearest, tile

# The inverse variance of each scaled feature over icons that are not brand marks, as
# benchmarks/paper.py prints it.
WEIGHTS: dict[FeatureName, float] = {
    "invariant_moment": 22,
    "circularity": 10,
    "eccentricity": 12,
    "rectangularity": 15,
    "horizontal_gaps": 27,
    "vertical_gaps": 28,
    "hole_area": 14,
}


class PaperQuery:
    """The components of a query that one of the paper's methods compares, and their weights."""

    def __init__(self, own: ShapeRows, options: MatchOptions) -> None:
        """Raises `invalid_option` if `options.component` or `options.weights` is impossible."""
        rows, is_single = own.components, options.method == "border-one"
        self.among = Among.UNBORDERED if options.method == "no-border" else Among.BORDERED
        chosen = np.array(_places(rows, self.among))
        numbers = np.where(chosen < rows["bordered_count"][0], chosen + 1, 1)
        if component := options.component or (1 if is_single else None):
            chosen, numbers = chosen[numbers == component], numbers[numbers == component]
            if not len(chosen):
                raise CounterformError("invalid_option", _no_such(component, rows))
        # Nobody picks a stored logo's representative. It is the background if the query's is,
        # and otherwise whichever component is most like the query's.
        if is_single and component == 1:
            self.among = Among.BACKGROUND
        weights = WEIGHTS | (options.weights or {})
        if not any(weights.values()):
            raise CounterformError("invalid_option", "weights: at least one must be above 0")
        self.features = rows["features"][chosen]  # (components, 7) uint8
        self.weights = np.array([weights[name] for name in FEATURE_NAMES], np.float32)
        self._region, self._boxes, self._numbers = own.region, rows["box"][chosen], numbers

    def score(self, block: SignalBlock, logos: Positions) -> Scores:
        """1 / (1 + distance) for each of `logos`, which are rising."""
        # Scanning a block's own tiles whole costs less than tiling over a third of its logos.
        is_worth_it = self.among != Among.UNBORDERED and 3 * len(logos) > len(block.alive)
        if is_worth_it and (tiles := columns.tiles_of(block)):
            scores = self._score_tiles(tiles)
            return scores if len(logos) == len(scores) else scores.take(logos)
        scores, components = np.empty(len(logos), np.float32), block.ragged("components")
        for first in range(0, len(logos), LOGOS_AT_ONCE):
            some = slice(first, first + LOGOS_AT_ONCE)
            scores[some] = self._score_tiles(tile(components, logos[some], self.among))
        return scores

    def explain(self, logo: ShapeRows, score: float) -> Comparison:
        pairs, nearest = self._pairs(logo.components)
        distance = sum(pair.distance for pair in pairs) / len(pairs)
        query_region, logo_region = self._region, logo.region
        if len(pairs) == 1:
            query_region = box_within(self._region, self._boxes[0] / 255)
            logo_region = box_within(logo.region, logo.components["box"][nearest[0]] / 255)
            summary = (
                f"Component {pairs[0].query} of the query lies {distance:.2f} "
                f"from component {pairs[0].logo} of the logo."
            )
        else:
            summary = (
                f"The query's {len(pairs)} components lie {distance:.2f} on average "
                "from their nearest in the logo."
            )
        explanation = Explanation(
            summary=summary, query_region=query_region, logo_region=logo_region, components=pairs
        )
        return Comparison(score=score, distance=distance, explanation=explanation)

    def _score_tiles(self, tiles: Tiles) -> Scores:
        distances = mean_nearest(self.features, self.weights, self.among, tiles)
        distances += 1
        return np.reciprocal(distances, out=distances)

    def _pairs(self, rows: Rows) -> tuple[list[ComponentPair], list[int]]:
        """Each of the query's components with the nearest of a logo's `rows`, and those rows."""
        places = _places(rows, self.among)
        offered = rows["features"][places.start : places.stop]
        squares = ((self.features[:, None] / 255 - offered / 255) ** 2) @ self.weights
        nearest = (squares.argmin(axis=1) + places.start).tolist()
        distances = np.sqrt(squares.min(axis=1)).tolist()
        bordered_count = int(rows["bordered_count"][0])
        pairs = [
            # A corner is a piece of the background, and takes its number.
            ComponentPair(query=number, logo=row + 1 if row < bordered_count else 1, distance=apart)
            for number, row, apart in zip(self._numbers.tolist(), nearest, distances, strict=True)
        ]
        return pairs, nearest


def _places(rows: Rows, among: Among) -> range:
    """Which of a logo's rows of `COMPONENT` take part."""
    if among == Among.UNBORDERED:
        return range(1, len(rows))
    return range(1 if among == Among.BACKGROUND else rows["bordered_count"][0])


def _no_such(component: int, rows: Rows) -> str:
    if component == 1:
        return "component: without the border this logo has no background, which is number 1"
    return f"component: this logo has components 1 to {rows['bordered_count'][0]}"
