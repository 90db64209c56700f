"""Stored descriptions must equal new ones, so a signal's bytes change only with its version.

`signals/KEY.bin` is what each version gave for one mark. A new version adds a file, and none of
them is ever written again.
"""

from pathlib import Path

import pytest

from counterform.artwork import Artwork
from counterform.description import Description, describe_artwork
from counterform.query import compare, query_of
from counterform.signals import registry

FOLDER = Path(__file__).parent / "signals"


@pytest.mark.parametrize("key", registry.SIGNALS)
def test_describing_a_mark_changes_only_with_the_signals_version(key):
    artwork = Artwork((FOLDER / "crest.png").read_bytes(), text="Müller & Söhne FC 1901")
    now = describe_artwork(artwork, [key])
    then = Description({key: (FOLDER / f"{key}.bin").read_bytes()})
    if registry.name_of(key) == "concept":  # a network's last bits depend on the processor
        assert compare(query_of(now), then).score > 0.95
    else:
        assert now == then
