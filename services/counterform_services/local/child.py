"""One supervised program: its process group, its log, and its end."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import cast

from counterform.errors import CounterformError

MAX_LOG_BYTES = 8 * 2**20  # for the log, and again for the one older file that is kept
POLL_SECONDS = 0.03
_TAIL_BYTES = 8 * 2**10
_TAIL_LINES = 20

# Leads the child's process group and kills it when its input closes, which happens however we
# die. Unlike a parent-death signal, this reaches the child's own forks and works on macOS.
_GUARD = ("/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0")


class Child:
    """A program that can be started again and again, and never outlives this process.

    Its output goes to `logs/NAME.log`. It inherits the descriptors in `keep_fds`, such as a lock.
    """

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        environment: Mapping[str, str],
        logs: Path,
        keep_fds: Sequence[int] = (),
    ) -> None:
        self.name = name
        self.log = logs / f"{name}.log"
        self._command = command
        self._environment = environment
        self._keep_fds = keep_fds
        self._guard: subprocess.Popen[bytes] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._copier: threading.Thread | None = None
        self._tail = b""

    @property
    def pid(self) -> int | None:
        """The program's main process, if it is running."""
        return self._process.pid if self._process and self._process.poll() is None else None

    @property
    def exit_code(self) -> int | None:
        return self._process.poll() if self._process else None

    def spawn(self) -> None:
        """Start the program without waiting for it, ending what is left of an earlier run."""
        self.kill()
        self._tail = b""
        self.log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._guard = subprocess.Popen(
            _GUARD,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            process_group=0,
        )
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self._environment,
            pass_fds=self._keep_fds,
            process_group=self._guard.pid,  # not ours, so Ctrl-C leaves the order of stops to us
            umask=0o077,
        )
        output = cast(BufferedReader, self._process.stdout)
        self._copier = threading.Thread(target=self._copy_to_log, args=(output,), daemon=True)
        self._copier.start()

    def wait_until(self, done: Callable[[], bool]) -> bool:
        """Wait until `done()`. False if the program ended first."""
        while not done():
            if self.pid is None:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def kill(self) -> None:
        """SIGKILL the program and all that it forked."""
        if self._guard:
            with suppress(ProcessLookupError, PermissionError):  # the latter is macOS, for zombies
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()
            self._guard = None
        if self._process:
            self._process.kill()  # in case it left the group
            self._process.wait()
        if self._copier:
            self._copier.join(timeout=2)

    def stop(self, grace_seconds: float = 10) -> None:
        stop_together([self], grace_seconds)

    def ending(self) -> str:
        """How the last run ended, in words."""
        code = self.exit_code or 0
        return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"

    def last_output(self) -> str:
        """End the program, and give the last lines that this run wrote."""
        self.kill()
        return "\n".join(self._tail.decode(errors="replace").splitlines()[-_TAIL_LINES:])

    def failure(self) -> CounterformError:
        output = self.last_output()
        return CounterformError(
            "unavailable",
            f"{self.name} cannot start: it {self.ending()}. The end of {self.log}:\n{output}",
        )

    def _copy_to_log(self, output: BufferedReader) -> None:
        with output:
            while chunk := output.read1():
                self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
                with suppress(OSError):  # keep reading on a full disk, or the program would block
                    with self.log.open("ab") as log:
                        log.write(chunk)
                        full = log.tell() >= MAX_LOG_BYTES
                    if full:
                        self.log.replace(self.log.with_suffix(".log.1"))


def stop_together(children: Sequence[Child], grace_seconds: float) -> None:
    """Send SIGTERM to all, then SIGKILL to whatever is left after `grace_seconds`."""
    deadline = time.monotonic() + grace_seconds
    try:
        for child in children:
            if pid := child.pid:
                os.kill(pid, signal.SIGTERM)
        for child in children:
            child.wait_until(lambda: time.monotonic() > deadline)
    finally:
        for child in children:
            child.kill()
