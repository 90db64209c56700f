"""The index: for each key, the logos whose words have it.

A mark's keys are its words' spellings and sounds, hashed, and the trigrams of their sounds. Common
words have no trigrams, so those lists stay short. A score is capped by the keys that two marks
share, and so the lists of a query's keys hold every logo that can reach a given score.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.arrays import Columns, Mask, Positions, Ragged, Scores, read_only
from counterform.signals.words.likeness import Letters
from counterform.signals.words.records import (
    SOUND,
    SPELLING,
    WEIGHT,
    Record,
    Table,
    new_table,
    tabulate,
)

Keys = NDArray[np.uint32]

# The most that a score can be with no key shared, with one trigram, and with more or a whole word.
CEILINGS = np.array([0, 0.7, 1], np.float32)

_WORD = 1 << 31  # set in the key of a whole word. A trigram's key is its three characters
_EDGE = 32  # the character before and after a word, in its trigrams
_ALPHABET = np.frombuffer(b"abdefghijklmnoprstuvwCST", np.uint8)  # of sounds


class KeyIndex(NamedTuple):
    keys: Keys  # rising
    starts: NDArray[np.uint32]  # the logos of `keys[k]` are `logos[starts[k]:starts[k + 1]]`
    logos: NDArray[np.uint32]
    key_counts: NDArray[np.uint8]  # of each logo, at most 255

    @classmethod
    def among(cls, columns: Columns) -> "KeyIndex":
        return cls(*(columns[f"index.{name}"] for name in cls._fields))

    @classmethod
    def build(cls, records: Ragged) -> "KeyIndex":
        entries = _list_entries(read_only(records.values), read_only(records.starts))
        entries.sort()
        keys, starts, logos, key_counts = _group_entries(entries, records.size)
        return cls(read_only(keys), read_only(starts), read_only(logos), read_only(key_counts))

    def as_columns(self) -> dict[str, NDArray[Any]]:
        return {f"index.{name}": column for name, column in self._asdict().items()}


@njit(cache=True, nogil=True)
def _hash(letters: Letters) -> int:
    """FNV-1a."""
    value = np.int64(2166136261)
    for letter in letters:
        value = (value ^ np.int64(letter)) * 16777619 & 0xFFFFFFFF
    return int(value | _WORD)


@njit(cache=True, nogil=True, inline="always")
def _trigram(sound: Letters, middle: int) -> int:
    before = np.int64(sound[middle - 1]) if middle else _EDGE
    after = np.int64(sound[middle + 1]) if middle + 1 < len(sound) else _EDGE
    return int(before << 16 | np.int64(sound[middle]) << 8 | after)


@njit(cache=True, nogil=True)
def list_keys(record: Record, table: Table, size: int, keys: Keys) -> int:
    """Write a mark's keys, some perhaps twice, and count them. They are fewer than its bytes."""
    count = heaviest = 0
    for word in range(size):
        heaviest = max(heaviest, table[word, WEIGHT])
    for word in range(size):
        weight = table[word, WEIGHT]
        if 16 * weight < heaviest:  # THE or LTD beside a name
            continue
        sound = record[table[word, SOUND] : table[word + 1, SOUND]]
        keys[count] = _hash(record[table[word, SPELLING] : table[word + 1, SPELLING]])
        keys[count + 1] = _hash(sound)
        count += 2
        if 3 * weight >= heaviest:
            for middle in range(len(sound)):
                keys[count + middle] = _trigram(sound, middle)
            count += len(sound)
    if size > 1:
        keys[count] = _hash(record[table[0, SPELLING] : table[size, SPELLING]])
        count += 1
    return count


def keys_of(record: Record) -> Keys:
    """One mark's keys, rising, each once."""
    table, keys = new_table(), np.empty(len(record), np.uint32)
    count = list_keys(record, table, tabulate(record, table)[0], keys)
    return read_only(np.unique(keys[:count]))


@njit(cache=True, nogil=True)
def _find(keys: Keys, key: int) -> int:
    """Where a key is among rising keys, or -1."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low if low < len(keys) and keys[low] == key else -1


@njit(cache=True, nogil=True)
def count_shared(keys: Keys, rising_keys: Keys) -> int:
    """Which of `CEILINGS` holds for two marks with these keys."""
    first = np.int64(-1)
    for key in keys:
        if key != first and _find(rising_keys, key) >= 0:
            if key & _WORD or first >= 0:
                return 2
            first = np.int64(key)
    return int(first >= 0)


@njit(cache=True, nogil=True)
def _list_entries(records: Record, starts: Positions) -> NDArray[np.int64]:
    """Each key of each logo, as the key times 2**31 plus the logo."""
    table, longest = new_table(), 0
    for logo in range(len(starts) - 1):
        longest = max(longest, starts[logo + 1] - starts[logo])
    keys = np.empty(longest, np.uint32)
    entries = np.empty(0, np.int64)
    for is_counting in (True, False):
        total = 0
        for logo in range(len(starts) - 1):
            record = records[starts[logo] : starts[logo + 1]]
            for place in range(list_keys(record, table, tabulate(record, table)[0], keys)):
                if not is_counting:
                    entries[total] = np.int64(keys[place]) << 31 | logo
                total += 1
        if is_counting:
            entries = np.empty(total, np.int64)
    return entries


@njit(cache=True, nogil=True)
def _group_entries(
    entries: NDArray[np.int64], size: int
) -> tuple[Keys, NDArray[np.uint32], NDArray[np.uint32], NDArray[np.uint8]]:
    """The columns of a `KeyIndex`, from its sorted entries."""
    keys, starts = np.empty(len(entries), np.uint32), np.empty(len(entries) + 1, np.uint32)
    logos, key_counts = np.empty(len(entries), np.uint32), np.zeros(size, np.uint8)
    key_count = count = 0
    last = -1
    for entry in entries:
        if entry >> 31 != last >> 31:
            keys[key_count], starts[key_count] = entry >> 31, count
            key_count += 1
        if entry != last:
            logo = logos[count] = entry & 0x7FFFFFFF
            key_counts[logo] = min(key_counts[logo] + 1, 255)
            count += 1
        last = entry
    starts[key_count] = count
    return keys[:key_count].copy(), starts[: key_count + 1].copy(), logos[:count].copy(), key_counts


@njit(cache=True, nogil=True)
def _tally(index: KeyIndex, keys: Keys, gains: NDArray[np.uint32]) -> NDArray[np.uint16]:
    """For each logo, the sum of the gains of those of `keys` that it has."""
    tallies = np.zeros(len(index.key_counts), np.uint16)
    for place, key in enumerate(keys):
        found = _find(index.keys, key)
        if found >= 0:
            gain = gains[place]
            for logo in index.logos[index.starts[found] : index.starts[found + 1]]:
                tallies[logo] = min(tallies[logo] + gain, 0xFFFF)
    return tallies


def find_reaching(index: KeyIndex, keys: Keys, alive: Mask, min_score: float) -> Positions:
    """Every living logo that shares enough of these keys to score above 0 and reach `min_score`."""
    tallies = _tally(index, keys, 1 + (keys >> 31))
    return read_only(np.flatnonzero((tallies > int(min_score > float(CEILINGS[1]))) & alive))


@njit(cache=True, nogil=True)
def find_promising(
    index: KeyIndex, keys: Keys, gains: NDArray[np.uint32], alive: Mask, most: int
) -> tuple[Positions, Scores]:
    """At most `most` living logos, rising, that gain most for their own number of keys."""
    tallies = _tally(index, keys, gains)
    scales = (1024 / np.sqrt(np.arange(4.0, 260.0))).astype(np.int64)
    counts, found = np.zeros(4096, np.int64), np.flatnonzero(tallies)
    for logo in found:
        promise = min(tallies[logo] * scales[index.key_counts[logo]] >> 8, 4095) * alive[logo]
        tallies[logo] = promise
        counts[promise] += 1
    cut, room = 4095, most
    while cut > 1 and counts[cut] < room:
        room -= counts[cut]
        cut -= 1
    count = 0
    for logo in found:
        if tallies[logo] > cut or (tallies[logo] == cut and room > 0):
            room -= tallies[logo] == cut
            found[count] = logo
            count += 1
    return found[:count], tallies[found[:count]].astype(np.float32)


@njit(cache=True, nogil=True)
def list_lookups(record: Record) -> tuple[Keys, NDArray[np.uint32]]:
    """The keys to look up for a query's best matches, and what a logo gains by having each.

    Beside its own keys these are the words that it holds, and those one edit from its own: for a
    short word, too many logos share a trigram for trigrams to find them.
    """
    table = new_table()
    size = tabulate(record, table)[0]
    gains = {0: 0.0}  # no key is 0; it gives numba the types
    heaviest = table[:size, WEIGHT].max() if size else 1
    for word in range(size):
        weight = table[word, WEIGHT] / heaviest
        spelling = record[table[word, SPELLING] : table[word + 1, SPELLING]]
        sound = record[table[word, SOUND] : table[word + 1, SOUND]]
        _offer(gains, _hash(spelling), 12 * weight)
        _offer(gains, _hash(sound), 12 * weight)
        for stop in range(word + 2, min(word + 4, size) + 1):
            _offer(gains, _hash(record[table[word, SPELLING] : table[stop, SPELLING]]), 12.0)
        if weight < 1 / 3:
            continue
        for middle in range(len(sound)):
            _offer(gains, _trigram(sound, middle), weight * 12 / (len(sound) + 1))
        if size > 12 or len(sound) > 14:
            continue
        for length in range(3, len(spelling)):
            for at in range(len(spelling) - length + 1):
                _offer(gains, _hash(spelling[at : at + length]), weight * min(length - 2, 4))
        edited = np.empty(len(sound) + 1, np.uint8)
        for at in range(len(sound) + 1):
            edited[:at], edited[at + 1 :] = sound[:at], sound[at:]
            for letter in _ALPHABET:
                edited[at] = letter
                _offer(gains, _hash(edited), 4 * weight)
            if at < len(sound):
                edited[at:-1] = sound[at:]
                for letter in _ALPHABET:
                    edited[at] = letter
                    _offer(gains, _hash(edited[:-1]), 4 * weight)
                edited[at:-2] = sound[at + 1 :]
                _offer(gains, _hash(edited[:-2]), 4 * weight)
    if size > 1:
        _offer(gains, _hash(record[table[0, SPELLING] : table[size, SPELLING]]), 48.0)
    keys, amounts = np.empty(len(gains), np.uint32), np.empty(len(gains), np.uint32)
    for place, (key, gain) in enumerate(gains.items()):
        keys[place], amounts[place] = key, 1 + int(8 * gain)
    return keys, amounts


@njit(cache=True, nogil=True)
def _offer(gains: dict[int, float], key: int, gain: float) -> None:
    if key not in gains or gains[key] < gain:
        gains[key] = gain
