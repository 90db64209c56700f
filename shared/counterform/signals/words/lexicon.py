"""How far each word can tell one mark from another.

`lexicon-1.txt.gz` has a line for each weight, in hundredths, followed by its words.
`tools/fit_words` makes it. A word that it lacks is taken as coined, and weighs 1.
"""

import gzip
import re
from functools import cache
from importlib.resources import files

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

COINED = 1.0
COMMON = 0.15  # no descriptive word, legal form or article weighs more
PLACE = 0.4
YEAR, NUMBER, LETTER = 0.1, 0.7, 0.2
COMPOUND = 0.6  # of common words written as one, such as CITYBANK

_YEAR = re.compile(r"(1[789]|20)\d\d")


def weight_of(letters: str, was_read: bool) -> float:
    """From 0 to 1. A long word that was read may be a common word with a letter misread."""
    if len(letters) == 1:
        return LETTER
    if letters in (weights := _weights()):
        return weights[letters]
    if letters.isdigit():
        return YEAR if _YEAR.fullmatch(letters) else NUMBER
    if was_read and len(letters) >= 7:
        errors = 1 + (len(letters) >= 11)
        if process.extractOne(
            letters, _long_common_words(), scorer=Levenshtein.distance, score_cutoff=errors
        ):
            return COMMON
    return COINED


def weight_of_phrase(letters: str) -> float | None:
    """The weight of two words that make one place or common word, such as TEL AVIV."""
    weight = _weights().get(letters, COINED)
    return weight if weight <= PLACE and len(letters) > 6 else None


def is_common(letters: str) -> bool:
    return _weights().get(letters, COINED) <= COMMON


@cache
def _weights() -> dict[str, float]:
    packed = (files(__package__) / "lexicon-1.txt.gz").read_bytes()
    lines = map(str.split, gzip.decompress(packed).decode().splitlines())
    return {word: int(weight) / 100 for weight, *words in lines for word in words}


@cache
def _long_common_words() -> list[str]:
    return [word for word in _weights() if len(word) >= 7 and is_common(word)]
