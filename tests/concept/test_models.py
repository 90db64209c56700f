"""Fetching a model, against a small hub that the test serves."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from counterform import CounterformError
from counterform.models import Model

REVISION, WEIGHTS = "ab" * 20, b"some weights"
FETCH = f"""
from counterform import CounterformError
from counterform.models import Model

def convert(sources, folder):
    print("converted")
    (folder / "built").write_bytes(sources["weights"].read_bytes().upper())

model = Model("maker/tiny", "{REVISION}", ("weights",), "v1", convert)
try:
    print((model.fetch() / "built").read_text())
except CounterformError as error:
    print(error.code, error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        found = self.server.has_it and self.path == f"/maker/tiny/resolve/{REVISION}/weights"
        self.send_response(200 if found else 404)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(WEIGHTS).hexdigest())
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(WEIGHTS)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.has_it = [], True
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetched(hub, folder, processes=1):
    """What each process prints. The hub's client reads its settings once, on import."""
    settings = {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(folder / "hub-cache"),
        "HF_HUB_OFFLINE": "0",
        "COUNTERFORM_MODELS": str(folder / "models"),
    }
    command, environment = [sys.executable, "-c", FETCH], os.environ | settings
    running = [
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        for _ in range(processes)
    ]
    return sorted(process.communicate()[0] for process in running)


def test_processes_that_start_together_download_and_convert_once(hub, tmp_path):
    printed = fetched(hub, tmp_path, processes=3)
    assert printed == ["SOME WEIGHTS\n", "SOME WEIGHTS\n", "converted\nSOME WEIGHTS\n"]
    assert {path for _, path in hub.requests} == {f"/maker/tiny/resolve/{REVISION}/weights"}
    assert [method for method, _ in hub.requests].count("GET") == 1
    assert {path.name for path in (tmp_path / "models/tiny").iterdir()} <= {"v1", "lock"}
    hub.requests.clear()
    assert fetched(hub, tmp_path) == ["SOME WEIGHTS\n"]
    assert not hub.requests


def test_a_model_that_cannot_be_had_is_an_error_that_says_what_to_do(hub, tmp_path):
    hub.has_it = False
    [printed] = fetched(hub, tmp_path)
    assert printed.startswith("model_missing The model maker/tiny is not in")
    assert "COUNTERFORM_MODELS" in printed and REVISION in printed


@pytest.fixture
def by_hand(tmp_path, monkeypatch):
    """The model's folder, with the hub's file already in it."""
    monkeypatch.setenv("COUNTERFORM_MODELS", str(tmp_path))
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny/weights").write_bytes(WEIGHTS)
    return tmp_path / "tiny"


def tiny(convert):
    return Model("maker/tiny", REVISION, ("weights",), "v1", convert)


def copy(sources, folder):
    (folder / "built").write_bytes(sources["weights"].read_bytes())


def test_a_failed_conversion_leaves_no_build_and_the_next_starts_afresh(by_hand):
    def fail(sources, folder):
        (folder / "half").touch()
        raise OSError("No space left on device")

    with pytest.raises(CounterformError, match="No space left"):
        tiny(fail).fetch()
    assert not tiny(copy).is_ready()
    assert [path.name for path in tiny(copy).fetch().iterdir()] == ["built"]
    assert (by_hand / "weights").read_bytes() == WEIGHTS


def test_a_damaged_build_is_a_missing_model(by_hand):
    (tiny(copy).fetch() / "built").unlink()
    with pytest.raises(CounterformError, match="Delete that folder") as caught:
        tiny(copy).open(lambda folder: (folder / "built").read_bytes())
    assert caught.value.code == "model_missing"
