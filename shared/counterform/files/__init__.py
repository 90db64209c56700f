"""Reads the folders, archives and CSV files of an import, and works out which file is which logo.

Start with `archives.py`, whose `plan_import` turns an archive and its CSVs into logos to add.
`zips.py` and `tars.py` list and read an archive's files, within the limits of `members.py`.
`tables.py` parses CSV, `sheets.py` gives an import's columns their roles, and `pairing.py` finds
the file that each row names. `ids.py` derives default ids, and `folders.py` lists a folder
on the client's disk. Nothing here decodes an image or talks to the service.
"""
