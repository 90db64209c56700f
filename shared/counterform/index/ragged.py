"""Moved to `counterform.arrays`."""

from counterform.arrays import Ragged, group, owners, pack, starts_of

__all__ = ["Ragged", "group", "owners", "pack", "starts_of"]
