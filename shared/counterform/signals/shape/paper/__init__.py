"""The three methods of Soffer and Samet, "Using negative shape features..." (1998).

They compare a logo's connected components, ink and ground alike, by seven features. Read
`features.py` first, then `query.py`, whose distances come from `scan.py`. `segmentation.py` shows
the components to a person. docs/paper.md has the formulas and the results.
"""
