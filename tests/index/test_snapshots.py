"""What an opened snapshot holds on to, and snapshots of release 0.1.0."""

import subprocess
import sys
import tracemalloc

import psutil

from counterform.index import Index, snapshot
from tests.index import logos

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
