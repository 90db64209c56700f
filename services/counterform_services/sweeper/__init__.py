"""The sweeper: the chores that no request waits for. Any number of sweepers can run.

`main.py` lists the chores and how often each runs. The longer ones have files of their own.
"""
