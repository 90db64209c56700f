"""Standing searches, checked together against new logos."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from counterform.description import Description, tabulate
from counterform.query import Query
from counterform.signals import registry


class WatchSet:
    """Many queries, made ready to rule out at once the logos that cannot match them."""

    def __init__(self, watches: Mapping[str, tuple[Query, float]]) -> None:
        """From each watch's query and least score, by its name."""
        self._watches = dict(watches)
        self._keys = {key for query, _ in watches.values() for key in query.signals}
        self._names_by_key = defaultdict(list)
        prepared = defaultdict(list)
        for name, (query, min_score) in watches.items():
            for key, least in query.thresholds(min_score).items():
                self._names_by_key[key].append(name)
                prepared[key].append((query.prepared[key], least))
        self._screens = {key: registry.load(key).screen(own) for key, own in prepared.items()}

    def check(self, descriptions: Sequence[Description]) -> list[tuple[str, int, float]]:
        """Each watch's name, a position in `descriptions` and the score, wherever it is enough.

        They are in the order of positions, then names, with the scores that searches give.
        """
        blocks = tabulate(descriptions, self._keys)
        candidates = defaultdict(list)
        for key in self._screens.keys() & blocks.keys():
            for place, logos in self._screens[key](blocks[key]):
                candidates[self._names_by_key[key][place]].append(blocks[key].to_outer(logos))
        hits = []
        for name, lists in candidates.items():
            query, min_score = self._watches[name]
            logos = np.unique(np.concatenate(lists)) if len(lists) > 1 else lists[0]
            scores = query.combination.combine(query.score(blocks, logos))
            for logo, score in zip(logos.tolist(), scores.tolist(), strict=True):
                if score >= min_score:
                    hits.append((name, logo, score))
        return sorted(hits, key=lambda hit: (hit[1], hit[0]))
