"""Timeouts for clients that stop sending a request's body, or stop reading its answer.

granian itself times only a request's headers, and the wait for the next request on a connection.
"""

import os
import queue
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from counterform.errors import CounterformError
from counterform_services.gateway.upload_limiter import LARGE_BYTES, Permits

# Timing each piece, rather than each byte or the whole body, stops a trickle as well as a stall,
# and lets an upload of any size take as long as it needs.
PIECE_BYTES = 16 * 2**10
_PROMPT_SECONDS = 1  # a body that has kept its thread waiting for longer, in all, is slow


class TimedBody:
    """A request's body, in place of granian's `wsgi.input`, whose `read` would wait for ever.

    It also acquires the permits that the body turns out to need while it arrives: "slow", and
    "archive" if `is_archive`.
    """

    def __init__(
        self, source: Any, timeout_seconds: float, permits: Permits, is_archive: bool
    ) -> None:
        self._source = source
        self._timeout_seconds = timeout_seconds
        self._permits = permits
        self._is_archive = is_archive
        self._arrivals: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._size_bytes = 0
        self._waited_seconds = 0.0

    def read(self, size: int) -> bytes:
        """The next `size` bytes, or fewer at the body's end."""
        pieces = []
        while size > 0 and (piece := self._read_piece(min(size, PIECE_BYTES))):
            pieces.append(piece)
            size -= len(piece)
            self._size_bytes += len(piece)
            if self._is_archive and self._size_bytes > LARGE_BYTES:
                self._permits.acquire("archive")
        return b"".join(pieces)

    def _read_piece(self, size: int) -> bytes:
        # granian's only read that can be given up; its gevent adapter is built on it. It calls
        # back at once and returns None, or calls back from a thread of the pool and returns a
        # function that cancels the read, after which the answer closes the connection.
        cancel = self._source._read_cb(size, self._arrivals.put)
        started = time.monotonic()
        try:
            with suppress(queue.Empty):
                return self._arrivals.get(timeout=max(0, _PROMPT_SECONDS - self._waited_seconds))
            self._permits.acquire("slow")
            left_seconds = started + self._timeout_seconds - time.monotonic()
            with suppress(queue.Empty):
                return self._arrivals.get(timeout=max(0, left_seconds))
            raise CounterformError(
                "invalid_request",
                f"The upload stalled: each {PIECE_BYTES:,} bytes of the body must arrive within "
                f"{self._timeout_seconds:g} seconds.",
            )
        except CounterformError:
            cancel()
            raise
        finally:
            self._waited_seconds += time.monotonic() - started


def time_out_answers(timeout_seconds: float) -> None:
    """Have Linux drop a connection whose client takes none of its answer for this long.

    An unread answer holds no thread, but granian keeps it in memory. Connections inherit the
    timeout from the listening socket, which granian opens after loading the application and does
    not expose. So this waits for one to appear among the process's files: call it in a thread.
    """
    if not hasattr(socket, "TCP_USER_TIMEOUT"):
        return
    while True:
        for file in Path("/proc/self/fd").iterdir():
            with suppress(OSError):  # it has been closed since it was listed
                if file.is_socket():
                    with socket.socket(fileno=os.dup(int(file.name))) as found:
                        if found.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                            milliseconds = round(timeout_seconds * 1000)
                            found.setsockopt(socket.SOL_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
                            return
        time.sleep(0.01)
