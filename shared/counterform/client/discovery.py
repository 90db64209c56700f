"""Which gateway a client calls, and with which key: as told, or a running `counterform up`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from counterform.errors import CounterformError
from counterform.settings import PREFIX, ClientSettings, load

LOCK_FILE = "lock"
RUNTIME_FILE = "runtime.json"
RUNTIME_FORMAT = 1


class Running(NamedTuple):
    """A system started by `counterform up`, as `RUNTIME_FILE` in its data folder describes it."""

    url: str
    key: str
    environment: dict[str, str]  # the COUNTERFORM_* variables that the services were given
    pids: dict[str, int]  # by name: `up` itself, and each child that is running


def locate(url: str | None, key: str | None) -> tuple[str, str]:
    """The gateway's URL and a key: as given, else from the environment, else of a running `up`.

    The key of a running `up` is never paired with any other URL.
    """
    settings = load(ClientSettings)
    url = url or settings.url
    key = key or (settings.api_key.get_secret_value() if settings.api_key else None)
    if url and key:
        return url, key
    data = settings.data.expanduser()
    for running in _all_running(data):
        if not url or url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == running.url:
            return running.url, key or running.key
    if url:
        raise CounterformError("invalid_setting", f"{PREFIX}API_KEY is not set.")
    if is_claimed(data):
        raise CounterformError("unavailable", f"The system in {data} is not ready yet.")
    raise CounterformError(
        "invalid_setting",
        f"No server found. Start `counterform up`, or set {PREFIX}URL and {PREFIX}API_KEY.",
    )


def find_running(data: Path) -> Running | None:
    """The system that runs in `data`, which may still be starting.

    If `data` is the default folder and is idle, the one that was started last in any folder.
    """
    return next(_all_running(data), None)


def _all_running(data: Path) -> Iterator[Running]:
    is_default = data.resolve() == default_folder().resolve()
    for folder in [data, *(pointers() if is_default else [])]:
        if is_claimed(folder):
            with suppress(FileNotFoundError):
                record = json.loads((folder / RUNTIME_FILE).read_bytes())
                if record.pop("format") != RUNTIME_FORMAT:
                    raise CounterformError(
                        "incompatible_data", f"Another release of Counterform runs in {folder}."
                    )
                yield Running(**record)


def is_claimed(data: Path) -> bool:
    """Whether a process holds the lock of the data folder."""
    try:
        with (data / LOCK_FILE).open() as lock:
            import fcntl  # Windows has clients, but neither this module nor `up`

            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def default_folder() -> Path:
    return user_data_path("counterform")


def pointers() -> list[Path]:
    """The links that each `up` leaves to its data folder, the latest first."""
    return sorted(default_folder().glob("running/*"), reverse=True)
