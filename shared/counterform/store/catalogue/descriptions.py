"""The descriptions of a pack's files, kept in the bucket so that a rebuild decodes no image.

There is one object for each pack: a line of JSON with each file's facts and the size of each
signal's bytes, then those bytes end to end. It can always be made again from the pack.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from counterform.framing import frame, unframe
from counterform.store.bucket import Bucket
from counterform.store.catalogue.packs import in_folder
from counterform.versions import STORE_FORMAT, require_readable

_PREFIX = "descriptions/"


class DescribedFile(NamedTuple):
    """What an extractor made of a file."""

    image: dict[str, Any]  # its hash, type and size, as the logo's record shows them
    signals: dict[str, bytes]  # by key. Empty bytes: the signal was tried, and the logo lacks it

    def has(self, keys: tuple[str, ...]) -> bool:
        return all(key in self.signals for key in keys)


class Descriptions:
    """Write only while the pack's job is open, or under the pack's lock: compaction does too."""

    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket

    def read(self, pack: str) -> dict[str, DescribedFile]:
        """By id. Empty if there is no such object, or if it is damaged."""
        try:
            header, body = unframe(self._bucket.get(_PREFIX + in_folder(pack)) or b"")
        except ValueError:
            return {}
        require_readable(f"The descriptions of pack {pack}", header["format"])
        files, end = {}, 0
        for id, (image, sizes) in header["files"].items():
            signals = {key: body[end : (end := end + size)] for key, size in sizes.items()}
            files[id] = DescribedFile(image, signals)
        return files if end == len(body) else {}

    def write(self, pack: str, files: Mapping[str, DescribedFile]) -> None:
        """Replace all that is kept for the pack."""
        if not files:
            return self._bucket.remove(_PREFIX + in_folder(pack))
        listing = {
            id: (file.image, {key: len(data) for key, data in file.signals.items()})
            for id, file in files.items()
        }
        pieces = (data for file in files.values() for data in file.signals.values())
        data = frame({"format": STORE_FORMAT, "files": listing}, *pieces)
        return self._bucket.put(_PREFIX + in_folder(pack), data)
