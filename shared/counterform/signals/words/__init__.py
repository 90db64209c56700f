"""The `words` signal: a mark's text, compared by spelling, by sound and by one within another.

Read `signal.py` first. `reading/` finds the text in an image. `splitting.py` divides a text into
words, with the help of `alphabets.py` and `lexicon.py`, and `records.py` lays them out as bytes.
`likeness.py` compares two words, `scoring.py` two marks, and `explanations.py` gives the reason.
`keys.py` is the index. The gateway imports `text.py`, so this file imports nothing.
"""
