"""The formats of what Counterform stores. Signals have versions of their own, in their keys.

Whatever an earlier release stored must still open, so a change of format needs a tested reader of
the old one. The gateway reads this file, so no numeric code lives here.
"""

# The layout of the bucket and of Redis.
STORE_FORMAT = 1

# The version of `shape` that release 0.1.0 stamped on what it stored.
FEATURES_VERSION = 1

# `Description.to_bytes`. Format 1 was the bytes of `shape.1` alone.
DESCRIPTION_FORMAT = 2

# A saved `Index`. Format 1 had a file for each column, and `shape.1` as its only signal.
SNAPSHOT_FORMAT = 2

# `Query.to_bytes`. A query lasts only as long as its job, so no older format is read.
QUERY_FORMAT = 2
