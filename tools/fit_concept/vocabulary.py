"""Reads `subjects.txt`, the things that the signal can name."""

import re
from pathlib import Path
from typing import NamedTuple


class Subject(NamedTuple):
    phrase: str  # "an owl"
    icon_names: tuple[str, ...]  # what icon sets call it, such as "paw-prints"
    is_named: bool  # False for plain shapes and lettering, which no explanation names


def read_subjects() -> list[Subject]:
    """The named subjects first, then the others."""
    text = re.sub(r"#.*", "", Path(__file__).with_name("subjects.txt").read_text())
    named, unnamed = text.replace("[named]", "").split("[unnamed]")
    return [
        _subject(entry.strip(), is_named=section is named)
        for section in (named, unnamed)
        for entry in section.split(",")
    ]


def _subject(entry: str, is_named: bool) -> Subject:
    names = entry.split("/")
    article = "an " if re.match(r"[aeio]|um|hour", names[0]) else "a "
    phrase = names[0][:-1] if names[0].endswith("*") else article + names[0]
    icon_names = tuple(name.rstrip("*").lower().replace(" ", "-") for name in names)
    return Subject(phrase, icon_names, is_named)
