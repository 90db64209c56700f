"""The layout of whatever holds both JSON and raw bytes: one line of JSON, then the bytes."""

from typing import Any

import orjson


def frame(header: Any, *pieces: bytes) -> bytes:
    """`header` as a line of JSON, then the pieces end to end. The header must give their sizes."""
    return b"".join([orjson.dumps(header), b"\n", *pieces])


def unframe(data: bytes) -> tuple[Any, bytes]:
    """The header, and all that follows it. Raises ValueError if `data` has no line of JSON."""
    end = data.index(b"\n")
    return orjson.loads(data[:end]), data[end + 1 :]
