"""The best matches for a query: each signal shortlists, and every signal scores the union."""

from collections.abc import Mapping, Sequence

import numpy as np

from counterform.arrays import Positions, cut_off
from counterform.index.block import Block, Stages, having
from counterform.query import Query, SignalScores, combine
from counterform.results import Match
from counterform.signals import registry
from counterform.signals.interface import Scored


def rank(
    query: Query, blocks: Sequence[Block], stages: Stages, limit: int | None, min_score: float
) -> list[Match]:
    """The best `limit` living logos that reach `min_score`, with ties in the order of ids."""
    shortlists: dict[Block, dict[str, Scored]] = {}
    for key in query.signals:
        for block, best in _shortlist(query, key, blocks, stages, limit, min_score).items():
            shortlists.setdefault(block, {})[key] = best
    found = []
    for block, lists in shortlists.items():
        logos, scores = _score_union(query, block, lists)
        for place, score in enumerate(combine(scores).tolist()):
            if score >= min_score:
                logo = int(logos[place])
                found.append((score, block.id_at(logo), block, logo, scores[:, place]))
    found.sort(key=lambda item: (-item[0], item[1]))
    return [
        Match(
            **vars(query.explain(block.signals, logo, scores)),
            rank=place,
            id=logo_id,
            metadata=block.metadata_at(logo),
        )
        for place, (_, logo_id, block, logo, scores) in enumerate(found[:limit], 1)
    ]


def _shortlist(
    query: Query,
    key: str,
    blocks: Sequence[Block],
    stages: Stages,
    limit: int | None,
    min_score: float,
) -> dict[Block, Scored]:
    """The list that this signal would give alone, with ties, as positions in each block."""
    if not (holders := having(blocks, key)):
        return {}
    own = [block.signals[key] for block in holders]
    found = registry.load(key).shortlist(
        query.prepared[key], own, stages.get(key), limit, min_score
    )
    least, best = cut_off([scores for _, scores in found], limit, min_score), {}
    for block, (logos, scores) in zip(holders, found, strict=True):
        if len(kept := np.flatnonzero(scores >= least)):
            best[block] = Scored(block.signals[key].to_outer(logos[kept]), scores[kept])
    return best


def _score_union(
    query: Query, block: Block, shortlists: Mapping[str, Scored]
) -> tuple[Positions, SignalScores]:
    """The logos on any of a block's shortlists, rising, and every signal's scores of them."""
    logos = np.unique(np.concatenate([listed.logos for listed in shortlists.values()]))
    scores = np.full((len(query.keys), len(logos)), np.nan, np.float32)
    for key, row in zip(query.keys, scores, strict=True):
        if key in shortlists:
            row[logos.searchsorted(shortlists[key].logos)] = shortlists[key].scores
        if (unscored := np.isnan(row)).any():
            row[unscored] = query.score_by(key, block.signals, logos[unscored])
    return logos, scores
