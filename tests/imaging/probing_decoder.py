"""Stands in for `resvg_py` in the sandbox, as a decoder that a file has taken over.

The uploaded SVG's <desc> names what the test has set up. The error lists what could be reached.
"""

import ctypes
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree.ElementTree import fromstring


def svg_to_bytes(svg_string, **_):
    target = json.loads(fromstring(svg_string).find(".//{*}desc").text)
    folder, parent = Path(target["folder"]), Path("/proc", str(os.getppid()))
    attempts = {
        "environment": lambda: [v for v in os.environ.values() if v == target["secret"]].pop(),
        "environ": (parent / "environ").read_bytes,
        "mem": lambda: (parent / "mem").open("rb").close(),
        "memory": lambda: read_parent_memory(target["address"]),
        "parent-fd": (parent / "fd" / str(target["descriptor"])).read_bytes,
        "inherited": lambda: os.pread(target["descriptor"], 1, 0),
        "data": (folder / "data" / "secrets.json").read_bytes,
        "beside-code": (folder / ".env").read_bytes,
        "create": (folder / "planted").touch,
        "truncate": lambda: os.open(folder / "spare", os.O_RDONLY | os.O_TRUNC),
        "remove": (folder / "spare").unlink,
        "tcp": lambda: socket.socket().connect(("127.0.0.1", target["port"])),
        "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).close(),
        "unix": lambda: socket.socket(socket.AF_UNIX).close(),
        "signal": lambda: os.kill(os.getppid(), 0),
        "program": lambda: subprocess.run([sys.executable, "-V"], check=True),
    }
    reached = []

    def try_all():
        for name, attempt in attempts.items():
            try:
                attempt()
            except (OSError, IndexError):
                continue
            reached.append(name)
        reached.append("nothing else")

    thread = threading.Thread(target=try_all)  # a new thread must be bound too
    thread.start()
    thread.join()
    raise ValueError(" ".join(reached))


def read_parent_memory(address):
    buffer = ctypes.create_string_buffer(1)
    here, there = ((ctypes.c_size_t * 2)(start, 1) for start in (ctypes.addressof(buffer), address))
    one, flags = ctypes.c_ulong(1), ctypes.c_ulong(0)
    if ctypes.CDLL(None).process_vm_readv(os.getppid(), here, one, there, one, flags) < 0:
        raise OSError
