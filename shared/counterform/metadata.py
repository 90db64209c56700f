"""A logo's metadata: the caller's own JSON object, within the limits that every path enforces."""

from collections import Counter
from typing import Annotated, Any

import orjson
from pydantic import AfterValidator

from counterform.values import Field, scalars

MAX_METADATA_BYTES = 16 * 2**10
# Records, jobs and lists wrap metadata in further levels, and JSON libraries stop at 200 or so.
MAX_METADATA_DEPTH = 64


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for `json.loads`, which would keep only the last of a repeated key."""
    values = dict(pairs)
    if len(values) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(
            f"{name[:80]!r} is given twice; give it once, with a list or all its tests"
        )
    return values


def check_size(metadata: dict[str, Any]) -> dict[str, Any]:
    """Raise ValueError unless `metadata` is plain JSON of at most `MAX_METADATA_BYTES`."""
    try:
        size_bytes = len(orjson.dumps(metadata))
    except TypeError as error:
        raise ValueError(f"must be plain JSON ({error})") from error
    if size_bytes > MAX_METADATA_BYTES:
        raise ValueError(f"takes {size_bytes:,} bytes as JSON; the limit is {MAX_METADATA_BYTES:,}")
    return metadata


def _check_depth(metadata: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [metadata]
    for _ in range(MAX_METADATA_DEPTH):
        # By identity, so that a structure that holds itself does not multiply at each level.
        inner = {
            id(value): value
            for outer in level
            for value in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(value, dict | list | tuple)
        }
        if not (level := list(inner.values())):
            return metadata
    raise ValueError(f"nests objects and lists more than {MAX_METADATA_DEPTH} deep")


def _check_dates(metadata: dict[str, Any]) -> dict[str, Any]:
    for name, value in metadata.items():
        field = Field.named(name)
        for item in scalars(value) if field.expects_dates else ():
            try:
                field.check_date(item)
            except ValueError as error:
                raise ValueError(f"{name[:80]}: {error}") from None
    return metadata


Metadata = Annotated[dict[str, Any], AfterValidator(_check_depth), AfterValidator(check_size)]
# Metadata that is sent for one logo. Unlike in a CSV's column, no other date shows the order of
# day and month, so a field of dates must not leave it open.
NewMetadata = Annotated[Metadata, AfterValidator(_check_dates)]
