"""What an opened snapshot holds on to, and snapshots of release 0.1.0."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import psutil
import pytest

from counterform.index import Index, snapshot
from counterform.options import METHOD_NAMES
from counterform.signals.shape import first_stage
from tests.index import logos

# Logos 0 to 31, saved by release 0.1.0 with its first stage scaled down to 4 logos for each cell.
WITH_FIRST_STAGE = Path(__file__).with_name("first-stage-0.1.0")

OPEN_MANY = """
import resource, sys
from counterform import Index
resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
indexes = [Index.open(sys.argv[1]) for _ in range(2000)]
print(sum(map(len, indexes)))
"""


def save(folder, count):
    index = Index()
    for number in range(count):
        index.add(f"{number}", logos.description(number % 10), {"number": number})
    index.save(folder)


def test_two_thousand_small_indexes_fit_in_1024_descriptors(tmp_path):
    save(tmp_path, 10)
    command = [sys.executable, "-c", OPEN_MANY, tmp_path]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "20000\n"


def test_a_small_index_holds_little_memory(tmp_path):
    save(tmp_path, 10)
    tracemalloc.start()
    indexes = [Index.open(tmp_path) for _ in range(50)]
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held_bytes / len(indexes) < 30_000


def test_a_large_index_maps_one_file_until_it_is_dropped(tmp_path):
    save(tmp_path, 3000)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) > snapshot.MAPPED_FROM_BYTES
    before = psutil.Process().num_fds()
    index = Index.open(tmp_path)
    assert psutil.Process().num_fds() == before + 1
    assert index.rank(logos.query(3), limit=1, filter={"number": 2993})[0].score == 1
    del index
    assert psutil.Process().num_fds() == before


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_snapshot_of_0_1_0_with_a_first_stage_is_searched_through_it(
    method, monkeypatch, tmp_path
):
    monkeypatch.setattr(first_stage, "EXACT_UP_TO", 10)
    monkeypatch.setattr(snapshot, "MAPPED_FROM_BYTES", 1)
    before = psutil.Process().num_fds()
    old, new = Index.open(WITH_FIRST_STAGE), Index.of_keys(["shape.1"])
    assert psutil.Process().num_fds() <= before + 1
    assert list(old._state.stages) == ["shape.1"]
    old.add("32", logos.description(32), {"odd": 0})
    old.save(tmp_path)
    for n in range(32):
        new.add(f"{n}", logos.png(n), {"odd": n % 2})
    new.add("32", logos.description(32), {"odd": 0})
    for index in (old, Index.open(tmp_path)):
        for filter in (None, {"odd": 0}):
            asked = {"query": logos.query(32, method), "limit": 5, "filter": filter}
            assert index.rank(**asked) == new.rank(**asked)
