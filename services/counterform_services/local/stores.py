"""The settings of a command that works on Redis and the object store directly."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from counterform.client.discovery import LOCK_FILE, find_running
from counterform.errors import CounterformError
from counterform.settings import PREFIX, Settings, load
from counterform_services.local.backing import Backing
from counterform_services.local.folder import claim
from counterform_services.local.programs import MINIO, REDIS
from counterform_services.local.runtime import withdraw


@contextmanager
def reach_stores(data: Path) -> Iterator[Settings]:
    """Give settings that lead to a Redis and an object store, for the length of the block.

    They are the servers that the environment names, or else those of the `counterform up` that is
    running in the folder `data`, or else that folder's own, which are started and then stopped.
    """
    data = data.expanduser()
    if all(os.getenv(PREFIX + program.setting) for program in (REDIS, MINIO)):
        yield load(Settings)
    elif running := find_running(data):
        yield settings_from(running.environment)
    elif (data / LOCK_FILE).exists():
        with claim(data) as lock, Backing(data, os.environ, keep_fds=[lock]) as backing:
            withdraw(data)  # the record of a killed `up` would pass for ours
            yield settings_from(backing.environment)
    else:
        raise CounterformError(
            "invalid_setting",
            f"{data} is not a data folder of `counterform up`. Name one with --data, "
            f"or set {PREFIX}{REDIS.setting} and {PREFIX}{MINIO.setting}.",
        )


def settings_from(variables: Mapping[str, str]) -> Settings:
    """This process's settings, with `variables` in place of its own."""
    given = {name.removeprefix(PREFIX).lower(): value for name, value in variables.items()}
    return load(Settings, **{name: given[name] for name in given.keys() & Settings.model_fields})
