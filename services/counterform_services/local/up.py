"""Runs Redis, MinIO and the four services in the foreground until a signal stops them."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import urllib3

from counterform.client.discovery import Running
from counterform.errors import CounterformError
from counterform.settings import PREFIX
from counterform_services.local.backing import Backing
from counterform_services.local.child import Child, stop_together
from counterform_services.local.folder import claim, kept_secret
from counterform_services.local.machine import LOOPBACK, reserve_port
from counterform_services.local.runtime import point_to, publish, withdraw
from counterform_services.local.stores import settings_from
from counterform_services.local.supervisor import Supervisor, say

FETCH_MODELS = [sys.executable, "-m", "counterform_services", "models"]
WARM_UP = [sys.executable, "-c", "from counterform.index.warmup import warm_up; warm_up()"]
SERVICES = {
    name: [sys.executable, "-m", f"counterform_services.{name}"]
    for name in ("gateway", "extractor", "matcher", "sweeper")
}

_GRACE_SECONDS = 6  # a job that is cut off runs again at the next start
_TICK_SECONDS = 0.1
_QUIET_SECONDS = 3  # between lines about what start-up is waiting for

OnReady = Callable[[str, str], None]


def run_up(data: Path, port: int, on_ready: OnReady | None = None) -> None:
    """Return after Ctrl-C, SIGTERM or SIGHUP. Call it in the main thread.

    `on_ready(url, key)` runs once, in a thread of its own; an error in it stops the system.
    """
    data = data.expanduser().resolve()
    with suppress(KeyboardInterrupt), _signals_interrupt(), ExitStack() as stack:
        try:
            running, supervisor = _start(stack, data, port)
        except OSError as error:
            raise CounterformError("unavailable", f"Cannot start in {data}: {error}") from error

        def supervise() -> None:
            """Pause, restart what has died, and keep the runtime file's process ids current."""
            time.sleep(_TICK_SECONDS)
            supervisor.restart_dead()
            nonlocal running
            if (pids := {"up": os.getpid(), **supervisor.pids()}) != running.pids:
                with suppress(OSError):  # a full disk: try again at the next tick
                    publish(data, running._replace(pids=pids))
                    running = running._replace(pids=pids)

        _wait_until_ready(running.url, supervise)
        supervisor.has_been_ready = True
        key_place = f"{PREFIX}API_KEY" if os.getenv(f"{PREFIX}API_KEY") else data / "api-key"
        say(
            f"Counterform is ready at {running.url}\n"
            f"  Admin key: in {key_place}\n"
            f"  Logs:      {data / 'logs'}\n"
            "Press Ctrl-C to stop."
        )
        outcome: Future[None] = Future()
        if on_ready:
            arguments = (outcome, on_ready, running)
            threading.Thread(target=_call, args=arguments, daemon=True).start()
        while True:
            supervise()
            if outcome.done():
                outcome.result()


def _start(stack: ExitStack, data: Path, port: int) -> tuple[Running, Supervisor]:
    """Start every child, leaving on `stack` what stops them in the opposite order."""
    lock = stack.enter_context(claim(data))
    withdraw(data)
    stack.callback(withdraw, data)
    _check_port(port)

    # Children share the lock, so the folder is in use for as long as any of them might write.
    backing = Backing(data, os.environ, keep_fds=[lock])
    key = os.getenv(f"{PREFIX}API_KEY") or kept_secret(data / "api-key")
    settings = {
        **{name: value for name, value in os.environ.items() if name.startswith(PREFIX) and value},
        **backing.environment,
        f"{PREFIX}API_KEY": key,
        f"{PREFIX}HOST": LOOPBACK,
        f"{PREFIX}PORT": str(port),
        f"{PREFIX}INDEX_FOLDER": str(data / "index"),
    }
    settings_from(settings)  # a wrong one is named before anything starts
    # A safe path keeps the user's own scripts, in the current folder, from being imported.
    environment = {**os.environ, **settings, "PYTHONSAFEPATH": "1", "PYTHONUNBUFFERED": "1"}

    say(f"Starting in {data}. The first start compiles kernels, which takes a while.")
    # On this terminal and not in a log, so that a download shows its progress.
    if subprocess.run(FETCH_MODELS, env=environment, stdin=subprocess.DEVNULL).returncode:
        raise CounterformError(
            "model_missing", f"To run without that model, leave its signal out of {PREFIX}SIGNALS."
        )
    warm_up = Child("warm-up", WARM_UP, environment, data / "logs", [lock])
    stack.callback(warm_up.kill)
    warm_up.spawn()
    stack.enter_context(backing)
    warm_up.wait_until(lambda: warm_up.pid is None)
    if warm_up.exit_code != 0:
        raise warm_up.failure()
    warm_up.kill()

    _check_port(port)  # again, as compiling left others time to take it
    services = [
        Child(name, command, environment, data / "logs", [lock])
        for name, command in SERVICES.items()
    ]
    stack.callback(stop_together, services, _GRACE_SECONDS)
    stack.callback(say, "Stopping.")
    for service in services:
        service.spawn()
    supervisor = Supervisor([*backing.servers, *services])
    running = Running(
        f"http://{LOOPBACK}:{port}", key, settings, {"up": os.getpid(), **supervisor.pids()}
    )
    publish(data, running)
    point_to(data)
    return running, supervisor


def _check_port(port: int) -> None:
    try:
        reserve_port(port).close()
    except (OSError, OverflowError) as error:
        in_use = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        cause = "is in use" if in_use else f"cannot be used ({error})"
        raise CounterformError(
            "invalid_setting", f"Port {port} {cause}. Choose another with --port."
        ) from error


def _wait_until_ready(url: str, supervise: Callable[[], None]) -> None:
    shown, shown_at = "", time.monotonic()
    with urllib3.PoolManager(retries=False, timeout=2) as http:
        while obstacle := _obstacle(http, url):
            if obstacle != shown and time.monotonic() - shown_at > _QUIET_SECONDS:
                say(obstacle)
                shown, shown_at = obstacle, time.monotonic()
            supervise()


def _obstacle(http: urllib3.PoolManager, url: str) -> str | None:
    """Why the system is not ready, in words."""
    try:
        answer = http.request("GET", f"{url}/readyz")
        body = answer.json()
    except (urllib3.exceptions.HTTPError, ValueError):
        return "Waiting for the gateway."
    if answer.status != 200:
        return f"Waiting: {body.get('detail', answer.reason)}"
    absent = [name for name in ("extractor", "matcher") if not body["workers"][name]]
    return f"Waiting for the {' and the '.join(absent)}." if absent else None


def _call(outcome: Future[None], on_ready: OnReady, running: Running) -> None:
    try:
        on_ready(running.url, running.key)
    except BaseException as error:
        outcome.set_exception(error)


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    """The first signal raises KeyboardInterrupt. So does one that comes a second or more later,
    which cuts a slow stop short; a sooner one is the same request, passed on by make or a shell."""
    last_at = -float("inf")

    def interrupt(*_: object) -> None:
        nonlocal last_at
        if time.monotonic() - last_at >= 1:
            last_at = time.monotonic()
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
