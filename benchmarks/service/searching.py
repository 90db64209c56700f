"""What a search costs, from the upload to the polled result."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.describe import resaved
from benchmarks.service.adding import run_command, start_import
from benchmarks.service.meter import Cost, heading, metered, percentiles_ms, row
from counterform.options import DEFAULT_METHOD, PAPER_METHODS
from tests.stack import Stack, collection_path, eventually

if TYPE_CHECKING:  # it needs the `peers` extra, and the benchmarks that run alone do not
    from benchmarks.service.rival import Rival

_RIVAL_SEARCHES = 200


def query_files(logos: Path) -> list[Path]:
    return sorted(path for path in (logos / "queries").rglob("*.*") if path.suffix != ".csv")


def timed_searches(
    stack: Stack, collection: str, images: Sequence[bytes], **options: Any
) -> tuple[Cost, list[float]]:
    """One at a time: a submission, then a long poll."""
    api, seconds = stack.api, []
    api.search(collection, images[-1], **options)
    with metered(stack) as cost:
        for image in images:
            started = time.perf_counter()
            job = api.submit("POST", f"{collection_path(collection)}/searches", image, **options)
            assert api.get(f"/v1/jobs/{job['id']}", wait=60)["status"] == "succeeded"
            seconds.append(time.perf_counter() - started)
    return cost, seconds


def compare_searching(
    stack: Stack,
    rival: "Rival",
    collection: str,
    paths: list[Path],
    filters: Sequence[dict[str, Any]] = (),
) -> None:
    count = stack.store.catalogue.counts([collection])[0]
    columns = "p50 ms", "p99 ms", "CPU ms", "p50 ÷ rival's", "CPU ÷ rival's", "CPU ms in"
    heading(f"Searching {count:,} logos", "Search", *columns)
    rival.grow_to(count)

    def show_rival(name: str, images: Sequence[bytes]) -> tuple[float, float]:
        rival.search(images[-1])
        wall, cpu = zip(*map(rival.search, images[:_RIVAL_SEARCHES]), strict=True)
        (middle, high), cpu_ms = percentiles_ms(wall), 1000 * sum(cpu) / len(cpu)
        row(name, middle, high, cpu_ms, 1, 1, "")
        return middle, cpu_ms

    def show(name: str, images: list[bytes], theirs: tuple[float, float], **options: Any) -> None:
        cost, seconds = timed_searches(stack, collection, images, **options)
        (middle, high), cpu_ms = percentiles_ms(seconds), cost.cpu_ms(len(images))
        ratios = middle / theirs[0], cpu_ms / theirs[1]
        row(name, middle, high, cpu_ms, *ratios, cost.shares(len(images)))

    images = [path.read_bytes() for path in paths]
    theirs = show_rival("DINOv2-small and faiss IVF, in process", images)
    show(f"`{DEFAULT_METHOD}`", images, theirs)
    for filter in filters:
        show(
            f"`{DEFAULT_METHOD}`, filter `{json.dumps(filter)}`", images[::4], theirs, filter=filter
        )
    for method in PAPER_METHODS:
        show(f"`{method}`", images[::8], theirs, method=method)
    with metered(stack) as cost:
        run_command(stack, "search", *paths, "--collection", collection, "--json")
    cpu_ms, shares = cost.cpu_ms(len(paths)), cost.shares(len(paths))
    rate = f"{len(paths) / cost.wall_seconds:.0f} a second"
    row("`counterform search`, all at once", rate, "", cpu_ms, "", cpu_ms / theirs[1], shares)
    large = resaved(images[::16], 2048, "JPEG")
    show(f"`{DEFAULT_METHOD}`, 2,048 px JPEG", large, show_rival("The rival, 2,048 px JPEG", large))


def compare_under_import(stack: Stack, collection: str, images: list[bytes], archive: Path) -> None:
    heading("Searching during an import", "Load", "p50 ms", "p99 ms", "p99 ÷ idle")
    idle = percentiles_ms(timed_searches(stack, collection, images)[1])
    row("Idle", *idle, 1)
    path = f"/v1/jobs/{start_import(stack, collection, archive)['id']}"
    eventually(lambda: stack.api.get(path)["progress"]["done"], 600)
    busy = percentiles_ms(timed_searches(stack, collection, images)[1])
    assert stack.api.request("DELETE", path).status == 200, "the import ended before the searches"
    row("Importing into the same collection", *busy, busy[1] / idle[1])
