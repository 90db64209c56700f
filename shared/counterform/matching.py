"""Comparing two images without an index, as docs/library.md shows. The code is in `query.py`."""

from counterform.query import compare, make_query

__all__ = ["compare", "make_query"]
