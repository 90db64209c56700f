"""`counterform up`: the whole system on one machine, as child processes of one command.

Read `up.py` first. It locks the data folder (`folder.py`), starts a real Redis and MinIO
(`backing.py`, installed by `programs.py`) and the four services, restarts any that dies
(`supervisor.py`), and records where clients can find it (`runtime.py`).
"""
