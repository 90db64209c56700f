"""Running decoders in a child process, which can be stopped when time or memory runs out.

A decoder's C code cannot be interrupted from Python. The child is started on first use and
kept for the next file. It ends when its parent's end of the pipe closes.
"""

import atexit
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any

import orjson

from counterform.errors import CounterformError

Message = tuple[dict[str, Any], bytes]

# A thread takes a child out while it uses it, so no two threads share one.
_idle: list[subprocess.Popen[bytes]] = []


def call_child(fields: dict[str, Any], data: bytes) -> Message:
    """Send one request to `sandbox_main` and return its answer, or raise its error."""
    child = _take_child()
    assert child.stdin and child.stdout
    try:
        with suppress(BrokenPipeError):  # the missing answer reports it
            send(child.stdin, fields, data)
        answer = receive(child.stdout)
    except BaseException:
        _stop(child)
        raise
    if answer is None:
        child.wait()
        _stop(child)
        raise _explain_exit(child.returncode)
    _idle.append(child)
    if "error" in answer[0]:
        raise CounterformError(*answer[0]["error"])
    return answer


def send(pipe: IO[bytes], fields: dict[str, Any], data: bytes) -> None:
    pipe.write(orjson.dumps([fields, len(data)], default=list) + b"\n")
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """The next message, or None if the other process has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    fields, size_bytes = orjson.loads(line)
    data = pipe.read(size_bytes)
    return (fields, data) if len(data) == size_bytes else None


def _take_child() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _stop(child)
        return child
    # The service's passwords stay out of a process that parses strangers' files.
    environment = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("LD_", "DYLD_", "PYTHON"))
    }
    environment |= {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "counterform.imaging.sandbox.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,  # Ctrl-C is for the parent, which may want to finish its job
    )


def _explain_exit(status: int) -> CounterformError:
    if status in (-signal.SIGPROF, -signal.SIGABRT):  # failed allocations abort
        spent = "time" if status == -signal.SIGPROF else "memory"
        return CounterformError(
            "image_too_complex",
            f"Drawing the file takes more {spent} than is allowed. Simplify it or send a PNG.",
        )
    if -status in (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP):
        return CounterformError("corrupt_image", "The file crashed its decoder. Save it again.")
    return CounterformError("unavailable", f"The decoder was stopped (status {status}). Try again.")


def _stop(child: subprocess.Popen[bytes]) -> None:
    # After a fork, Popen finds that the process is not ours and sends no signal.
    with suppress(BrokenPipeError), child:
        child.kill()


def _release_children() -> None:
    while _idle:
        _stop(_idle.pop())


atexit.register(_release_children)
os.register_at_fork(after_in_child=_release_children)
