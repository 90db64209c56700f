"""Chooses the constants of `counterform.combination` on marks that it draws itself.

`marks.py` draws the marks, `__main__.py` scores them, and `fitting.py` chooses.
"""
