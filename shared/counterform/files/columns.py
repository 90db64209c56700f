"""One metadata column of an import's CSV.

`counterform.values` says what a single value means. A column adds what only many cells can show:
whether it holds dates at all, whether they put the day or the month first, and whether a comma
divides codes or marks decimals.
"""

import re

from counterform.dates import read_date
from counterform.files.tables import csv_error
from counterform.values import Field, is_harmless_beside_dates, is_list_of_codes, read_list

_MARKED = re.compile(r"(.+?)_?\((list|text)\)")
_PLACEHOLDERS = {"-", "?", "n/a", "#n/a", "na", "none", "null", "pending", "tbd", "unknown"}

_Example = tuple[int, str]  # a line and its value


class Column:
    """Read in two passes: `observe` every cell, `settle`, and then `value` converts any cell.

    `header` is the column's name, which may end in `(list)` or `(text)` to say what it holds.
    """

    def __init__(self, header: str) -> None:
        marked = _MARKED.fullmatch(header)
        self.name: str = marked[1] if marked else header
        self._mark = marked[2] if marked else None
        field = Field.named(self.name)
        self._expects_dates = field.expects_dates
        self._expects_lists = field.expects_codes or self._mark == "list"
        self._holds_dates = not (self._mark or field.expects_codes)  # until `settle` knows better
        self._commas_divide = False  # 9,42 is a decimal number, unless it stands beside 9,35,42
        self._lead_of_dates = 0  # how many more cells are dates than are not
        self._examples: dict[str, _Example] = {}

    def observe(self, line: int, cell: str) -> None:
        """Note what a cell that is not empty shows about the column."""
        if "," in cell and not self._commas_divide:
            self._commas_divide = is_list_of_codes(cell, self._expects_lists)
        if not self._holds_dates:
            return
        readings = read_date(cell, self._expects_dates)
        if readings is None:
            self._lead_of_dates -= cell.lower() not in _PLACEHOLDERS
            if "unreadable" not in self._examples and not is_harmless_beside_dates(cell):
                self._examples["unreadable"] = (line, cell)
            return
        self._lead_of_dates += 1
        if readings.month_first is None:
            self._examples.setdefault("day first", (line, cell))
        elif readings.day_first is None:
            self._examples.setdefault("month first", (line, cell))
        elif len(readings.possible) > 1:
            self._examples.setdefault("either", (line, cell))

    def settle(self) -> None:
        """Decide whether this is a column of dates, or raise if they have no single reading."""
        self._holds_dates &= self._expects_dates or self._lead_of_dates > 0
        if not self._holds_dates:
            return
        seen = self._examples
        if "unreadable" in seen:
            self._refuse(seen["unreadable"], "which cannot be read as a date")
        if "day first" in seen and "month first" in seen:
            line, cell = seen["day first"]
            self._refuse(seen["month first"], f"but {cell!r} on line {line} has the day first")
        if "either" in seen and "day first" not in seen and "month first" not in seen:
            self._refuse(seen["either"], "and no date there shows whether day or month comes first")

    def value(self, cell: str) -> str | list[str]:
        """What is stored for a cell: a date in ISO 8601, a list, or else the cell as it is."""
        if self._mark == "text":
            return cell
        if self._holds_dates and (read := read_date(cell, self._expects_dates)):
            return (read.month_first if "month first" in self._examples else read.day_first) or cell
        if (items := read_list(cell, self._expects_lists, self._commas_divide)) is not None:
            return items
        if self._mark == "list":
            return [item for piece in re.split(r"[;|\n]", cell) if (item := piece.strip())]
        return cell

    def _refuse(self, example: _Example, cause: str) -> None:
        line, cell = example
        raise csv_error(
            line,
            f"has {cell[:80]!r} in the date column {self.name!r}, {cause}. Write its dates as "
            f"YYYY-MM-DD, or name the column '{self.name} (text)' to keep it as it is.",
        )
