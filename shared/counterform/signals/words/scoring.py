"""The score of two marks' words.

Each word of one mark is paired with the word, or run of words, most like it in the other. The
score is the best, over those pairs, of three factors:

- the pair's *strength*: 1 for the same letters, and less for a likeness;
- the *evidence* in all that is paired, which is little for common or short words;
- the *cover*: how much of each mark is paired, by its words' weight and prominence.

It is the same in either direction. docs/words.md has examples of the scale.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Positions, Scores
from counterform.signals.words.keys import CEILINGS, Keys, count_shared, list_keys
from counterform.signals.words.likeness import (
    BY_READ_SPELLING,
    BY_SOUND,
    BY_SPELLING,
    LONGEST,
    Letters,
    are_equal,
    closeness,
    edit_cost,
    standing_within,
)
from counterform.signals.words.records import (
    PROMINENCE,
    SOUND,
    SPELLING,
    WEIGHT,
    Record,
    Table,
    new_table,
    tabulate,
)
from counterform.signals.words.splitting import MOST_WORDS

# How the two sides of a pair are related.
UNRELATED, SAME, SOUNDS_LIKE, SPELT_LIKE, HOLDS, WITHIN = range(6)

# The columns of a pair. The first six come in twos, for the query and for the logo: the first word
# of the run, the word after its last, and the share of its letters that the pair accounts for.
FIRST, STOP, _SHARE, STRENGTH, _WEIGHT, _LETTERS, RELATION, _COLUMNS = 0, 2, 4, 6, 7, 8, 9, 10
Pair = NDArray[np.float64]

_WEAKEST = 0.25  # the least strength of a pair
_BEST_SPELLING, _BEST_SOUND = 0.93, 0.86  # the strength of a likeness with next to no edits
_BEST_IN_PART = 0.96  # the most that a pair can score if it is not the whole of both marks
_EVIDENCE_BY_LETTERS = np.array([0, 0.2, 0.5, 0.75, 0.92, 1])
# Two marks that are wholly alike conflict even if their words are short or ordinary. That holds
# less as none, one or both were read, since reading may have missed the words that differ.
_TRUST_IN_WHOLES = np.array([1, 0.8, 0.3])


class _Mark(NamedTuple):
    record: Record
    table: Table
    size: int  # in words
    was_read: bool


@njit(cache=True, nogil=True)
def score_logos(
    query: Record, query_keys: Keys, records: Record, starts: Positions, logos: Positions
) -> tuple[Scores, Pair]:
    """The scores of some logos in a ragged array of records, and the last one's deciding pair.

    A score is capped by the keys that the two marks share, and is 0 if they share none. That is
    what makes the index in `keys.py` exact.
    """
    scores, deciding = np.zeros(len(logos), np.float32), np.zeros(_COLUMNS)
    query_table, table = new_table(), new_table()
    size, was_read = tabulate(query, query_table)
    one = _Mark(query, query_table, size, was_read)
    pairs, rows = np.empty((2, MOST_WORDS, _COLUMNS)), np.empty((4, LONGEST + 1))
    keys = np.empty(256, np.uint32)
    for place, logo in enumerate(logos):
        record = records[starts[logo] : starts[logo + 1]]
        size, was_read = tabulate(record, table)
        if len(keys) < len(record):
            keys = np.empty(len(record), np.uint32)
        ceiling = CEILINGS[count_shared(keys[: list_keys(record, table, size, keys)], query_keys)]
        if ceiling > 0:
            other = _Mark(record, table, size, was_read)
            _pair_words(one, other, pairs, rows)
            scores[place] = min(ceiling, _score_pairs(one, other, pairs, deciding))
    return scores, deciding


@njit(cache=True, nogil=True, inline="always")
def _run(mark: _Mark, column: int, first: int, stop: int) -> Letters:
    """The spellings, or the sounds, of some words that follow each other, end to end."""
    return mark.record[mark.table[first, column] : mark.table[stop, column]]


@njit(cache=True, nogil=True)
def _pair_words(
    one: _Mark, other: _Mark, pairs: NDArray[np.float64], rows: NDArray[np.float64]
) -> None:
    """Fill `pairs[side, word]` with the strongest pair that the word is in.

    A word is tried against each word of the other mark, and against each run of about its length,
    so that spaces do not matter. So are two words against two, for a space that has moved.
    """
    pairs[0, : one.size], pairs[1, : other.size] = 0, 0
    if are_equal(_run(one, SPELLING, 0, one.size), _run(other, SPELLING, 0, other.size)):
        _try_pair(one, 0, one.size, other, 0, other.size, pairs, rows)
        return
    mine, theirs = one.table, other.table
    for i in range(one.size):
        for j in range(other.size):
            _try_pair(one, i, i + 1, other, j, j + 1, pairs, rows)
            length = mine[i + 1, SPELLING] - mine[i, SPELLING]
            other_length = theirs[j + 1, SPELLING] - theirs[j, SPELLING]
            for stop in range(i + 2, one.size + 1):
                excess = mine[stop, SPELLING] - mine[i, SPELLING] - other_length
                if excess > 1 + other_length // 6:
                    break
                if excess >= -2:
                    _try_pair(one, i, stop, other, j, j + 1, pairs, rows)
            for stop in range(j + 2, other.size + 1):
                excess = theirs[stop, SPELLING] - theirs[j, SPELLING] - length
                if excess > 1 + length // 6:
                    break
                if excess >= -2:
                    _try_pair(one, i, i + 1, other, j, stop, pairs, rows)
            if (
                i + 2 <= one.size
                and j + 2 <= other.size
                and are_equal(_run(one, SPELLING, i, i + 2), _run(other, SPELLING, j, j + 2))
            ):
                _try_pair(one, i, i + 2, other, j, j + 2, pairs, rows)


@njit(cache=True, nogil=True)
def _try_pair(
    one: _Mark,
    first: int,
    stop: int,
    other: _Mark,
    other_first: int,
    other_stop: int,
    pairs: NDArray[np.float64],
    rows: NDArray[np.float64],
) -> None:
    """Compare two runs of words, and keep the pair for each word that has no stronger one."""
    spelling = _run(one, SPELLING, first, stop)
    other_spelling = _run(other, SPELLING, other_first, other_stop)
    sound, other_sound = _run(one, SOUND, first, stop), _run(other, SOUND, other_first, other_stop)
    was_read = one.was_read or other.was_read
    # Nobody sees ART in SMART: a real word, or a run of words, hides what it holds.
    openness = (
        1.0 if stop - first == 1 and one.table[first, WEIGHT] == 100 else 0.75,
        1.0 if other_stop - other_first == 1 and other.table[other_first, WEIGHT] == 100 else 0.75,
    )
    relation, strength = _relate(
        spelling, other_spelling, sound, other_sound, openness, was_read, rows
    )
    if strength < _WEAKEST:
        return
    weight = _weigh(one.table, first, stop, relation)
    other_weight = _weigh(other.table, other_first, other_stop, relation)
    letters = min(len(spelling), len(other_spelling))
    share = other_share = 1.0
    if relation == HOLDS:
        share = letters / len(spelling)
    elif relation == WITHIN:
        other_share = letters / len(other_spelling)
    elif relation == SAME and stop - first == other_stop - other_first == 1:
        strength *= 1 if are_equal(sound, other_sound) else 0.95  # look-alikes in two scripts
    elif relation == SOUNDS_LIKE and max(weight, other_weight) < 1:
        strength *= 0.9  # two real words, such as SHEEP and SHIP, are told apart by their meanings
    for side, start, end in ((0, first, stop), (1, other_first, other_stop)):
        for word in range(start, end):
            pair = pairs[side, word]
            if strength > pair[STRENGTH]:
                pair[FIRST], pair[FIRST + 1] = first, other_first
                pair[STOP], pair[STOP + 1] = stop, other_stop
                pair[_SHARE], pair[_SHARE + 1] = share, other_share
                pair[STRENGTH], pair[_WEIGHT] = strength, min(weight, other_weight)
                pair[_LETTERS], pair[RELATION] = letters, relation


@njit(cache=True, nogil=True)
def _relate(
    spelling: Letters,
    other_spelling: Letters,
    sound: Letters,
    other_sound: Letters,
    openness: tuple[float, float],
    was_read: bool,
    rows: NDArray[np.float64],
) -> tuple[int, float]:
    """The strongest relation between two words, and its strength.

    `openness` is how plainly each of the two shows a word that lies within it.
    """
    if are_equal(spelling, other_spelling):
        return SAME, 1.0
    relation, strength = HOLDS, openness[0] * standing_within(other_spelling, spelling)
    if strength == 0:
        relation, strength = WITHIN, openness[1] * standing_within(spelling, other_spelling)
    if _may_be_alike(spelling, other_spelling):
        pricing = BY_READ_SPELLING if was_read else BY_SPELLING
        cost = edit_cost(spelling, other_spelling, pricing, rows)
        spelt = _BEST_SPELLING * closeness(spelling, other_spelling, cost)
        # A word that holds another has less cover, which costs it about a tenth.
        if spelt > 0.9 * strength:
            relation, strength = SPELT_LIKE, max(spelt, 0.9 * strength)
    if _may_be_alike(sound, other_sound):
        cost = edit_cost(sound, other_sound, BY_SOUND, rows)
        heard = _BEST_SOUND * closeness(sound, other_sound, cost)
        heard *= min(1, 0.4 + 0.2 * min(len(sound), len(other_sound)))  # many words sound like I
        if heard > strength or (cost == 0 and strength > 0):
            relation, strength = SOUNDS_LIKE if cost <= 0.5 else SPELT_LIKE, max(heard, strength)
    return relation, strength


@njit(cache=True, nogil=True)
def _may_be_alike(one: Letters, other: Letters) -> bool:
    """A quick test that spares most edit distances: like lengths, and half the letters shared."""
    longer, shorter = max(len(one), len(other)), min(len(one), len(other))
    if longer > min(LONGEST, 2 * shorter - 1) and longer > 1:
        return False
    mine = theirs = shared = 0
    for letter in one:
        mine |= 1 << (letter & 63)
    for letter in other:
        theirs |= 1 << (letter & 63)
        shared += mine >> (letter & 63) & 1
    for letter in one:
        shared += theirs >> (letter & 63) & 1
    return 2 * shared > len(one) + len(other)


@njit(cache=True, nogil=True)
def _weigh(table: Table, first: int, stop: int, relation: int) -> float:
    """The weight of a run of words.

    If its letters are all matched, its words' weights add up. A likeness may rest on its common
    words alone, so then it has the mean weight of its letters.
    """
    total = by_letters = 0
    for word in range(first, stop):
        total += table[word, WEIGHT]
        by_letters += table[word, WEIGHT] * (table[word + 1, SPELLING] - table[word, SPELLING])
    if relation == SAME:
        return min(total, 100) / 100
    return float(by_letters / (table[stop, SPELLING] - table[first, SPELLING]) / 100)


@njit(cache=True, nogil=True)
def _score_pairs(one: _Mark, other: _Mark, pairs: NDArray[np.float64], deciding: Pair) -> float:
    """The best score that any word's pair gives. That pair is copied to `deciding`."""
    best, trust = 0.0, _TRUST_IN_WHOLES[int(one.was_read) + int(other.was_read)]
    for side, size in enumerate((one.size, other.size)):
        for word in range(size):
            pair = pairs[side, word]
            if pair[STRENGTH] <= best:
                continue
            cover, support = _cover(one, pairs, 0, pair)
            other_cover, other_support = _cover(other, pairs, 1, pair)
            less, more = min(cover, other_cover), max(cover, other_cover)
            evidence = min(1.0, _evidence(pair) + min(support, other_support))
            doubt = 0.2 if pair[_LETTERS] == 1 else 0.6 if pair[_LETTERS] == 2 and trust < 1 else 1
            if one.was_read and other.was_read:  # two crests of which only 1948 was legible
                doubt *= min(1, 2 * pair[_WEIGHT])
            evidence += (1 - evidence) * trust * doubt * less**6
            score = pair[STRENGTH] * np.sqrt(evidence) * more**0.4 * (0.62 + 0.38 * less)
            if pair[STOP] - pair[FIRST] < one.size or pair[STOP + 1] - pair[FIRST + 1] < other.size:
                score = min(score, _BEST_IN_PART)
            if score > best:
                best, deciding[:] = score, pair
    return best


@njit(cache=True, nogil=True, inline="always")
def _evidence(pair: Pair) -> float:
    return float(pair[_WEIGHT] * _EVIDENCE_BY_LETTERS[min(int(pair[_LETTERS]), 5)])


@njit(cache=True, nogil=True)
def _cover(mark: _Mark, pairs: NDArray[np.float64], side: int, main: Pair) -> tuple[float, float]:
    """The share of a mark that is paired, and the evidence of its pairs other than `main`.

    The words of `main` count in full, since its strength is a factor of its own.
    """
    total = covered = support = 0.0
    for word in range(mark.size):
        size = float(mark.table[word, WEIGHT] * mark.table[word, PROMINENCE])
        total += size
        pair = pairs[side, word]
        if main[FIRST + side] <= word < main[STOP + side]:
            covered += size * main[_SHARE + side]
        elif pair[STRENGTH] > 0.5:
            firmness = min(1, pair[STRENGTH] / max(main[STRENGTH], _BEST_SOUND)) ** 2
            covered += size * pair[_SHARE + side] * firmness
            support += _evidence(pair) * firmness / (pair[STOP + side] - pair[FIRST + side])
    return covered / total, support
