"""Jobs: the record of each request that a worker carries out.

`types.py` is the table of job types and their rules, and `record.py` is one job. `lifecycle.py`
moves a job through its states, with scripts/jobs.lua. `results.py` serves an ended job, wherever it
is kept, and `uploads.py` holds the files that a job needs until then.
"""
