"""How alike two words are, in spelling or in sound, and whether one lies within the other.

Likeness is an edit distance in which some edits cost less: a look-alike character, a neighbouring
sound, a doubled letter, a plural. Words are arrays of ASCII codes.
"""

from itertools import permutations

import numpy as np
from numba import njit
from numpy.typing import NDArray

Letters = NDArray[np.uint8]

BY_SPELLING, BY_READ_SPELLING, BY_SOUND = range(3)  # the ways to price edits
LONGEST = 128  # of the words that `edit_cost` takes


def _substitutions(*prices: tuple[float, str]) -> NDArray[np.float64]:
    """What it costs to put one character for another: 1, unless they are in one priced group."""
    costs = np.ones((128, 128))
    for price, groups in ((2.0, "0123456789"), *prices):  # 1896 is not nearly 1898
        for group in groups.split():
            for one, other in permutations(group.encode(), 2):
                costs[one, other] = price
    np.fill_diagonal(costs, 0)
    return costs


_SUBSTITUTIONS = np.stack(
    [
        _substitutions((0.85, "aeiouy mn uv vw"), (0.3, "0o 1il 3e 4a 5s"), (0.7, "il")),
        _substitutions(
            (0.85, "aeiouy"),
            (0.6, "ce cg co do oq uv vy mn hn ef kx 3e 4a 6g 9g 7t"),
            (0.2, "0o 1il 5s 8b 2z"),
        ),
        _substitutions(
            (0.8, "aeiou bp td kg fv mn lr bv Tf Ts"), (0.5, "ei ou ae vw gj Tt CS Ss Ck ij")
        ),
    ]
)
_E, _H, _S = b"ehs"

# For two letters side by side, the one letter that they are drawn like, or 0.
_LIGATURES = np.zeros((128, 128), np.uint8)
for _first, _second, _letter in (b"rnm", b"vvw", b"cld", b"liu"):
    _LIGATURES[_first, _second] = _letter
_LIGATURE_COSTS = np.array([0.8, 0.3, 2])  # for each way of pricing


@njit(cache=True, nogil=True, inline="always")
def _omission(word: Letters, at: int, pricing: int) -> float:
    """What it costs that the other word lacks this letter."""
    letter, is_last = word[at], at == len(word) - 1
    if at and letter == word[at - 1] and letter >= 65:  # doubled, and not a digit
        return 0.4
    if is_last and at > 2 and (letter == _S or (letter == _E and pricing == BY_SOUND)):
        return 0.4
    if pricing == BY_READ_SPELLING and (is_last or at == 0):  # an emblem or ® taken for a letter
        return 0.7
    return 0.6 if pricing == BY_SOUND and letter == _H else 1.0


@njit(cache=True, nogil=True)
def edit_cost(one: Letters, other: Letters, pricing: int, rows: NDArray[np.float64]) -> float:
    """The cheapest way to edit one word into the other. `rows`, (4, LONGEST + 1), is scratch."""
    prices = _SUBSTITUTIONS[pricing]
    rows[0, 0] = 0
    for j in range(len(other)):
        rows[3, j] = _omission(other, j, pricing)
        rows[0, j + 1] = rows[0, j] + rows[3, j]
    earlier, last, this = 2, 0, 1
    for i in range(len(one)):
        omission = _omission(one, i, pricing)
        cost = rows[this, 0] = rows[last, 0] + omission
        for j in range(len(other)):
            cost = min(
                cost + rows[3, j],
                rows[last, j + 1] + omission,
                rows[last, j] + prices[one[i], other[j]],
            )
            if i and j and one[i] == other[j - 1] and one[i - 1] == other[j]:
                cost = min(cost, rows[earlier, j - 1] + 0.9)
            if i and _LIGATURES[one[i - 1], one[i]] == other[j]:
                cost = min(cost, rows[earlier, j] + _LIGATURE_COSTS[pricing])
            if j and _LIGATURES[other[j - 1], other[j]] == one[i]:
                cost = min(cost, rows[last, j - 1] + _LIGATURE_COSTS[pricing])
            rows[this, j + 1] = cost
        earlier, last, this = last, this, earlier
    return float(rows[last, len(other)])


@njit(cache=True, nogil=True)
def shared_start(one: Letters, other: Letters) -> int:
    count = 0
    while count < min(len(one), len(other)) and one[count] == other[count]:
        count += 1
    return count


@njit(cache=True, nogil=True)
def are_equal(one: Letters, other: Letters) -> bool:
    return len(one) == len(other) == shared_start(one, other)


@njit(cache=True, nogil=True)
def closeness(one: Letters, other: Letters, cost: float) -> float:
    """From 0 to 1, for words that are `cost` apart. A reader notices most how a word begins."""
    cost *= 1.08 - 0.06 * min(shared_start(one, other), 6)
    kept = max(0.0, 1 - cost / max(len(one), len(other)))
    return float(kept * np.sqrt(kept))


@njit(cache=True, nogil=True)
def standing_within(part: Letters, whole: Letters) -> float:
    """From 0 to 1: how plainly `part` stands in the longer word. At either end is plainest."""
    if len(part) < 3 or len(part) >= len(whole):
        return 0.0
    plainness = 0.52 + 0.34 * min(len(part) - 2, 4) / 4
    if shared_start(part, whole) == len(part):
        return plainness + 0.1
    if shared_start(part, whole[-len(part) :]) == len(part):
        return plainness + 0.07
    for at in range(1, len(whole) - len(part)):
        if len(part) > 3 and shared_start(part, whole[at:]) == len(part):
            return plainness - 0.03
    return 0.0
