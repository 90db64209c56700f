"""Signals: the kinds of evidence by which logos are compared. `registry.py` lists them."""
