"""The calling process's side of the sandbox: starting the child, and exchanging messages with it.

A decoder's C code cannot be interrupted from Python, but a process can be ended. The child is
started on first use and kept for the next file. It ends when its parent's end of the pipe closes.
"""

import atexit
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any

from counterform.errors import CounterformError
from counterform.framing import frame, unframe

Message = tuple[dict[str, Any], bytes]  # fields that travel as JSON, and a file or pixels

# All that the child inherits of the environment: what Python needs to start. They are named one
# by one because any other variable may hold a secret.
_INHERITED = (
    "DYLD_FALLBACK_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONHOME",
    "PYTHONNOUSERSITE",
    "PYTHONPYCACHEPREFIX",
)

# A thread takes a child out while it uses it, so no two threads share one.
_idle: list[subprocess.Popen[bytes]] = []


def call_child(fields: dict[str, Any], data: bytes) -> Message:
    """Send a file and its options to a child, and return the answer or raise its error."""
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
    pipe.write(frame([fields, len(data)]))
    pipe.write(data)  # by itself, since joining would copy a large file
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """The next message, or None if the other process has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    (fields, size_bytes), _ = unframe(line)
    data = pipe.read(size_bytes)
    return (fields, data) if len(data) == size_bytes else None


def _take_child() -> subprocess.Popen[bytes]:
    """An idle child that is still alive, or else a new one."""
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _stop(child)
        return child
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        # Landlock binds only the thread that asks for it, so no other may have started.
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
    """The error for a child that ended with `status`, as Popen gives it, without answering."""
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
