"""Groups of near-identical logos, without comparing all pairs.

Each signal that has a duplicates test proposes pairs. The likeliest pairs join their groups first,
but only if every logo that joins passes the tests against the group's leader, so resemblance
cannot be passed along a chain. The living logos are numbered from 0 through all the blocks.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from counterform import arrays
from counterform.arrays import Positions
from counterform.index.block import Block, having
from counterform.signals import registry
from counterform.signals.interface import DuplicateTest

Progress = Callable[[int, int], None]  # logos' worth of work that is done, and logos in all


class _Judge(NamedTuple):
    """A signal's test, which numbers only the logos that have that signal."""

    test: DuplicateTest
    logos: Positions  # our number for each of its numbers
    own_numbers: Positions  # its number for each of ours, or -1


def find(
    blocks: Sequence[Block], keys: Iterable[str], min_score: float | None, progress: Progress | None
) -> list[list[str]]:
    """The groups as lists of ids, largest first, each with its leader first."""
    total = sum(block.size for block in blocks)

    def report(share: float, step: int = 0, steps: int = 1) -> None:
        if progress:
            progress(int((step + share) / steps * total), total)

    report(0)
    judges = [judge for key in keys if (judge := _judge(blocks, key, min_score))]
    groups = _Groups(total, judges)
    for at, judge in enumerate(judges):
        _join_pairs(groups, judge, partial(report, step=at, steps=len(judges)))
    report(1)
    places = [(block, np.flatnonzero(block.alive)) for block in blocks]
    ends = np.cumsum([block.size for block in blocks])

    def id_of(logo: int) -> str:
        at = int(ends.searchsorted(logo, "right"))
        block, positions = places[at]
        return block.id_at(positions[logo - ends[at]])

    named = [
        [id_of(leader), *sorted(map(id_of, rest))] for leader, *rest in groups.members.values()
    ]
    return sorted(named, key=lambda ids: (-len(ids), ids[0]))


def _judge(blocks: Sequence[Block], key: str, min_score: float | None) -> _Judge | None:
    holders = {block: block.signals[key] for block in having(blocks, key)}
    if sum(own.size for own in holders.values()) < 2:
        return None
    test = registry.load(key).duplicate_test(list(holders.values()), min_score)
    if test is None:
        return None
    numbers = dict(zip(blocks, arrays.new_positions([b.alive for b in blocks]), strict=True))
    logos = np.concatenate([numbers[b][own.to_outer(own.positions)] for b, own in holders.items()])
    own_numbers = np.full(sum(block.size for block in blocks), -1)
    own_numbers[logos] = np.arange(len(logos))
    return _Judge(test, logos.astype(np.int64), own_numbers)


class _Groups:
    """Each logo starts as the leader of its own group."""

    def __init__(self, count: int, judges: Sequence[_Judge]) -> None:
        self._judges = judges
        self.leaders = np.arange(count)
        self.members: dict[int, list[int]] = {}  # by leader, who is first; groups of 2 or more
        self._apart: set[tuple[int, int]] = set()

    def join(self, one: int, other: int) -> bool:
        """Move the smaller of their groups into the larger, if all of it matches the leader."""
        first, second = sorted((int(self.leaders[one]), int(self.leaders[other])))
        if first == second or (first, second) in self._apart:
            return False
        larger, smaller = self.members.get(first, [first]), self.members.get(second, [second])
        if len(larger) < len(smaller):
            larger, smaller = smaller, larger
        if not self._all_match(larger[0], smaller):
            self._apart.add((first, second))
            return False
        self.members.pop(smaller[0], None)
        self.members[larger[0]] = larger
        larger += smaller
        self.leaders[smaller] = larger[0]
        return True

    def _all_match(self, leader: int, logos: list[int]) -> bool:
        """Each logo must share a tested signal with the leader, and pass the test of every such."""
        tested = np.zeros(len(logos), np.bool_)
        for test, _, own_numbers in self._judges:
            own = own_numbers[logos]
            if own_numbers[leader] >= 0 and (has_it := own >= 0).any():
                if not test.holds(int(own_numbers[leader]), own[has_it]):
                    return False
                tested |= has_it
        return bool(tested.all())


def _join_pairs(groups: _Groups, judge: _Judge, report: Callable[[float], None]) -> None:
    """Join the pairs that one signal proposes, in rounds, until no group grows."""
    active, done, share = np.arange(len(judge.logos)), 0.0, 0.9

    def report_round(fraction: float) -> None:
        report(done + share * fraction)

    while len(active) > 1:
        pairs = judge.logos[judge.test.pairs(active, lambda found: report_round(found / 2))]
        grown = False
        for step, (one, other) in enumerate(pairs):
            grown |= groups.join(int(one), int(other))
            if step % 1024 == 0:
                report_round((1 + step / len(pairs)) / 2)
        # A logo's few nearest may all have been its own copies, which hid the next group from it.
        leaders = judge.own_numbers[np.unique(groups.leaders[pairs])]
        active = leaders[leaders >= 0] if grown else active[:0]
        done, share = done + share, (1 - done - share) / 2
