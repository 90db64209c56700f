"""Writes the files by which clients find a running `counterform up`.

The runtime file, in the data folder, holds the system's address, key and process ids. A pointer is
a symbolic link to a data folder, kept in the default folder so that clients need not be told of it.
`counterform.client.discovery` reads both.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

from counterform.client.discovery import (
    RUNTIME_FILE,
    RUNTIME_FORMAT,
    Running,
    default_folder,
    is_claimed,
    pointers,
)
from counterform_services.local.folder import write_private


def publish(data: Path, running: Running) -> None:
    write_private(data / RUNTIME_FILE, json.dumps({"format": RUNTIME_FORMAT, **running._asdict()}))


def withdraw(data: Path) -> None:
    """Remove the record in `data`, and every pointer to it or to a system that has ended."""
    (data / RUNTIME_FILE).unlink(missing_ok=True)
    for pointer in pointers():
        if pointer.resolve() == data.resolve() or not is_claimed(pointer):
            with suppress(OSError):
                pointer.unlink()


def point_to(data: Path) -> None:
    """Leave a pointer to `data` in the default folder."""
    with suppress(OSError):  # without a home to write to, clients are told the folder instead
        for folder in (default_folder(), default_folder() / "running"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / str(time.time_ns())).symlink_to(data)
