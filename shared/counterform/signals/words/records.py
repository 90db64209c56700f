"""The bytes that the signal stores for a mark, which its kernels read in place.

| Bytes | Hold |
| --- | --- |
| any | The text, as `text.py` describes, and whether it was read |
| 16, if it was read | The box around the text: x, y, width and height, little-endian |
| 1 | The number of words |
| 4 for each word | Its weight and its prominence in hundredths; its letters and its sounds |
| any | All the words' spellings end to end, then all their sounds |
"""

import struct
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform.options import Box
from counterform.signals.words.splitting import MOST_LETTERS, MOST_WORDS, Word
from counterform.signals.words.text import END_OF_TEXT

Record = NDArray[np.uint8]
# (words + 1, 4). A row gives a word's weight and prominence, and where in the record its spelling
# and its sound start. They end where the next row's start.
Table = NDArray[np.int32]
WEIGHT, PROMINENCE, SPELLING, SOUND = range(4)

_BOX = struct.Struct("<4I")


def encode(
    text: str, words: Sequence[Word], prominences: Sequence[float], box: Box | None
) -> bytes:
    """`box` is where the text was read, or None if it was given."""
    pieces = [text.encode(), bytes([END_OF_TEXT, box is not None])]
    pieces += [_BOX.pack(*box) if box else b"", bytes([len(words)])]
    for word, prominence in zip(words, prominences, strict=True):
        sizes = len(word.spelling), len(word.sound)
        pieces.append(bytes([round(100 * word.weight), round(100 * prominence), *sizes]))
    pieces += [word.spelling.encode() for word in words] + [word.sound.encode() for word in words]
    return b"".join(pieces)


def box_of(data: bytes) -> Box | None:
    end = data.index(END_OF_TEXT)
    return Box(*_BOX.unpack_from(data, end + 2)) if data[end + 1] else None


def is_whole(data: bytes) -> bool:
    """Whether the kernels, which check no bounds, can safely read these bytes."""
    try:
        end = data.index(END_OF_TEXT)
        data[:end].decode()
        at = end + 2 + (0, _BOX.size)[data[end + 1]]
        count = data[at]
    except (ValueError, IndexError):
        return False
    rows, letters = data[at + 1 :][: 4 * count], data[at + 1 + 4 * count :]
    shares, sizes = rows[::4] + rows[1::4], rows[2::4] + rows[3::4]
    return (
        count <= MOST_WORDS
        and len(rows) == 4 * count
        and all(0 < share <= 100 for share in shares)
        and all(0 < size <= 2 * MOST_LETTERS for size in sizes)
        and sum(sizes) == len(letters)
        and (letters.isalnum() or not count)
    )


@njit(cache=True, nogil=True)
def new_table() -> Table:
    return np.empty((MOST_WORDS + 1, 4), np.int32)


@njit(cache=True, nogil=True)
def tabulate(record: Record, table: Table) -> tuple[int, bool]:
    """Fill `table` for this record. Returns its number of words, and whether it was read."""
    at = 0
    while record[at] != END_OF_TEXT:
        at += 1
    was_read = bool(record[at + 1])
    at += 18 if was_read else 2
    count = np.int64(record[at]).item()
    place = at + 1 + 4 * count
    for column in (SPELLING, SOUND):
        for word in range(count):
            table[word, column] = place
            place += record[at + 1 + 4 * word + column]
        table[count, column] = place
    for word in range(count):
        table[word, WEIGHT] = record[at + 1 + 4 * word]
        table[word, PROMINENCE] = record[at + 2 + 4 * word]
    return count, was_read
