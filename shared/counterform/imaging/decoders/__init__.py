"""Opening a file of each format as a `Sheet`: an upright page of which any part can be drawn.

Read `raster.py` first: it is the sheet of every pixel format, and draws from the Pillow image that
`headers.py` and `tiff.py` open and check. `pdf.py` draws with PDFium. `svg.py` draws with resvg,
from a tree that `svg_tree.py` has parsed and made safe, and whose CSS `svg_styles.py` has
simplified.
"""
