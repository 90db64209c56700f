"""Callers who send a seeded mix of jobs, and a simple model of what should come of it."""

import hashlib
import random
import time
from collections import Counter

import urllib3

from counterform import Index
from tests.marks import mark, zipped
from tests.stack import collection_path, eventually, logo_path

SEEDS = 40  # of the marks that are sent
_IDS = 25  # each caller's own, few enough that writes to one id often overlap
_IN_FLIGHT = 12
_MIX = {"put": 45, "erase": 17, "search": 35, "import": 3}


class Caller:
    """It alone writes its ids, so the order in which its requests are accepted is the true one."""

    def __init__(self, api, collection, name):
        self._api, self._collection, self._name = api, collection, name
        self._chance = random.Random(name)
        self._sent = 0
        self._open = []
        self.model = {}  # id → (image, metadata)
        self.ended = Counter()  # by type and status
        self.accepted = 0

    def run(self, is_done):
        while not is_done(self):
            kind = self._chance.choices(list(_MIX), list(_MIX.values()))[0]
            getattr(self, f"_{kind}")(f"{self._name}-{self._chance.randrange(_IDS)}")
            if len(self._open) >= _IN_FLIGHT:
                self._collect(self._open.pop(0))
        while self._open:
            self._collect(self._open.pop())

    def _image(self):
        """No two are the same file, so the model can tell which write took effect."""
        return mark(self._chance.randrange(SEEDS)) + f"{self._name}/{self._sent}".encode()

    def _put(self, id):
        image, metadata = self._image(), {"n": self._sent}
        assert self._submit("PUT", logo_path(self._collection, id), image, metadata=metadata)
        self.model[id] = image, metadata

    def _erase(self, id):
        assert self._submit("DELETE", logo_path(self._collection, id)) or id not in self.model
        self.model.pop(id, None)

    def _search(self, _):
        assert self._submit("POST", f"{collection_path(self._collection)}/searches", self._image())

    def _import(self, id):
        files = {id: self._image(), f"{id}-twin": self._image()}
        sheet = "file,n\n" + "".join(f"{name},{self._sent}\n" for name in files)
        for name, image in files.items():
            self.model[name] = image, {"n": str(self._sent)}
        archive = zipped({**files, "metadata.csv": sheet})
        assert self._submit("POST", f"{collection_path(self._collection)}/imports", archive)

    def _submit(self, method, path, body=None, **options):
        """Whether it was accepted; the only other answer allowed is that there is no such logo."""
        self._sent += 1
        key = {"Idempotency-Key": f"{self._collection}/{self._name}/{self._sent}"}
        response = self._insist(method, path, body, headers=key, **options)
        if response.status == 404:
            return False
        assert response.status == 202, response.data
        self._open.append(response.json()["id"])
        self.accepted += 1
        return True

    def _collect(self, job_id):
        def poll():
            response = self._insist("GET", f"/v1/jobs/{job_id}", wait=5)
            assert response.status == 200, f"an accepted job is gone: {response.data}"
            return response.json()["finished_at"] and response.json()

        job = eventually(poll, 180)
        self.ended[job["type"], job["error"]["detail"] if job["error"] else job["status"]] += 1

    def _insist(self, *arguments, **options):
        deadline = time.monotonic() + 180
        while time.monotonic() < deadline:
            try:
                response = self._api.request(*arguments, **options)
                if response.status not in (429, 503):
                    return response
            except urllib3.exceptions.HTTPError:
                pass  # the gateway is down
            time.sleep(0.1)
        raise TimeoutError(arguments[:2])


def assert_equals_model(stack, collection, callers):
    """Every job succeeded, and the records, the lists and the bucket are as the model says."""
    ended = sum((caller.ended for caller in callers), Counter())
    assert {status for _, status in ended} == {"succeeded"}, ended
    assert ended.total() == sum(caller.accepted for caller in callers)

    model = {id: logo for caller in callers for id, logo in caller.model.items()}
    records = {r["id"]: (r["sha256"], r["metadata"]) for r in stack.api.listed(collection)}
    assert records == {
        id: (hashlib.sha256(image).hexdigest(), metadata) for id, (image, metadata) in model.items()
    }
    index = Index()
    for id, (image, metadata) in model.items():
        index.add(id, image, metadata)
    for seed in range(3):
        expected = [match.model_dump(mode="json") for match in index.search(mark(seed), limit=1000)]
        assert stack.api.search(collection, mark(seed), limit=1000) == expected

    watch = stack.api.get(f"{collection_path(collection)}/watches/w")
    due = index.search(mark(0), limit=1000, min_score=watch["min_score"])
    alerted = [alert["logo_id"] for alert in stack.api.listed(collection, "alerts")]
    assert sorted(alerted) == sorted(match.id for match in due)

    stack.await_compacted()
    files = [(entry.id, entry.data) for entry in stack.stored_entries(collection) if entry.data]
    assert sorted(files) == sorted((id, image) for id, (image, _) in model.items())
    return ended
