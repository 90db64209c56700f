"""Writes the fixtures in `0.1.0/`: what that release stored, and what it then showed.

It runs only in a checkout of that release (commit 6de48f1), and its output never changes:

    PYTHONPATH=. .venv/bin/python path/to/record.py FOLDER
"""

import shutil
import sys
import tempfile
from pathlib import Path

import orjson

from counterform import Index, describe
from counterform.options import METHOD_NAMES
from tests.marks import mark, zipped
from tests.stack import SERVICES, Stack, collection_path, eventually, logo_path

SHEET = "file,Owner,status,nice,filed\n" + "".join(
    f"m{seed}.png,Owner {seed},LIVE,009; 42,2020-01-{seed + 13}\n" for seed in range(6)
)


def fill(api):
    api.watch("register", "w", mark(1), filter={"status": {"not": "dead"}})
    files = {f"m{seed}.png": mark(seed) for seed in range(8)}
    api.imported("register", zipped({**files, "metadata.csv": SHEET}))
    api.add("register", "copy", mark(1, 200), metadata={"code": "007", "deep": {"a": [1.5]}})
    api.add("register", "cropped", mark(20), crop="0,0,100,90")
    api.add("register", "m2.png", mark(21), metadata={"replaced": True})
    api.run("DELETE", logo_path("register", "m3.png"))
    edit = {"metadata": {"nice": [9], "owner": None}}
    api.request("PATCH", logo_path("register", "m4.png"), json=edit)
    api.watch("register", "old", mark(5), look_back=True)
    api.watch("register", "old", mark(5), min_score=0.7)
    for alert in api.listed("register", "alerts"):
        if alert["logo_id"] != "copy":
            api.request("PATCH", f"{collection_path('register')}/alerts/{alert['id']}", json={})
    api.add("emptied", "a", mark(1))
    api.run("DELETE", logo_path("emptied", "a"))
    api.imported("damaged", zipped({"good.png": mark(1), "lost.png": mark(2)}))
    api.imported("damaged", zipped({"lost.png": b"", "new.png": b""}))


def shown(api):
    return {
        "keys": api.get("/v1/keys"),
        "webhooks": api.get("/v1/webhooks"),
        **{kind: api.listed("register", kind) for kind in ("logos", "watches", "alerts")},
        "lists": {m: api.search("register", mark(1, 160), method=m) for m in METHOD_NAMES},
    }


def record_service(stack, folder):
    api = stack.api
    fill(api)
    user = api.with_new_key("search", name="intranet", collections=["register"])
    webhook = {"url": "http://127.0.0.1:9/hook", "collections": ["unused"]}
    api.request("POST", "/v1/webhooks", json=webhook)
    eventually(lambda: not any(stack.store.uploads.all()))
    eventually(lambda: not stack.store.redis.zcard("cf:remains"))
    facts = {"search_key": user.key, **shown(api)}

    stack["extractor"].kill()  # these two are accepted, and still wait when the release ends
    archive = zipped({"a.png": mark(30), "metadata.csv": "file,owner\na.png,Acme\n"})
    facts["waiting_jobs"] = [
        api.submit("PUT", logo_path("waiting", "single"), mark(31), metadata={"n": 1})["id"],
        api.submit("POST", f"{collection_path('waiting')}/imports", archive)["id"],
    ]
    for name in SERVICES:
        stack[name].kill()
    for item in stack.store.bucket.list(""):
        path = folder / "bucket" / item.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(stack.store.bucket.get(item.name))
    stack.store.redis.bgrewriteaof()
    eventually(lambda: not stack.store.redis.info("persistence")["aof_rewrite_in_progress"])
    stack["redis"].stop()
    shutil.copytree(stack.folder / "redis", folder / "redis")
    return facts


def record_library(folder):
    index = Index()
    for seed in range(8):
        index.add(f"m{seed}", mark(seed), {"Status": "LIVE" if seed % 2 else "dead", "nice": "009"})
    index.save(folder / "index")
    (folder / "query.png").write_bytes(mark(1, 160))
    (folder / "description.bin").write_bytes(describe(mark(1, 160)).to_bytes())
    return {
        method: [m.model_dump(mode="json") for m in index.search(mark(1, 160), method=method)]
        for method in METHOD_NAMES
    }


if __name__ == "__main__":
    target = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as running:
        everything = record_service(running, target) | {"index_lists": record_library(target)}
    (target / "shown.json").write_bytes(orjson.dumps(everything))
