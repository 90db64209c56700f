"""Reads a CSV of right answers, and finds the marks that it names. Its header tells its kind.

- A truth file: `expected`, a mark of the gallery, for each `query` (an image), `text` or `subject`.
- A class file: the `class` of each `id`.
- A conflicts file: the words of an `earlier` mark, for the words of each that was `filed`.
- A reading file: the `text` that each `query` image shows.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from counterform.errors import CounterformError
from counterform.evaluation.gallery import Mark
from counterform.files.ids import default_id, word_mark_id
from counterform.files.tables import Row, Table, csv_error, read_table

_SYNONYMS = {"expected": ["answer", "target"], "id": ["file", "filename"], "class": ["label"]}


class Question(NamedTuple):
    query: Mark
    track: str | None
    expected: list[str]  # ids; finding any of them is right


class Truth(NamedTuple):
    questions: list[Question]
    more_marks: dict[str, Mark]  # right answers that the gallery lacks, and that join it


class Classes(NamedTuple):
    class_of: dict[str, str | None]  # by gallery id; a logo of no class is only a distractor


class Readings(NamedTuple):
    text_of: dict[Path, str]


Answers = Truth | Classes | Readings


class _Gallery:
    """Finds the marks that a cell names."""

    def __init__(self, marks: Mapping[str, Mark]) -> None:
        self.marks = marks
        self._alike: dict[str, list[str]] = defaultdict(list)
        self._by_words: dict[str, list[str]] = defaultdict(list)
        for id, mark in marks.items():
            for spelling in {id.casefold(), id.rpartition(".")[0].casefold() if mark.path else ""}:
                self._alike[spelling].append(id)
            if mark.text:
                self._by_words[_plain(mark.text)].append(id)

    def find(self, row: Row, column: str) -> str:
        """By its id, also in another letter case or without its extension, or else by its words."""
        cell = _cell(row, column)
        name = cell if cell in self.marks else default_id(cell)
        if name in self.marks:
            return name
        found = (name and self._alike[name.casefold()]) or self.with_words(cell)
        if len(found) > 1:
            raise csv_error(row.line, f"names {name!r}, which may be any of {found}. Name one.")
        if not found:
            raise _missing(row, f"{name!r}, which is not in the gallery")
        return found[0]

    def with_words(self, text: str) -> list[str]:
        return self._by_words.get(_plain(text), [])


def read_answers(path: Path, gallery: Mapping[str, Mark]) -> Answers:
    data, refusals = path.read_bytes(), []
    for required, read in _KINDS.items():
        synonyms = {name: others for name, others in _SYNONYMS.items() if name in required}
        try:
            table = read_table(data, required, synonyms)
        except CounterformError as error:
            refusals.append(error)
            continue
        if next(table.rows(), None) is None:
            raise CounterformError("invalid_csv", f"{path.name} lists no queries.")
        return read(table, path.parent, _Gallery(gallery))
    for refusal in refusals:
        if refusal.detail.startswith("Line "):  # the header was not the trouble
            raise refusal
    raise CounterformError(
        "invalid_csv",
        f"{path.name} needs a header with the columns query and expected (a truth file, where text "
        "or subject may stand for query), id and class, filed and earlier, or query and text. Add "
        "one, and save the file as CSV UTF-8.",
    )


def _truth(table: Table, folder: Path, gallery: _Gallery) -> Truth:
    answers = []
    for row in table.rows():
        path = _image(row, folder) if "query" in row.cells else None
        text = row.cells.get("text")
        # Beside an image or words, a subject is only a note on the row.
        subject = None if path or text else row.cells.get("subject")
        if not (path or text or subject):
            raise csv_error(row.line, "has nothing under query, text or subject.")
        answers.append((row, Mark(path, text, subject), [gallery.find(row, "expected")]))
    return Truth(_questions(answers), {})


def _conflicts(table: Table, _: Path, gallery: _Gallery) -> Truth:
    answers, more_marks = [], dict[str, Mark]()
    for row in table.rows():
        earlier = _cell(row, "earlier")
        if not (expected := gallery.with_words(earlier)):
            expected = [id := f"earlier/{_plain(earlier)}"]  # no id of a gallery has a /
            more_marks.setdefault(id, Mark(text=earlier))
        answers.append((row, Mark(text=_cell(row, "filed")), expected))
    return Truth(_questions(answers), more_marks)


def _questions(answers: list[tuple[Row, Mark, list[str]]]) -> list[Question]:
    """From each row's query and right answers. Rows with one query and track make one question."""
    questions: dict[tuple[Mark, str | None], dict[str, None]] = {}
    spellings: dict[str, str] = {}
    for row, query, expected in answers:
        track = _label(row, "track", spellings)
        questions.setdefault((query, track), {}).update(dict.fromkeys(expected))
    return [Question(query, track, list(ids)) for (query, track), ids in questions.items()]


def _readings(table: Table, folder: Path, _: _Gallery) -> Readings:
    text_of: dict[Path, str] = {}
    for row in table.rows():
        path, text = _image(row, folder), row.cells.get("text", "")
        if text_of.setdefault(path, text) != text:
            raise csv_error(row.line, f"gives {path.name!r} a second text. Keep one.")
    return Readings(text_of)


def _classes(table: Table, _: Path, gallery: _Gallery) -> Classes:
    class_of: dict[str, str | None] = {}
    spellings: dict[str, str] = {}
    for row in table.rows():
        logo_id, name = gallery.find(row, "id"), _label(row, "class", spellings)
        if class_of.setdefault(logo_id, name) != name:
            raise csv_error(row.line, f"gives {logo_id!r} a second class. Keep one.")
    if not any(class_of.values()):
        raise CounterformError("invalid_csv", "The class file gives no logo a class.")
    return Classes(class_of)


# Each kind's columns, as `read_table` takes them, in the order in which they are looked for.
_KINDS: dict[tuple[str | tuple[str, ...], ...], Callable[[Table, Path, _Gallery], Answers]] = {
    (("query", "text", "subject"), "expected"): _truth,
    ("id", "class"): _classes,
    ("filed", "earlier"): _conflicts,
    ("query", "text"): _readings,
}


def _image(row: Row, folder: Path) -> Path:
    name = _cell(row, "query").replace("\\", "/")
    if not (path := folder / name).is_file():
        raise _missing(row, f"the query {name!r}, which is not a file in {folder}")
    return path


def _plain(text: str) -> str:
    return word_mark_id(text).casefold()


def _label(row: Row, column: str, spellings: dict[str, str]) -> str | None:
    """Labels that differ only in letter case, width or a full stop are one, spelt as at first."""
    if not (label := row.cells.get(column)):
        return None
    return spellings.setdefault(normalize("NFKC", label).casefold().removesuffix("."), label)


def _cell(row: Row, column: str) -> str:
    if column not in row.cells:
        raise csv_error(row.line, f"has nothing under {column}.")
    return row.cells[column]


def _missing(row: Row, what: str) -> CounterformError:
    return CounterformError("missing_file", f"Line {row.line} of the CSV names {what}.")
