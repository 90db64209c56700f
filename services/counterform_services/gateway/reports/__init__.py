"""A finished search as a file to keep: a printable document, or a spreadsheet.

Read `search.py` first: it takes what a report tells from the search's job. `document.py` renders
that as HTML, with the pictures that `figures.py` gathers, and `spreadsheet.py` as CSV.
"""
