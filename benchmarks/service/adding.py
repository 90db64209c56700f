"""What it costs to make logos searchable."""

import subprocess
import sys
import tarfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.describe import resaved
from benchmarks.service.meter import Cost, await_quiet, heading, metered, row
from benchmarks.service.system import HOUR, wait_until
from tests.stack import Stack, collection_path, logo_path

if TYPE_CHECKING:  # it needs the `peers` extra, and the benchmarks that run alone do not
    from benchmarks.service.rival import Rival

_CALLERS = 4


def pack(paths: Sequence[Path], archive: Path, prefix: str = "") -> Path:
    with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:
        for path in paths:
            tar.add(path, prefix + path.name)
    return archive


def pack_repeated(paths: Sequence[Path], archive: Path, count: int) -> Path:
    """A tar of `count` files: those of `paths`, again and again under new names."""
    with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:
        for number, path in zip(range(count), cycle(paths)):
            tar.add(path, f"{number}-{path.name}")
    return archive


def start_import(stack: Stack, collection: str, archive: Path) -> dict[str, Any]:
    with archive.open("rb") as file:
        return stack.api.submit("POST", f"{collection_path(collection)}/imports", file)


def result_of(stack: Stack, job: dict[str, Any]) -> dict[str, Any]:
    job = stack.api.ended(job, HOUR)
    assert job["status"] == "succeeded", job
    return job["result"]


def search_when_current(stack: Stack, collection: str, query: bytes) -> None:
    """Returns once a matcher has answered from the whole collection, and has gone quiet."""
    result_of(stack, stack.api.submit("POST", f"{collection_path(collection)}/searches", query))
    await_quiet(stack)


def run_command(stack: Stack, *arguments: str | Path) -> None:
    environment = stack.environment | {"COUNTERFORM_URL": stack.url}
    command = [Path(sys.executable).with_name("counterform"), *arguments]
    subprocess.run(command, env=environment, check=True, capture_output=True)


def timed_import(stack: Stack, collection: str, archive: Path, query: bytes) -> tuple[Cost, int]:
    """From the first byte of the archive to the answer of a search."""
    with metered(stack) as cost:
        result = result_of(stack, start_import(stack, collection, archive))
        stack.api.search(collection, query)
    return cost, result["added"]


def timed_uploads(stack: Stack, collection: str, images: Sequence[bytes]) -> tuple[Cost, int]:
    def upload(number: int) -> None:
        stack.api.submit("PUT", logo_path(collection, str(number)), images[number])

    with metered(stack) as cost, ThreadPoolExecutor(_CALLERS) as pool:
        list(pool.map(upload, range(len(images))))
        wait_until(lambda: not stack.store.catalogue.has_open_writes(collection))
        stack.api.search(collection, images[0])
    return cost, len(images)


def compare_adding(
    stack: Stack, rival: "Rival", collection: str, archive: Path, sample: list[bytes], gallery: Path
) -> tuple[Cost, int]:
    """Leaves the archive's logos in `collection`, and returns what importing them cost."""
    heading(
        "Adding", "Way", "Logos", "Logos/s", "CPU ms", "DINOv2 CPU ms", "DINOv2 ÷ ours", "CPU ms in"
    )

    def show(way: str, cost: Cost, count: int, theirs: float) -> None:
        ours = cost.cpu_ms(count)
        row(way, count, count / cost.wall_seconds, ours, theirs, theirs / ours, cost.shares(count))

    small_ms = rival.embedding_cpu_ms(sample[:192])
    imported = timed_import(stack, collection, archive, sample[0])
    show("Import of a tar", *imported, small_ms)
    with metered(stack) as cost:
        run_command(stack, "add", gallery, "--collection", "command")
    show("`counterform add` of a folder", cost, len(list(gallery.iterdir())), small_ms)
    show("One by one over HTTP", *timed_uploads(stack, "single", sample), small_ms)
    large = resaved(sample[:96], 2048, "JPEG")
    large_ms = rival.embedding_cpu_ms(large[:32])
    show("The same, 2,048 px JPEG", *timed_uploads(stack, "large", large), large_ms)
    for name in ("command", "single", "large"):
        stack.api.run("DELETE", collection_path(name))
    return imported


def compare_watching(stack: Stack, archive: Path, watched: list[bytes]) -> None:
    heading("Watches", "Watches", "Logos", "Alerts", "CPU ms", "Ratio")
    for number, image in enumerate(watched):
        stack.api.watch("watched", str(number), image)
    plain, count = timed_import(stack, "unwatched", archive, watched[0])
    row(0, count, 0, plain.cpu_ms(count), 1)
    cost, count = timed_import(stack, "watched", archive, watched[0])
    alerts = len(stack.api.listed("watched", "alerts", limit=1000))
    row(len(watched), count, alerts, cost.cpu_ms(count), cost.cpu_ms(count) / plain.cpu_ms(count))
    for name in ("watched", "unwatched"):
        stack.api.run("DELETE", collection_path(name))


def compare_duplicates(stack: Stack, collection: str, imported: Cost, count: int) -> None:
    heading("Duplicates", "Logos", "Groups", "Seconds", "CPU ms a logo", "Share of the import's")
    with metered(stack) as cost:
        job = stack.api.submit("POST", f"{collection_path(collection)}/duplicates")
        groups = result_of(stack, job)["groups"]
    share = cost.cpu_ms(count) / imported.cpu_ms(count)
    row(count, len(groups), cost.wall_seconds, cost.cpu_ms(count), share)
