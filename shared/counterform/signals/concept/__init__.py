"""The signal `concept`: what a mark's figure shows, whoever drew it and however it is framed.

Read `signal.py` first. The main figure becomes a grey sketch (`sketch.py`), which SigLIP 2 embeds
(`towers.py`, built once by `conversion.py`). `projection.py` turns the embedding, or that of a
description, into the row that is stored (`rows.py`). `scores.py` compares rows, and
`first_stage.py` chooses which to compare in a large collection. docs/concept.md has the figures.
"""

from counterform.signals.concept.signal import Concept

SIGNAL = Concept()
