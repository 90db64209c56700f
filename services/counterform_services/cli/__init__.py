"""The `counterform` command line, most of which is a thin layer over `counterform.Client`.

Read `main.py` first: it lists each command with the module that holds it, and turns errors into
messages. `parameters.py` has the options that commands share, and `output.py` prints tables and
JSON. Commands that need numeric code or the stores import them when they run, so that the rest
start quickly.
"""
