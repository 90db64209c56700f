"""The bucket and the Redis of release 0.1.0, under today's services."""

import hashlib
import shutil

import pytest

from counterform.options import PAPER_METHODS, SAME_MARK
from counterform.signals import registry
from tests.marks import mark, zipped
from tests.stack import Api, Stack, eventually, logo_path
from tests.upgrade.released import FOLDER, QUERY, SHOWN, as_released

SHAPE = registry.newest_keys(["shape"])


@pytest.fixture(scope="module", params=["with its Redis", "without its Redis"])
def upgraded(request, tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("upgraded"), lease_seconds=2)
    stack.kept_redis = request.param == "with its Redis"
    if stack.kept_redis:
        shutil.copytree(FOLDER / "redis", stack.folder / "redis")
    with stack.backing:
        stack.store.bucket.create()
        for path in (FOLDER / "bucket").rglob("*"):
            if path.is_file():
                name = path.relative_to(FOLDER / "bucket").as_posix()
                stack.store.bucket.put(name, path.read_bytes())
    with stack:
        eventually(lambda: len(stack.api.answers("/v1/collections")["collections"]) == 4)
        # The sweeper has each collection backfilled to the newest version of `shape`.
        eventually(lambda: stack.store.catalogue.signals("register").in_use == SHAPE)
        eventually(lambda: not stack.store.backfills.marks())
        yield stack


@pytest.mark.parametrize("kind", ["logos", "watches"])
def test_records_are_the_same(upgraded, kind):
    assert as_released(upgraded.api.listed("register", kind), SHOWN[kind]) == SHOWN[kind]


def test_files_are_the_same(upgraded):
    for logo in SHOWN["logos"]:
        file = upgraded.api.request("GET", logo_path("register", logo["id"]) + "/image").data
        assert hashlib.sha256(file).hexdigest() == logo["sha256"]


def test_alerts_keep_their_ids_and_dismissals(upgraded):
    def essence(alerts):
        return {a["id"]: (a["watch"], a["logo_id"], a["dismissed"]) for a in alerts}

    assert {alert["dismissed"] for alert in SHOWN["alerts"]} == {True, False}
    eventually(
        lambda: essence(upgraded.api.listed("register", "alerts")) == essence(SHOWN["alerts"])
    )


def test_alerts_keep_their_times_if_redis_was_kept(upgraded):
    upgraded.await_compacted()
    now, then = (
        {alert["id"]: alert["raised_at"] for alert in alerts}
        for alerts in (upgraded.api.listed("register", "alerts"), SHOWN["alerts"])
    )
    assert (now == then) == upgraded.kept_redis


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_the_papers_lists_are_the_same(upgraded, method):
    expected = SHOWN["lists"][method]
    assert as_released(upgraded.api.search("register", QUERY, method=method), expected) == expected


def test_the_same_marks_are_found(upgraded):
    same = {match["id"] for match in SHOWN["lists"]["parts"] if match["score"] >= SAME_MARK}
    assert len(same) == 2
    assert {m["id"] for m in upgraded.api.search("register", QUERY, min_score=SAME_MARK)} == same


def test_keys_and_webhooks_are_the_same(upgraded):
    for kind in ("keys", "webhooks"):
        assert upgraded.api.get(f"/v1/{kind}") == SHOWN[kind]
    assert Api(upgraded.url, SHOWN["search_key"]).search("register", QUERY)


def test_an_emptied_collection_is_still_there(upgraded):
    assert upgraded.api.get("/v1/collections/emptied")["count"] == 0


def test_writes_that_were_waiting_take_effect(upgraded):
    eventually(lambda: len(upgraded.api.listed("waiting")) == 2)
    metadata = {logo["id"]: logo["metadata"] for logo in upgraded.api.listed("waiting")}
    assert metadata == {"a.png": {"owner": "Acme"}, "single": {"n": 1}}
    assert upgraded.api.search("waiting", mark(31))[0]["id"] == "single"


def test_an_empty_file_that_was_stored_as_a_logo_breaks_nothing(upgraded):
    api = upgraded.api
    assert [logo["id"] for logo in api.listed("damaged")] == ["good.png"]
    assert [match["id"] for match in api.search("damaged", mark(2))] == ["good.png"]
    eventually(lambda: api.get("/v1/collections/damaged")["count"] == 1)
    assert api.imported("damaged", zipped({"lost.png": mark(2)}))["added"] == 1
    api.add("damaged", "new.png", mark(3))
    assert [logo["id"] for logo in api.listed("damaged")] == ["good.png", "lost.png", "new.png"]


def test_collections_keep_shape_alone(upgraded):
    assert upgraded.api.get("/v1/collections/register")["signals"] == ["shape"]


def test_descriptions_reach_the_bucket_and_outlast_redis(upgraded):
    upgraded.await_compacted()
    for records in upgraded.store.catalogue.scan("register", "logos", SHAPE):
        assert all(upgraded.bucket_holds(record.signals[SHAPE[0]]) for record in records)
    before = [upgraded.api.listed("register", kind) for kind in ("logos", "watches", "alerts")]
    upgraded.lose_redis()
    after = [upgraded.api.listed("register", kind) for kind in ("logos", "watches", "alerts")]
    assert after == before
