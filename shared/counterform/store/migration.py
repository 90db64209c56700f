"""Bringing a Redis of store format 1 to format 2, in place. The bucket needs no such step.

Its keys are renamed, which takes no time whatever their size. An ordinary rebuild, beside searches
and writes, then copies the descriptions to the bucket. Each step here is safe to repeat.
"""

from counterform.framing import unframe
from counterform.signals.registry import FIRST_KEY
from counterform.store.connection import Redis


def migrate_redis(redis: Redis) -> None:
    redis.hdel("cf:state", "features")  # without it, the workers of release 0.1.0 take no job
    _rename(redis, "cf:untidy", "cf:dirty")
    _rename(redis, "cf:remains", "cf:tombstones")
    for collection in map(bytes.decode, redis.hkeys("cf:collections")):
        redis.sadd(f"cf:signals:{collection}", FIRST_KEY)
        logos, watches = f"logos:{collection}", f"watches:{collection}"
        _rename(redis, f"cf:descriptions:{logos}", f"cf:descriptions:{FIRST_KEY}:{logos}")
        # A watch was kept as a whole query, which begins with the description.
        for name, query in redis.hscan_iter(f"cf:descriptions:{watches}"):
            (_, size_bytes, _), body = unframe(query)
            redis.hset(f"cf:descriptions:{FIRST_KEY}:{watches}", name, body[:size_bytes])
        redis.unlink(f"cf:descriptions:{watches}")


def _rename(redis: Redis, old: str, new: str) -> None:
    if redis.exists(old):
        redis.rename(old, new)
