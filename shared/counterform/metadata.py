"""A logo's metadata: the caller's own JSON object, within the limits that every path enforces."""

from typing import Annotated, Any

import orjson
from pydantic import AfterValidator

MAX_METADATA_BYTES = 16 * 2**10


def _check_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    try:
        size_bytes = len(orjson.dumps(metadata))
    except TypeError as error:
        raise ValueError(f"must be plain JSON ({error})") from error
    if size_bytes > MAX_METADATA_BYTES:
        raise ValueError(f"takes {size_bytes:,} bytes as JSON; the limit is {MAX_METADATA_BYTES:,}")
    return metadata


Metadata = Annotated[dict[str, Any], AfterValidator(_check_metadata)]
