"""Filters over many logos: each distinct value of a field is a term, which lists its logos.

Terms are sorted, so a test finds its terms by bisection, however many values a field has.
`counterform.filters` says what a test means; a property test holds the two together.
"""

import heapq
import json
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from counterform import filters
from counterform.arrays import Positions, Ragged, group, owners, pack, starts_of
from counterform.filters import Condition, Filter, Scalar, Test

Mask = NDArray[np.bool_]

# A key is the field's name, one of these, and the item's spelling. UTF-8 has neither byte,
# and sorts as Python's text does.
_TEXT, _OTHER, _END = b"\xfd", b"\xfe", b"\xff"


class Terms(NamedTuple):
    keys: Ragged  # sorted
    numbers: NDArray[np.float64]  # each term read as a number, or NaN
    logos: Ragged  # of int32


def collect(metadata: Iterable[Mapping[str, Any]]) -> Terms:
    """The terms of logos 0, 1, 2 and so on."""
    found: dict[bytes, tuple[Scalar, array[int]]] = {}
    for logo, fields in enumerate(metadata):
        for name, value in fields.items():
            for item in filters.items_of(value):
                kind = _TEXT if isinstance(item, str) else _OTHER
                key = _utf8(name) + kind + _utf8(filters.spelling(item))
                if key not in found:
                    found[key] = (item, array("i"))
                found[key][1].append(logo)
    keys = sorted(found)
    numbers = np.array([filters.comparable(found[key][0], 0) for key in keys], np.float64)
    return Terms(pack(keys), numbers, pack((found[key][1].tobytes() for key in keys), np.int32))


def merge(sources: Sequence[tuple[Terms, NDArray[np.int32]]]) -> Terms:
    """Join terms, each with the new position of each of its logos, or -1 to leave one out."""
    entries, streams = [], []
    for source, (terms, moves) in enumerate(sources):
        moved = moves[terms.logos.values]
        old_terms = owners(terms.logos.starts)[moved >= 0]
        entries.append((old_terms, moved[moved >= 0]))
        used = np.bincount(old_terms, minlength=terms.keys.size) > 0
        streams.append(zip(terms.keys.each_bytes(), repeat(source), used, strict=False))
    data, lengths, last = bytearray(), array("q"), None
    renumbered = [array("i") for _ in sources]
    for key, source, is_used in heapq.merge(*streams):
        if is_used and key != last:
            data += key
            lengths.append(len(key))
            last = key
        renumbered[source].append(len(lengths) - 1)
    numbers = np.empty(len(lengths))
    new_terms = []
    for (terms, _), (old_terms, _), new in zip(sources, entries, renumbered, strict=True):
        new_terms.append(np.array(new, np.int32)[old_terms])
        numbers[new_terms[-1]] = terms.numbers[old_terms]
    logos = group(np.concatenate(new_terms), np.concatenate([e[1] for e in entries]), len(lengths))
    return Terms(Ragged(np.frombuffer(data, np.uint8), starts_of(lengths)), numbers, logos)


def passing(terms: Terms, filter: Filter, among: Mask) -> Mask:
    """Those of `among` whose metadata passes `filter`."""
    result = among.copy()
    for name, test in filter.items():
        field = _Field(terms, name)
        if filters.requires_item(test):
            result &= field.logos_with(field.accepted(test), len(among))
        if isinstance(test, Condition) and test.not_ is not None:
            result &= ~field.logos_with(field.spelt(test.not_), len(among))
    return result


def fields(terms: Terms, alive: Mask) -> set[str]:
    """The names of the fields that some living logo has a value for."""
    names, place = set(), 0
    while place < terms.keys.size:
        name = terms.keys.bytes_at(place).split(_TEXT)[0].split(_OTHER)[0]
        field = _Field(terms, name.decode(errors="surrogatepass"))
        place = field.places.stop
        logos = terms.logos.values[terms.logos.starts[field.first] : terms.logos.starts[place]]
        if alive[logos[:64]].any() or alive[logos].any():
            names.add(name.decode(errors="surrogatepass"))
    return names


class _Field:
    """The terms of one field. Masks cover these alone, the text terms first."""

    def __init__(self, terms: Terms, name: str) -> None:
        self.terms, self.name = terms, _utf8(name)
        everything = range(terms.keys.size)
        self.first, middle, stop = (
            bisect_left(everything, self.name + kind, key=terms.keys.bytes_at)
            for kind in (_TEXT, _OTHER, _END)
        )
        self.places = range(self.first, stop)
        self.text_count = middle - self.first

    def accepted(self, test: Test) -> Mask:
        if not isinstance(test, Condition):
            return self.spelt(test)
        mask = np.ones(len(self.places), np.bool_)
        for name, order in filters.ORDERS.items():
            if (bound := getattr(test, name)) is not None:
                mask &= order(self._sides(bound), 0)
        if test.under is not None:
            under = self.spelt(test.under)
            for code in filters.items_of(test.under):
                for kind in (_TEXT, _OTHER):
                    prefix = kind + _utf8(f"{code}.")
                    under[self._span(prefix, prefix + _END)] = True
            mask &= under
        return mask

    def spelt(self, wanted: Scalar | Sequence[Scalar]) -> Mask:
        mask = np.zeros(len(self.places), np.bool_)
        spellings = {_utf8(filters.spelling(item)) for item in filters.items_of(wanted)}
        for key in (kind + spelling for kind in (_TEXT, _OTHER) for spelling in spellings):
            mask[self._span(key, key)] = True
        return mask

    def logos_with(self, mask: Mask, logo_count: int) -> Mask:
        logos = np.zeros(logo_count, np.bool_)
        values, starts = self.terms.logos
        _mark(mask, starts[self.first :], values, logos)
        return logos

    def _span(self, low: bytes, high: bytes) -> slice:
        key = self.terms.keys.bytes_at
        start = bisect_left(self.places, self.name + low, key=key)
        if start == len(self.places) or key(self.first + start) > self.name + high:
            return slice(start, start)
        return slice(start, bisect_right(self.places, self.name + high, start, key=key))

    def _sides(self, bound: str | float) -> NDArray[np.floating[Any]]:
        """Below 0 for terms before `bound`, above 0 for those after, NaN for the incomparable."""
        if isinstance(bound, str):
            sides = np.full(len(self.places), np.nan, np.float32)
            equal = self._span(_TEXT + _utf8(bound), _TEXT + _utf8(bound))
            sides[: equal.start], sides[equal], sides[equal.stop : self.text_count] = -1, 0, 1
            sides[self._span(_TEXT, _TEXT)] = np.nan  # empty text is not before anything
            return sides
        numbers = self.terms.numbers[self.places.start : self.places.stop]
        rough = float(min(max(bound, -sys.float_info.max), sys.float_info.max))
        with np.errstate(over="ignore"):
            differences = numbers - rough
        for place in np.flatnonzero(differences == 0).tolist():  # long integers share one float
            spelling = self.terms.keys.bytes_at(self.first + place)[len(self.name) + 1 :].decode()
            item = spelling if place < self.text_count else json.loads(spelling)
            exact = filters.comparable(item, bound)
            differences[place] = (exact > bound) - (exact < bound)
        return differences


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


@njit(cache=True, nogil=True)
def _mark(mask: Mask, starts: Positions, members: NDArray[np.int32], logos: Mask) -> None:
    for term in range(len(mask)):
        if mask[term]:
            for logo in members[starts[term] : starts[term + 1]]:
                logos[np.uint32(logo)] = True
