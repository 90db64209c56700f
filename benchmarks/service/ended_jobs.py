"""Do ended jobs leave room in a small Redis?

    python -m benchmarks.service.ended_jobs [--searches 100000] [--previews 2000] [--redis-mb 256]

A search-only key sends searches and large previews, each with an Idempotency-Key, and they are kept
for the usual day. Nothing that is refused is sent again. The previews need 3 MB of disk each.
It exits with 1 if anything is refused or the first job is lost.
"""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import orjson
from PIL import Image, ImageDraw

from benchmarks.service.meter import heading, row
from benchmarks.service.system import parser_with_signals, running
from tests.marks import encoded
from tests.stack import Api, collection_path, logo_path

COLLECTION = "register"
SEARCHES = f"{collection_path(COLLECTION)}/searches"
MATCHES = 10
RESULT_BYTES = 11_000  # of a search among real logos
PREVIEW_SIDE = 900  # colour noise of this size makes a result of 3.2 MB
CALLERS = 6


def triangle(turn: int) -> bytes:
    """About the cheapest logo to describe and to score."""
    image = Image.new("L", (32, 32), "white")
    ImageDraw.Draw(image).regular_polygon((16, 16, 14), 3, turn, "black")
    return encoded(image)


def fill(api: Api, query: bytes) -> None:
    """Add ten logos, with enough metadata that a search's result has the usual size."""

    def add_all(note: str) -> None:
        for number in range(MATCHES):
            api.add(COLLECTION, str(number), triangle(number), metadata={"note": note})

    add_all("")
    lacking_bytes = RESULT_BYTES - len(orjson.dumps(api.search(COLLECTION, query)))
    add_all("x" * (lacking_bytes // MATCHES))
    assert len(api.search(COLLECTION, query)) == MATCHES


def attempt(api: Api, method: str, path: str, image: bytes, key: str) -> tuple[str, int]:
    """Run a job. Returns "succeeded" or the code of its error, and the size of the answer."""
    response = api.request(method, path, image, headers={"Idempotency-Key": key}, wait=30)
    if response.status not in (200, 202):
        return f"{response.status} {response.json()['code']}", 0
    job = api.ended(orjson.loads(response.data))
    return job["error"]["code"] if job["error"] else job["status"], len(response.data)


def flood(api: Api, path: str, image: bytes, count: int) -> tuple[Counter[str], float]:
    """Returns how many jobs had each outcome, and the mean size of a result in bytes."""
    with ThreadPoolExecutor(CALLERS) as pool:
        ends = list(
            pool.map(lambda n: attempt(api, "POST", path, image, f"{path}/{n}"), range(count))
        )
    outcomes = Counter(outcome for outcome, _ in ends)
    return outcomes, sum(size for _, size in ends) / max(1, outcomes["succeeded"])


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_with_signals("Fill a small Redis with ended jobs.")
    parser.add_argument("--searches", type=int, default=100_000)
    parser.add_argument("--previews", type=int, default=2000)
    parser.add_argument("--redis-mb", type=int, default=256, help="Redis's maxmemory")
    given = parser.parse_args(argv)
    query = triangle(0)
    pixels = np.random.default_rng(0).integers(256, size=(PREVIEW_SIDE, PREVIEW_SIDE, 3))
    noise = encoded(Image.fromarray(pixels.astype(np.uint8)))

    with running(given.signals) as stack:
        redis, user = stack.store.redis, stack.api.with_new_key("search")
        redis.config_set("maxmemory", given.redis_mb * 10**6)
        fill(stack.api, query)
        first = user.ended(user.submit("POST", SEARCHES, query))
        memory_columns = "Redis after, MB", "Its peak, MB"
        columns = "Jobs", "Sent", "Refused or failed", "kB each", "Seconds", *memory_columns
        heading(f"Ended jobs in a Redis of {given.redis_mb} MB", *columns)
        refusals = 0
        for name, path, image, count in (
            ("Searches", SEARCHES, query, given.searches),
            ("Previews", "/v1/previews", noise, given.previews),
        ):
            started = time.perf_counter()
            outcomes, size_bytes = flood(user, path, image, count)
            seconds, memory = time.perf_counter() - started, redis.info("memory")
            del outcomes["succeeded"]
            refusals += outcomes.total()
            refused = ", ".join(f"{n:,} {outcome}" for outcome, n in outcomes.items()) or "0"
            megabytes = memory["used_memory"] / 1e6, memory["used_memory_peak"] / 1e6
            row(name, count, refused, size_bytes / 1e3, seconds, *megabytes)

        heading("Afterwards", "An add", "A search", "The first job", "It is in")
        added, _ = attempt(stack.api, "PUT", logo_path(COLLECTION, "late"), query, "late")
        searched, _ = attempt(user, "POST", SEARCHES, query, "late")
        is_kept = user.answers(f"/v1/jobs/{first['id']}") == first
        place = "Redis" if redis.exists(f"cf:job:{first['id']}") else "the bucket"
        row(added, searched, *(("polls the same", place) if is_kept else ("is lost", "")))
    sys.exit(bool(refusals) or not is_kept or {added, searched} != {"succeeded"})


if __name__ == "__main__":
    main()
