"""One sentence for the pair of words that decided a score."""

import unicodedata

from counterform.signals.words import scoring
from counterform.signals.words.lexicon import COMMON
from counterform.signals.words.splitting import Word, clean, split_words
from counterform.signals.words.text import text_of

_MOST_SHOWN = 60  # characters of one mark's words


def explain_pair(query: bytes, logo: bytes, pair: scoring.Pair) -> str:
    """`pair` is what `score_logos` gave for these two records."""
    relation = int(pair[scoring.RELATION])
    if relation == scoring.UNRELATED:
        return "The words are not alike."
    (text, words), (other_text, other_words) = _words(query), _words(logo)
    (first, stop), (other_first, other_stop) = (
        (int(pair[scoring.FIRST + side]), int(pair[scoring.STOP + side])) for side in (0, 1)
    )
    # Take in the neighbours that are related in the same way: KWIK KLEEN, not just KLEEN.
    before = _count_agreeing(words[:first][::-1], other_words[:other_first][::-1], relation)
    after = _count_agreeing(words[stop:], other_words[other_stop:], relation)
    run = words[first - before : stop + after]
    other_run = other_words[other_first - before : other_stop + after]
    part, other_part = _show(text, run), _show(other_text, other_run)
    if relation == scoring.SOUNDS_LIKE:
        return f"{part} sounds like {other_part}."
    if relation == scoring.SPELT_LIKE:
        names = (unicodedata.name(one, "") for one in part + other_part if one.isalpha())
        is_latin = all("LATIN" in name for name in names)
        verb = "is spelt" if is_latin else "reads"
        how = "like" if pair[scoring.STRENGTH] >= 0.5 else "a little like"
        return f"{part} {verb} {how} {other_part}."
    if relation == scoring.HOLDS:
        return f"{part} holds {other_part}."
    if relation == scoring.WITHIN:
        return f"{other_part} holds {part}."

    if not (part + other_part).isascii() and _letters(part) != _letters(other_part):
        said_alike = [word.sound for word in run] == [word.sound for word in other_run]
        verb = "reads as" if said_alike or len(run) != len(other_run) else "looks like"
        return f"{part} {verb} {other_part}."
    is_all, is_all_other = len(run) == len(words), len(other_run) == len(other_words)
    if sum(len(word.spelling) for word in run) == 1:
        return f"They share only the character {part}."
    if is_all and is_all_other:
        return f"Both read {part}."
    if all(word.weight <= COMMON for word in run):
        return f"They share {part}, which is common in marks."
    if is_all_other:
        return f"{_show(text, words)} holds {other_part}."
    if is_all:
        return f"{_show(other_text, other_words)} holds {part}."
    return f"Both hold {part}."


def _count_agreeing(words: list[Word], other_words: list[Word], relation: int) -> int:
    """How many words, from the first on, are the same or sound the same, as `relation` asks."""
    count = 0
    for word, other in zip(words, other_words, strict=False):
        is_same = word.spelling == other.spelling and relation == scoring.SAME
        if not (is_same or (word.sound == other.sound and relation == scoring.SOUNDS_LIKE)):
            break
        count += 1
    return count


def _words(record: bytes) -> tuple[str, list[Word]]:
    text, was_read = text_of(record)
    text = clean(text)
    return text, split_words(text, was_read)


def _show(text: str, words: list[Word]) -> str:
    """These words as the mark writes them, in capitals, as registers print marks."""
    shown = text[words[0].start : words[-1].stop].upper()
    return shown if len(shown) <= _MOST_SHOWN else shown[: _MOST_SHOWN - 1] + "…"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
