"""A mark's text, from the `words` signal's bytes. This imports no numeric code."""

from typing import NamedTuple

END_OF_TEXT = 0xFF  # no UTF-8 holds this byte


class MarkText(NamedTuple):
    text: str
    was_read: bool  # from the image; otherwise it was given


def text_of(data: bytes) -> MarkText:
    """The bytes start with the text in UTF-8, then `END_OF_TEXT`, then 1 if it was read or 0."""
    end = data.index(END_OF_TEXT)
    return MarkText(data[:end].decode(), bool(data[end + 1]))
