"""Each collection's change log, by which a matcher keeps its index current.

A position is the id of an entry in a Redis stream. It holds a time, so none is ever used twice.
"""

from counterform.store.catalogue.reader import BATCH
from counterform.store.connection import Redis


class ChangeLog:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def revision(self) -> bytes | None:
        """Differs after a change to any collection, so an idle follower need read nothing else."""
        revision: bytes | None = self._redis.hget("cf:state", "revision")
        return revision

    def heads(self) -> dict[str, str]:
        """The latest position of every collection."""
        heads = self._redis.hgetall("cf:collections")
        return {name.decode(): position.decode() for name, position in heads.items()}

    def head(self, collection: str) -> str | None:
        position = self._redis.hget("cf:collections", collection)
        return position.decode() if position else None

    def after(self, collection: str, position: str) -> tuple[list[str], str] | None:
        """The next batch of changed logos, and the position after them.

        None means that the log no longer holds `position`: it was trimmed, Redis lost it, or the
        collection was erased. An index that stands there cannot be brought up to date.
        """
        entries = self._redis.xrange(f"cf:changes:{collection}", position, "+", BATCH + 1)
        if not entries or entries[0][0].decode() != position:
            return None
        ids = {fields[b"id"].decode() for _, fields in entries[1:]}
        return sorted(ids - {""}), entries[-1][0].decode()

    def lag_seconds(self, collection: str, position: str) -> float:
        """The age of the first change after `position`."""
        pipeline = self._redis.pipeline().xrange(f"cf:changes:{collection}", f"({position}", "+", 1)
        entries, (seconds, microseconds) = pipeline.time().execute()
        made_at = order_of(entries[0][0].decode())[0] / 1e3 if entries else None
        return max(0.0, seconds + microseconds / 1e6 - made_at) if made_at else 0.0


def order_of(position: str) -> tuple[int, int]:
    """A sort key whose first item is the time of the change in milliseconds."""
    milliseconds, _, count = position.partition("-")
    return int(milliseconds), int(count)
