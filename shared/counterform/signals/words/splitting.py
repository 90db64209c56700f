"""Dividing a mark's text into words, each with its spelling, its sound and its weight."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from counterform.signals.words import lexicon
from counterform.signals.words.alphabets import letters_of, respell

MOST_WORDS = 250  # so that a count fits in a byte
MOST_LETTERS = 40  # of one word; a longer run is cut into several

# Short common words that are often written as one with a name. Longer ones always count.
_AFFIXES = frozenset({"bank", "club", "corp", "gmbh", "labs", "shop", "soft", "tech", "ware"})
_DROPPED = re.compile("[®™©℠]")
# Matches the kinds of a text's characters, as `_kind` gives them.
_WORD = re.compile(
    r"(?<![a0'])a(?:[ .]{1,3}a(?![a0']))+"  # initials, as in F.C. or S A B R E
    r"|(?<![a0])0(?: 0(?![a0])){2,}"  # a widely spaced number
    r"|s*[a0](?:[a0]|['s]+(?=[a0])|(?<=a)s)*"  # a word, with any apostrophes and signs in it
    r"|h+"
)
_AND_BETWEEN_INITIALS = re.compile(r"(?<=\b\w) and (?=\w\b)", re.IGNORECASE)
# Digits that are a word of their own, unlike those of G00GLE.
_NUMBER = re.compile(r"^\d+(?=\D\D)|(?<=\D\D)\d+$|(?<=\D)\d{3,}")


class Word(NamedTuple):
    start: int  # in the cleaned text
    stop: int
    spelling: str  # lower-case Latin letters and digits
    sound: str
    weight: float  # from 0 to 1: see `lexicon.py`


def clean(text: str) -> str:
    """The text in Unicode's compatibility form, without invisible characters and ® or ™."""
    text = unicodedata.normalize("NFKC", _DROPPED.sub(" ", text))
    text = " ".join("".join(one for one in text if unicodedata.category(one) != "Cf").split())
    return _AND_BETWEEN_INITIALS.sub("&", text)


def split_words(cleaned: str, was_read: bool) -> list[Word]:
    """The words of a text from `clean`. One with no letter or digit, such as an emoji, is one."""
    spans = [found.span() for found in _WORD.finditer("".join(map(_kind, cleaned)))]
    words: list[Word] = []
    for start, stop in spans or [(0, len(cleaned))]:
        for word in _split_run(cleaned[start:stop], start, was_read):
            if words and (weight := lexicon.weight_of_phrase(words[-1].spelling + word.spelling)):
                last = words.pop()
                spelling = last.spelling + word.spelling
                words.append(Word(last.start, word.stop, spelling, respell(spelling), weight))
            else:
                words.append(word)
    if cleaned and not words:  # punctuation alone, which has no letters in any script
        code = cleaned.encode().hex()[:MOST_LETTERS]
        return [Word(0, len(cleaned), code, code, lexicon.COINED)]
    return words[:MOST_WORDS]


def _kind(character: str) -> str:
    """`a` for a letter, `h` for one of East Asia, `0` for a digit, `s` for a letter-like sign."""
    category = unicodedata.category(character)[0]
    if category in "LM":
        return "h" if unicodedata.east_asian_width(character) == "W" else "a"
    if character in "'\u2019`":
        return "'"
    return (
        "0"
        if category == "N"
        else "s"
        if character in "$@€£¥≡"
        else "."
        if character == "."
        else " "
    )


def _split_run(run: str, start: int, was_read: bool) -> Iterator[Word]:
    """The words in an unbroken run of characters: AKK007 and KODAKGROUP each hold two."""
    seen, said = letters_of(run)
    spoken = "".join(said)
    # The character at which to cut, for each number of letters that lie before it.
    characters = {count: place for place, count in enumerate(accumulate(map(len, said), initial=0))}
    done = first = 0
    for piece, weight in _pieces(spoken, was_read):
        done += len(piece)
        if (last := characters.get(done)) is not None:
            spelling, sound = "".join(seen[first:last]), "".join(said[first:last])
            if spelling:
                spelling, sound = spelling[: 2 * MOST_LETTERS], respell(sound)[: 2 * MOST_LETTERS]
                if last - first == 1:  # one Chinese character is several letters
                    weight = min(weight, lexicon.PLACE)
                yield Word(start + first, start + last, spelling, sound, weight)
            first = last


def _pieces(letters: str, was_read: bool) -> list[tuple[str, float]]:
    """The letters, cut around numbers and common words, with each piece's weight."""
    if len(letters) > MOST_LETTERS:
        starts = range(0, len(letters), MOST_LETTERS)
        return [(letters[at : at + MOST_LETTERS], lexicon.COINED) for at in starts]
    if number := _NUMBER.search(letters):
        cut = number.start() or number.end()
        return _pieces(letters[:cut], was_read) + _pieces(letters[cut:], was_read)
    weight = lexicon.weight_of(letters, was_read)
    if weight < lexicon.COINED:
        return [(letters, weight)]
    for length in range(len(letters) - 2, 3, -1):
        for cut, end in ((-length, letters[-length:]), (length, letters[:length])):
            rest = letters[:cut] if cut < 0 else letters[cut:]
            is_affix = lexicon.is_common(end) and (length > 4 or end in _AFFIXES)
            if is_affix and len(rest) >= (4 if length < 6 else 3 if length < 8 else 2):
                pieces = _pieces(letters[:cut], was_read) + _pieces(letters[cut:], was_read)
                if any(weight > lexicon.COMMON for _, weight in pieces):
                    return pieces
                return [(letters, lexicon.COMPOUND)]
    return [(letters, weight)]
