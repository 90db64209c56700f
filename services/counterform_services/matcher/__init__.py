"""The matcher: ranks the logos of a collection from an index that follows Redis.

`handlers.py` has its jobs. `replica.py` keeps one collection's index current, from the change log
and from the host's `snapshots.py`; `replicas.py` holds a process's replicas of all collections.
"""
