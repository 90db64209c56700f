"""What this machine has to offer: ports and memory."""

import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"

# Below the ports that systems give to outgoing connections, one of which could otherwise take a
# server's port while it restarts.
_PORTS = range(20_000, 32_768)


def reserve_port(port: int) -> socket.socket:
    """Hold `port` on loopback until the socket is closed. Raises OSError if it is taken."""
    return socket.create_server((LOOPBACK, port))


def free_port(preferred: int | None = None) -> int:
    """A loopback port that nothing listens on at this moment: `preferred`, or a random one."""
    *ports, last = (secrets.choice(_PORTS) for _ in range(100))
    for port in [preferred, *ports] if preferred else ports:
        with suppress(OSError), reserve_port(port):
            return port
    with reserve_port(last):
        return last


def memory_bytes(root: Path = Path("/")) -> int:
    """The machine's memory, or the tightest limit of this process's control groups."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers in ("", "memory"):  # version 2, version 1
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                group = Path(path.lstrip("/"))
                for folder in (group, *group.parents):
                    with suppress(OSError, ValueError):  # absent, or "max"
                        file = root / "sys/fs/cgroup" / controllers / folder / name
                        limits.append(int(file.read_text()))
    return min(limits)
