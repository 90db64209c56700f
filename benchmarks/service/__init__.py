"""Benchmarks of the whole service, as real processes. docs/performance.md has the figures.

`python -m benchmarks.service` (`run.py`, which is the one to read first) takes one system to a
million logos beside DINOv2-small. Four others run alone, as `python -m benchmarks.service.NAME`:
`ended_jobs`, `small_collections`, `refill` and `release`. `system.py` starts a system for each, and
`meter.py` measures its processes. Linux only.
"""
