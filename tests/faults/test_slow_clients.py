"""Clients that stall, trickle, stop reading or go away, beside those that are only slow."""

import random
import select
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse

import orjson
import psutil
import pytest
from PIL import Image

from counterform_services.gateway.long_polls import MOST_WAITERS
from tests.marks import encoded, mark, zipped
from tests.stack import Stack, collection_path, eventually, logo_path

TIMEOUT_SECONDS = 3
HERE = collection_path("stalled")
MULTIPART = "Content-Type: multipart/form-data; boundary=b"
FIELD = b'--b\r\nContent-Disposition: form-data; name="%s"; filename="a"\r\n\r\n'


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("impatient")
    with Stack(folder, client_timeout_seconds=TIMEOUT_SECONDS) as running:
        yield running


@pytest.fixture
def begin(stack):
    """Opens a connection, and sends a request's headers and the start of its body."""
    with ExitStack() as opened:

        def send(line, *headers, body=b"", key=stack.key):
            address = ("127.0.0.1", stack.settings.port)
            client = opened.enter_context(socket.create_connection(address, timeout=20))
            head = [f"{line} HTTP/1.1", "Host: here", f"Authorization: Bearer {key}", *headers]
            client.sendall("\r\n".join([*head, "", ""]).encode() + body)
            return client

        yield send


def answer_on(client):
    with HTTPResponse(client) as response:
        response.begin()
        return response.status, orjson.loads(response.read())


def assert_timed_out(client):
    status, problem = answer_on(client)
    assert status == 400 and "stalled" in problem["detail"]
    assert client.recv(1) == b""


def test_a_stalled_body_of_any_kind_is_refused_and_its_connection_closed(stack, begin):
    length = "Content-Length: 100000"
    clients = [
        begin(f"PUT {HERE}/logos/a", length),
        begin(f"PUT {HERE}/logos/a", "Transfer-Encoding: chunked", body=b"3\r\nabc\r\n"),
        begin(f"PATCH {HERE}/logos/a", length, body=b"{"),
        begin(f"POST {HERE}/searches", length, MULTIPART, body=FIELD % b"image"),
        begin(f"POST {HERE}/imports", length, body=b"PK"),
        begin(f"POST {HERE}/imports", length, MULTIPART, body=FIELD % b"archive"),
        begin("POST /v1/keys", length, body=b"{"),
    ]
    for client in clients:
        assert_timed_out(client)
    assert stack.api.refused("GET", HERE)["code"] == "collection_not_found"


def test_a_body_that_is_never_read_holds_nothing(begin):
    for line, key, status in [
        (f"PUT {HERE}/logos/a", "wrong", 401),
        ("POST /nothing", "wrong", 404),
        ("GET /healthz", "", 200),
    ]:
        client = begin(line, "Content-Length: 100000", key=key)
        assert answer_on(client)[0] == status
        assert client.recv(1) == b""


def test_unfinished_headers_are_timed_out(stack):
    with socket.create_connection(("127.0.0.1", stack.settings.port), timeout=20) as client:
        client.sendall(b"GET /healthz HTTP/1.1\r\nHost:")
        assert client.recv(1) == b""


def test_a_trickle_is_refused_while_a_slow_upload_finishes(api, begin, collection):
    archive = zipped({"a.png": mark(1), "padding.txt": random.Random(0).randbytes(400_000)})
    line = f"POST {collection_path(collection)}/imports"
    slow, trickle = (begin(line, f"Content-Length: {len(archive)}") for _ in range(2))
    step = len(archive) // 20
    for start in range(0, len(archive), step):
        slow.sendall(archive[start : start + step])
        if not select.select([trickle], [], [], 0)[0]:
            trickle.sendall(b"P")
        time.sleep(TIMEOUT_SECONDS / 12)
    assert select.select([trickle], [], [], 0)[0]
    assert "stalled" in answer_on(trickle)[1]["detail"]
    status, job = answer_on(slow)
    assert (status, api.ended(job)["result"]["added"]) == (202, 1)


def test_hundreds_of_stalled_uploads_hold_up_no_other_request(api, begin, collection):
    archive = zipped({"a.png": mark(1)})
    stalled = [
        begin(line, "Content-Length: 100000", body=b"PK")
        for line in [f"POST {HERE}/imports"] * 20 + [f"PUT {HERE}/logos/a"] * 380
    ]
    assert answer_on(begin("GET /healthz"))[0] == 200
    line = f"POST {collection_path(collection)}/imports"
    status, job = answer_on(begin(line, f"Content-Length: {len(archive)}", body=archive))
    assert (status, api.ended(job)["result"]["added"]) == (202, 1)
    statuses = [answer_on(client)[0] for client in stalled]
    assert set(statuses) == {400, 429}  # those past the limit did not wait for the timeout


def test_large_uploads_that_stall_give_up_their_permits(api, begin, collection):
    large = zipped({"a.png": mark(1), "padding.txt": random.Random(0).randbytes(9 * 2**20)})
    length = f"Content-Length: {len(large)}"
    stalled = [begin(f"POST {HERE}/imports", length, body=large[:-1]) for _ in range(16)]
    assert api.imported(collection, large)["added"] == 1
    for client in stalled:
        assert_timed_out(client)


@pytest.mark.skipif(sys.platform != "linux", reason="needs TCP_USER_TIMEOUT")
def test_a_client_that_stops_reading_is_dropped(stack, api, begin, collection):
    image = Image.new("RGB", (2400, 2400), "white")
    image.paste("black", (600, 600, 1800, 1800))
    api.add(collection, "large", encoded(image, "BMP"))
    client = begin(f"GET {logo_path(collection, 'large')}/image")
    assert client.recv(12) == b"HTTP/1.1 200"

    def is_connected():
        ours = client.getsockname()
        return any(
            tuple(connection.raddr) == ours and connection.status == psutil.CONN_ESTABLISHED
            for process in stack.processes("gateway")
            for connection in process.net_connections()
        )

    assert is_connected()
    eventually(lambda: not is_connected(), 20)


def test_abandoned_long_polls_do_not_crowd_out_thumbnails_and_reports(
    stack, api, begin, collection
):
    api.add(collection, "a", mark(1))
    api.add(collection, "b", mark(2))
    searches = f"{collection_path(collection)}/searches"
    search = api.ended(api.submit("POST", searches, mark(2), min_score=0, limit=1))
    with ThreadPoolExecutor(2) as pool, stack.frozen("matcher"):
        job = api.submit("POST", searches, mark(1))
        polls = [begin(f"GET /v1/jobs/{job['id']}?wait=60") for _ in range(MOST_WAITERS + 1)]
        assert select.select(polls, [], [], 20)[0]  # the one for which there was no room
        for poll in polls:
            poll.close()
        paths = [f"{logo_path(collection, 'a')}/thumbnail", f"/v1/jobs/{search['id']}/report"]
        assert [r.status for r in pool.map(lambda p: api.request("GET", p), paths)] == [200, 200]
