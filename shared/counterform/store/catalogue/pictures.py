"""Whatever shows a stored image: its thumbnail, and the results of jobs that drew it.

They lie in the bucket under the name of the image's pack, where compaction finds them when the
image is erased or replaced. A thumbnail is drawn when first asked for, as most never are.
"""

import hashlib
from collections.abc import Iterable

from counterform.framing import frame, unframe
from counterform.store.bucket import Bucket
from counterform.store.catalogue.packs import in_folder
from counterform.versions import STORE_FORMAT

THUMBNAIL = "thumbnail"
_PREFIX = "pictures/"


class Pictures:
    """`kind` is `THUMBNAIL` or a job's id. Write under the pack's lock: compaction removes."""

    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket

    def get(self, pack: str, id: str, kind: str) -> bytes | None:
        data = self._bucket.get(f"{_stem(pack, id)}.{kind}")
        return data and unframe(data)[1]

    def put(self, pack: str, id: str, kind: str, data: bytes) -> str:
        """Returns the object's name."""
        self._bucket.put(name := f"{_stem(pack, id)}.{kind}", frame({"format": STORE_FORMAT}, data))
        return name

    def keep_only(self, pack: str, ids: Iterable[str]) -> None:
        """Remove the pictures of the pack's other files."""
        kept = {_stem(pack, id) for id in ids}
        for item in list(self._bucket.list(f"{_PREFIX}{in_folder(pack)}/")):
            if item.name.rpartition(".")[0] not in kept:
                self._bucket.remove(item.name)


def _stem(pack: str, id: str) -> str:
    return f"{_PREFIX}{in_folder(pack)}/{hashlib.sha256(id.encode()).hexdigest()[:32]}"
