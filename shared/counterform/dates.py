"""Reads dates as people and spreadsheets spell them, into ISO 8601, which sorts as text.

A spelling such as 01/02/2020 has two readings. Both are returned: the caller settles the order
from other dates, asks the user, or allows for both.
"""

import re
from contextlib import suppress
from datetime import date, time, timedelta
from functools import lru_cache
from typing import NamedTuple

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_LAST_YEAR_OF_TWO_DIGITS = 2049
_SERIAL_DAY_ZERO = date(1899, 12, 30)
_LONGEST_DATE = 60  # characters; it keeps prose out of the cache

_FIELD = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
    {_FIELD} ([-/年]|[.,]?\s+(?:of\s)?|\.) {_FIELD} (?:[-/月]|[.,]?\s+|[.,]) {_FIELD} [.日]?
    (?: (?:T|,?\s+) (\d\d?):(\d\d) (?::(\d\d)([.,]\d+)?)? \s*([ap]m)?
        \s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)? )?""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_NUMERIC_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?!\d)", re.ASCII)
_ISO_DAY_FIRST = re.compile(r"(\d{4})-(\d\d)-(\d\d)[Tt ]", re.ASCII)


class DateReadings(NamedTuple):
    """A date in ISO 8601, read with the day first and with the month first.

    The two are equal if the spelling leaves no choice (2020-01-31, 31 Jan 2020), and one is None
    if that order gives no date (31/01/2020).
    """

    day_first: str | None
    month_first: str | None
    dotted: bool = False  # as 01.02.2020, which no locale writes with the month first

    @property
    def possible(self) -> list[str]:
        """What the date can mean if no other date shows the order: one reading, or two."""
        if self.dotted and self.day_first:
            return [self.day_first]
        return sorted({reading for reading in (self.day_first, self.month_first) if reading})


def read_date(text: str, expected: bool) -> DateReadings | None:
    """Read `text` as a date, perhaps with a time of day. Returns None if it is no date.

    Spellings that codes and numbers share (26.01.03, 20200131, 43861) count only if a date is
    `expected`.
    """
    return _read_date(text, expected) if len(text) < _LONGEST_DATE else None


def leading_day(text: str) -> str | None:
    """The ISO day that `text` begins with, whatever follows: `2020-01-31 14:30 CET`."""
    found = _ISO_DAY_FIRST.match(text)
    return _day(*found.groups()) if found else None


def has_shape_of_date(text: str) -> bool:
    """Whether `text` begins with three numbers divided as in a date, even an impossible one."""
    return _NUMERIC_DATE.match(text) is not None


@lru_cache(maxsize=2**16)
def _read_date(text: str, expected: bool) -> DateReadings | None:
    if expected and (plain := _read_digits(text)):
        return DateReadings(plain, plain)
    found = _DATE.fullmatch(text)
    if not found:
        return None
    first, separator, second, third, *clock = found.groups()
    if len(first) == 4 and first.isdigit():
        days = [_day(first, second, third)] * 2
    elif not first.isdigit():
        days = [_day(third, first, second)] * 2
    elif not second.isdigit():
        days = [_day(third, second, first)] * 2
    elif len(third) == 4 or separator == "/" or expected:  # 26.01.03 is a Vienna code
        days = [_day(third, second, first), _day(third, first, second)]
    else:
        return None
    suffix = _time_suffix(*clock)
    if suffix is None or not any(days):
        return None
    day_first, month_first = (day and day + suffix for day in days)
    return DateReadings(day_first, month_first, separator.startswith("."))


def _read_digits(text: str) -> str | None:
    """Read a date that is one number: 20200131, or a spreadsheet's count of days, 43861."""
    if re.fullmatch(r"(1[89]|2[01])[0-9]{6}", text):
        return _day(text[:4], text[4:6], text[6:])
    if re.fullmatch(r"[1-7][0-9]{4}([.,]0+)?", text):
        return (_SERIAL_DAY_ZERO + timedelta(days=int(text[:5]))).isoformat()
    return None


def _day(year: str, month: str, day: str) -> str | None:
    with suppress(ValueError):
        number = int(year)
        if len(year) == 2:
            number = _LAST_YEAR_OF_TWO_DIGITS - (_LAST_YEAR_OF_TWO_DIGITS - number) % 100
        if number >= 1000:
            return date(number, _MONTHS.get(month.lower()) or int(month), int(day)).isoformat()
    return None


def _time_suffix(
    hour: str | None,
    minute: str,
    second: str | None,
    fraction: str | None,
    half: str | None,
    zone: str | None,
) -> str | None:
    """The time as it follows an ISO day, such as `T14:30:00+01:00`.

    It is empty for midnight, which exports add to plain dates, and None for an impossible time.
    """
    if hour is None:
        return ""
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    try:
        clock = time(hours, int(minute), int(second or 0))
    except ValueError:
        return None
    zone = "Z" if zone and zone.isalpha() else zone or ""
    fraction = (fraction or "").replace(",", ".")
    if clock == time() and not fraction.strip(".0") and not zone.strip("Z+:0"):
        return ""
    return f"T{clock.isoformat()}{fraction}{zone}"
