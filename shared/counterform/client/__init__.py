"""A typed client of the HTTP API. It imports no numeric code.

Read `client.py` first: its calls submit a job through `submissions.py` and wait for it through
`jobs.py`. `records.py` and `admin.py` hold the groups such as `client.logos` and `client.keys`.
Every request goes through `transport.py`, which retries it.
"""

from counterform.client.batches import Outcome
from counterform.client.client import Client
from counterform.client.results import Found

__all__ = ["Client", "Found", "Outcome"]
