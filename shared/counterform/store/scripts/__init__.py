"""Lua scripts: every change to Redis that spans keys, so that each happens whole or not at all.

A script is `common.lua`, then one of the other files, which adds its functions to `operations`.
"""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

from counterform.versions import STORE_FORMAT

Operation = Callable[..., Any]


def load(client: Any, name: str, prelude: str = "") -> Operation:
    """`NAME.lua` as a function of an operation's name and its arguments."""
    registered = client.register_script(source(name, prelude))
    return lambda *arguments: registered(args=arguments)


def source(name: str, prelude: str = "") -> str:
    """The whole script. `prelude` is Lua that defines constants for it."""
    return "\n".join(
        [
            "#!lua flags=allow-oom",  # accepted work must be able to finish in a full Redis
            f"local STORE_FORMAT = '{STORE_FORMAT}'",
            prelude,
            (files(__name__) / "common.lua").read_text(encoding="utf-8"),
            (files(__name__) / f"{name}.lua").read_text(encoding="utf-8"),
            "return operations[ARGV[1]](unpack(ARGV, 2))",
        ]
    )
