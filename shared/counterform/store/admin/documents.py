"""Small records that belong to no collection. The bucket holds them and Redis has a copy."""

from typing import Literal

import orjson
from pydantic import BaseModel

from counterform.store.bucket import Bucket
from counterform.store.connection import Redis
from counterform.versions import STORE_FORMAT, require_readable


class Documents:
    def __init__(self, redis: Redis, bucket: Bucket, kind: Literal["keys", "webhooks"]) -> None:
        self._redis = redis
        self._bucket = bucket
        self._key = f"cf:documents:{kind}"
        self._prefix = f"{kind}/"

    def put(self, name: str, document: BaseModel) -> None:
        data = orjson.dumps({"format": STORE_FORMAT, **document.model_dump(mode="json")})
        self._bucket.put(self._prefix + name, data)
        self._redis.hset(self._key, name, data)

    def remove(self, name: str) -> None:
        self._bucket.remove(self._prefix + name)
        self._redis.hdel(self._key, name)

    def all(self) -> dict[str, bytes]:
        return {name.decode(): data for name, data in self._redis.hgetall(self._key).items()}

    def reload(self) -> None:
        """Make Redis's copy equal the bucket's, so that a revoked key never comes back."""
        pipeline = self._redis.pipeline().delete(self._key)
        for item in self._bucket.list(self._prefix):
            if data := self._bucket.get(item.name):
                require_readable(item.name, orjson.loads(data)["format"])
                pipeline.hset(self._key, item.name.removeprefix(self._prefix), data)
        pipeline.execute()
