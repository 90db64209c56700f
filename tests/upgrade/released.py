"""What release 0.1.0 stored, as `record.py` wrote it."""

from pathlib import Path

import orjson

FOLDER = Path(__file__).parent / "0.1.0"
SHOWN = orjson.loads((FOLDER / "shown.json").read_bytes())
QUERY = (FOLDER / "query.png").read_bytes()


def as_released(items, like):
    """`items` without the fields that later releases have added to those of `like`."""
    return [{name: item[name] for name in like[0]} for item in items]
