"""A planned failover: the primary becomes a replica, and Redis's address leads to another."""

import select
import shutil
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
import redis

from counterform_services.local.backing import RedisServer
from counterform_services.local.folder import kept_secret
from counterform_services.local.machine import LOOPBACK, free_port
from tests.marks import mark
from tests.stack import SERVICES, Stack, collection_path, eventually


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection((LOOPBACK, self.server.port)) as server:
            peers = {self.request: server, server: self.request}
            while True:
                for source in select.select(peers, [], [])[0]:
                    if not (data := source.recv(2**16)):
                        return
                    peers[source].sendall(data)


class Address(socketserver.ThreadingTCPServer):
    """Like a DNS name: new connections go to `port`, and open ones stay where they are."""

    daemon_threads, request_queue_size = True, 128


class Pair:
    """Two Redis servers behind one address."""

    def __init__(self, address, primary, standby):
        self.address, self.primary, self.standby = address, primary, standby

    def replicate(self):
        self.standby.replicaof(LOOPBACK, port_of(self.primary))
        eventually(lambda: self.standby.info("replication")["master_link_status"] == "up")

    def swap(self):
        self.primary, self.standby = self.standby, self.primary
        self.address.port = port_of(self.primary)


def port_of(client):
    return client.get_connection_kwargs()["port"]


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder, other = tmp_path_factory.mktemp("failover"), tmp_path_factory.mktemp("standby")
    (folder / "secrets").mkdir()
    password = kept_secret(folder / "secrets" / "redis-password")
    shutil.copytree(folder / "secrets", other / "secrets")
    with ExitStack() as undo:
        address = undo.enter_context(Address((LOOPBACK, 0), Relay))
        threading.Thread(target=address.serve_forever, args=(0.02,), daemon=True).start()
        undo.callback(address.shutdown)
        url = f"redis://:{password}@{LOOPBACK}:{address.server_address[1]}"
        stack = Stack(folder, redis_url=url, lease_seconds=2)
        address.port = stack["redis"].port
        undo.enter_context(stack)
        standby = RedisServer(other, free_port(), ())
        undo.callback(standby.kill)
        standby.start()
        clients = [
            undo.enter_context(redis.Redis(LOOPBACK, server.port, password=password, protocol=2))
            for server in (stack["redis"], standby)
        ]
        for client in clients:
            client.config_set("masterauth", password, "repl-diskless-sync-delay", 0)
        yield stack, Pair(address, *clients)


def await_recovery(stack, pair):
    run_id = pair.primary.info("server")["run_id"]
    eventually(lambda: pair.primary.hget("cf:state", "checked") == run_id.encode(), 30)
    stack.await_ready()


def test_every_service_follows_the_new_primary(system, collection):
    stack, pair = system
    api, pids = stack.api, [stack[name].pid for name in SERVICES]
    api.add(collection, "before", mark(1))
    pair.replicate()
    with ThreadPoolExecutor(1) as pool:
        with stack.frozen("matcher"):
            blocked = pair.primary.client_list
            job = api.submit("POST", f"{collection_path(collection)}/searches", mark(1))
            poll = pool.submit(api.request, "GET", f"/v1/jobs/{job['id']}", wait=30)
            eventually(lambda: any(c["cmd"] == "xread" and "b" in c["flags"] for c in blocked()))
            pair.primary.execute_command("FAILOVER")
            eventually(lambda: pair.standby.info("replication")["role"] == "master")
            pair.swap()
        await_recovery(stack, pair)
    assert poll.result().status in (200, 503)
    assert api.ended(job)["result"]["matches"][0]["id"] == "before"
    api.add(collection, "after", mark(2))
    assert api.search(collection, mark(2))[0]["id"] == "after"
    assert [stack[name].pid for name in SERVICES] == pids
    for name in SERVICES:
        assert [line for line in stack.logged(name) if line["level"] in ("error", "critical")] == []


def test_a_write_that_the_new_primary_missed_is_restored_from_the_bucket(system, collection):
    stack, pair = system
    api = stack.api
    api.add(collection, "replicated", mark(1))
    pair.replicate()
    assert pair.primary.set("marker", collection)
    eventually(lambda: pair.standby.get("marker") == collection.encode())
    pair.standby.replicaof("NO", "ONE")
    api.add(collection, "missed", mark(2))
    assert api.search(collection, mark(2))[0]["id"] == "missed"

    # The old primary goes on answering reads from what it had, as one that cannot sync does.
    pair.swap()
    pair.standby.replicaof(LOOPBACK, free_port())
    await_recovery(stack, pair)
    api.add(collection, "later", mark(3))
    assert [logo["id"] for logo in api.listed(collection)] == ["later", "missed", "replicated"]
    for seed, id in enumerate(["replicated", "missed", "later"], 1):
        assert api.search(collection, mark(seed))[0]["id"] == id


def test_no_idle_connection_goes_on_reading_from_the_old_primary(system):
    stack, pair = system
    client = stack.store.redis
    stack.store.state.phase()
    with ThreadPoolExecutor(4) as pool:

        def read_on_four_connections():
            def read(_):
                return client.pipeline(False).xread({"none": 0}, block=200).get("who").execute()[1]

            return set(pool.map(read, range(4)))

        pair.replicate()
        pair.standby.replicaof("NO", "ONE")
        pair.primary.set("who", "old")
        pair.standby.set("who", "new")
        assert read_on_four_connections() == {b"old"}
        pair.swap()
        pair.standby.replicaof(LOOPBACK, free_port())
        stack.store.state.phase()
        assert read_on_four_connections() == {b"new"}
