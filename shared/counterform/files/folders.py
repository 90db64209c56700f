"""Lists the files of a folder on the local disk, with the ids that an import would give them."""

import os
from collections.abc import Iterator
from pathlib import Path

from counterform.files.ids import default_id, is_clutter


def walk(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield the default id and path of each file below `folder`, by name, without clutter.

    Links are followed. A broken one is given too, so that reading it fails where it can be
    reported. A folder that cannot be listed raises OSError.
    """
    return _walk(folder, "", frozenset())


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[tuple[str, Path]]:
    if (real := folder.resolve()) in above:  # a link that leads back up
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_clutter(entry.name):
            continue
        path = folder / entry.name
        linked = path if entry.is_symlink() else entry  # unlike an entry, a path forgives a loop
        if linked.is_dir():
            yield from _walk(path, f"{prefix}{entry.name}/", above | {real})
        elif linked.is_file() or not path.exists():  # reading a pipe or a device might never end
            yield default_id(prefix + entry.name), path
