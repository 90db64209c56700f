"""A word of any script as plain Latin letters: once as it looks, and once as it sounds."""

import re
from functools import lru_cache

from anyascii import anyascii

# Cyrillic and Greek capitals, and the Latin ones that they are drawn like.
_TWINS = dict(
    zip(
        "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0423\u0425\u0406\u0408\u0405"
        "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7",
        "abekmhopctyxijsabezhikmnoptyx",
        strict=True,
    )
)
# What designers put among Latin letters in place of one.
_STAND_INS = _TWINS | dict(zip("ΛΔΞΣΘΩЯИДΠ$@€£¥≡", "aaeeoornansaelye", strict=True))

# Respellings, applied in this order. They follow English, and keep the vowels: Metaphone and
# Soundex drop those, and so give one code to short words as far apart as KIA, COW and GO.
# The capitals stand for the sounds of ch, sh and th.
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        ("^[kgp]n", "n"),
        ("^wr", "r"),
        ("^(ps|x)(?=[aeiouy])", "s"),
        ("ight", "ite"),
        ("(?<=[aeiou])gh(?![aeiou])", ""),
        ("ph", "f"),
        ("(?<=[wrgkbd])h", ""),
        ("ch(?=[rln])|que$", "k"),
        ("t?ch|tsch|cz", "C"),
        ("sC|sh|ti(?=on)", "S"),
        ("th", "T"),
        ("c(?=[eiy])|z", "s"),
        ("qu(?=[aeiouy])", "kw"),
        ("[cq]", "k"),
        ("x", "ks"),
        ("dg(?=[eiy])", "j"),
        ("e[ea]|ie|ey$", "i"),
        ("o[ou]|ew$|ue$", "u"),
        ("oa|ow$|eau", "o"),
        ("y", "i"),
        ("(?<=[aeiou])h$", ""),
        ("(?<=[^aeiou])el$", "le"),
        (r"([a-zA-Z])\1+", r"\1"),
    )
]
_NUMBERS = ["sero", "wun", "tu", "Tri", "for", "five", "siks", "seven", "eit", "nine", "ten"]


@lru_cache(maxsize=4096)
def transliterate(character: str) -> str:
    """The lower-case Latin letters and digits for one character. There may be none."""
    return "".join(filter(str.isalnum, anyascii(character.casefold()).lower()))


def letters_of(word: str) -> tuple[list[str], list[str]]:
    """The Latin letters for each of a word's characters: as it looks, and as it is said.

    The two differ for a Cyrillic or Greek word whose every letter has a Latin twin. In a word that
    is partly Latin, a twin or a stand-in is both seen and said as the Latin letter.
    """
    said = [transliterate(character) for character in word]
    capitals = [character.upper() for character in word]
    if any(one.isascii() and one.isalpha() for one in word):
        said = [_STAND_INS.get(one, plain) for one, plain in zip(capitals, said, strict=True)]
    elif all(one in _TWINS for one in capitals):
        return [_TWINS[one] for one in capitals], said
    return said, said


def respell(letters: str) -> str:
    """One spelling for all the ways to write a sound: `seva` for CEVA, `kwik` for QUICK."""
    if letters.isdigit():
        return _NUMBERS[int(letters)] if letters == "10" or len(letters) == 1 else letters
    if not set(letters) & set("aeiouy"):  # initials are not said as a word
        return letters
    sounds = letters
    for pattern, sound in _SOUNDS:
        sounds = pattern.sub(sound, sounds)
    return sounds if len(sounds) > 2 or len(letters) < 4 else letters  # too little is left of IEEE
