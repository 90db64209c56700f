"""Makes the `words` signal's lexicon, and the generated marks on which the signal is measured.

`__main__.py` makes the lexicon from two public word lists and from `common_words.txt`.
`specimens.py` draws marks for the reader, and `registers.py` makes word marks for the index.
"""
