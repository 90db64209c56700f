"""The filter language: what a filter may say, and whether a logo's metadata satisfies it."""

import operator
import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import (
    AllowInfNan,
    BaseModel,
    ConfigDict,
    Field,
    Strict,
    StrictBool,
    StrictInt,
    StrictStr,
    model_validator,
)

Bound = StrictStr | StrictInt | Annotated[float, Strict(), AllowInfNan(False)]
Scalar = Bound | StrictBool

_NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d{1,30})?", re.ASCII)
ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


class Condition(BaseModel):
    """Tests on one field. One item must pass all but `not`, and no item may equal `not`."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    gt: Bound | None = None
    gte: Bound | None = None
    lt: Bound | None = None
    lte: Bound | None = None
    under: StrictStr | list[StrictStr] | None = Field(
        None, description="A dotted code, such as 26.1, which covers 26.1.3 but not 26.10."
    )
    not_: Scalar | list[Scalar] | None = Field(None, alias="not")

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if self.not_ is None and not self.requires_item:
            raise ValueError("give one of gt, gte, lt, lte, under or not")
        return self

    @property
    def requires_item(self) -> bool:
        return any(getattr(self, name) is not None for name in (*ORDERS, "under"))


Test = Scalar | list[Scalar] | Condition
Filter = dict[str, Test]


class UnknownField(BaseModel):
    field: str
    nearest: str | None = Field(description="The field of the most similar name that a logo has.")


def unknown_fields(filter: Filter, fields: Collection[str]) -> list[UnknownField]:
    """The fields that `filter` tests and that are not among `fields`."""
    return [
        UnknownField(field=name, nearest=next(iter(get_close_matches(name, fields, 1, 0)), None))
        for name in filter
        if name not in fields
    ]


def holds(filter: Filter, metadata: Mapping[str, Any]) -> bool:
    """Whether every key of `filter` holds for `metadata`."""
    return all(field_holds(test, metadata.get(name)) for name, test in filter.items())


def field_holds(test: Test, value: Any) -> bool:
    items = items_of(value)
    if any(excludes(test, item) for item in items):
        return False
    return not requires_item(test) or any(accepts(test, item) for item in items)


def items_of(value: Any) -> list[Scalar]:
    """The scalars that a field offers to a filter: none if it is missing, null or an object."""
    values = value if isinstance(value, list) else [value]
    return [item for item in values if isinstance(item, str | int | float)]


def requires_item(test: Test) -> bool:
    """False for a bare `not`, which also holds where the field is missing."""
    return not isinstance(test, Condition) or test.requires_item


def accepts(test: Test, item: Scalar) -> bool:
    """Whether `item` passes `test`, leaving `not` aside."""
    if not isinstance(test, Condition):
        return _is_one_of(item, test)
    for name, order in ORDERS.items():
        if (bound := getattr(test, name)) is not None:
            reading = comparable(item, bound)
            if reading is None or not order(reading, bound):
                return False
    return test.under is None or any(
        f"{spelling(item)}.".startswith(f"{code}.") for code in items_of(test.under)
    )


def excludes(test: Test, item: Scalar) -> bool:
    """Whether `item` is one that `test` rules out with `not`."""
    return isinstance(test, Condition) and _is_one_of(item, test.not_)


def spelling(item: Scalar) -> str:
    """Values are equal when spelt alike: 9 is a spreadsheet's "9", but 7 is not "007"."""
    if isinstance(item, bool):
        return "true" if item else "false"
    if isinstance(item, float) and item.is_integer():
        return str(int(item))
    return str(item)


def _is_one_of(item: Scalar, wanted: Scalar | list[Scalar] | None) -> bool:
    return spelling(item) in map(spelling, items_of(wanted))


def comparable(item: Scalar, bound: Bound) -> Any:
    """`item` as the bound's kind, text or number, or None if it has no such reading."""
    if isinstance(bound, str):
        return item if isinstance(item, str) and item else None
    if isinstance(item, str):
        return float(item) if _NUMBER.fullmatch(item) else None
    return None if isinstance(item, bool) else item
