"""`shape`: what a logo looks like, whatever its colours.

It stores two things for each logo, and each has its methods: `parts/` has the learnt vectors that
`parts` and `combined` read, and `paper/` the components of the paper's three. Read `signal.py`
first, which ties them to the signal interface. `layout.py` has the bytes of one logo, `columns.py`
those of many, and `first_stage.py` with `cell_scan.py` the search of a large collection.
`duplicates.py` finds likely duplicates, and `copies.py` verifies them.

`SIGNAL` here is version 1, which collections made by release 0.1.0 have. `version_2.py` has the
current one. They share all their code and one layout of bytes.
"""

from counterform.signals.shape.signal import Shape

SIGNAL = Shape(version=1)
