"""Moved to `counterform.arrays`."""

from counterform.arrays import Positions

__all__ = ["Positions"]
