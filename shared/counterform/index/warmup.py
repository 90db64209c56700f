"""A rehearsal on a tiny index, which compiles or loads every kernel so that no job waits."""

import cv2
import numpy as np

from counterform.artwork import Artwork
from counterform.description import describe_artwork
from counterform.index.core import Index
from counterform.index.watches import WatchSet
from counterform.options import METHOD_NAMES, SIGNAL_OF_METHOD, MatchOptions
from counterform.query import make_query, query_of
from counterform.signals import registry


def warm_up() -> None:
    """Describe, filter, search and watch once with every signal in the registry."""
    drawing = np.full((96, 160, 3), 255, np.uint8)
    cv2.circle(drawing, (40, 48), 28, (0, 0, 160), 12)
    cv2.rectangle(drawing, (100, 24), (148, 72), (0, 0, 0), cv2.FILLED)
    artwork = Artwork(cv2.imencode(".png", drawing)[1].tobytes())
    for key in registry.SIGNALS:
        index, description = Index.of_keys([key]), describe_artwork(artwork, [key])
        index.add("logo", description, {"kind": "drawn"})
        name = registry.name_of(key)
        for method in METHOD_NAMES:
            if SIGNAL_OF_METHOD.get(method, name) == name:
                query = make_query(artwork, MatchOptions(method=method), [key])
                index.rank(query, limit=1, filter={"kind": "drawn"})
        WatchSet({"watch": (query_of(description), 0)}).check([description])
        registry.load(key).warm_up(artwork)
