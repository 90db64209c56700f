"""The formats of what Counterform stores. Signals have versions of their own, in their keys.

Whatever an earlier release stored must still open, so a change of format needs a tested reader of
the old one. The gateway reads this file, so no numeric code lives here.
"""

from counterform.errors import CounterformError

# The layout of the bucket and of Redis. store/migration.py converts a Redis of format 1.
STORE_FORMAT = 2

# `Description.to_bytes`. Format 1 was the bytes of `shape.1` alone.
DESCRIPTION_FORMAT = 2

# A saved `Index`. Format 1 had a file for each column, and `shape.1` as its only signal.
SNAPSHOT_FORMAT = 2

# `Query.to_bytes`. A query lasts only as long as its job, so no older format is read.
QUERY_FORMAT = 2


def require_readable(what: str, store_format: int) -> None:
    """Objects in the bucket are never converted: every earlier format is read as it is."""
    if not 1 <= store_format <= STORE_FORMAT:
        raise CounterformError(
            "incompatible_data",
            f"{what} has format {store_format}; this release reads formats up to {STORE_FORMAT}.",
        )
