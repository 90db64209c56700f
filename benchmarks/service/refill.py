"""What does refilling a lost Redis cost, beside importing the same logos?

    python -m benchmarks.service.refill IMAGES [--count 100000]

The files in the folder IMAGES are repeated under new ids until there are enough. Both times run
until a search is answered and the services have gone quiet, so the matcher's loading, training and
snapshot are in both. While Redis is refilled, the extractor's decoder fails and logs each call.
It exits with 1 if an image is decoded, or a logo or a description does not come back.
"""

import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.service.adding import pack_repeated, result_of, search_when_current, start_import
from benchmarks.service.meter import await_quiet, heading, metered, row
from benchmarks.service.system import parser_with_signals, running, wait_until
from tests.faults import altered
from tests.stack import Stack, logo_path

COLLECTION = "register"


def digest_of_redis(stack: Stack) -> tuple[int, str]:
    """How many logos Redis holds, and a hash of their ids and descriptions."""
    catalogue, count, digest = stack.store.catalogue, 0, hashlib.sha256()
    for batch in catalogue.scan(COLLECTION, "logos", catalogue.signals(COLLECTION).in_use):
        count += len(batch)
        digest.update(repr([(logo.id, logo.signals) for logo in batch]).encode())
    return count, digest.hexdigest()


def logged_decodings(stack: Stack) -> int:
    logs = stack["extractor"].log.parent.glob("extractor.log*")
    return sum(log.read_text().count("AssertionError: an image was decoded") for log in logs)


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_with_signals("Compare refilling Redis with importing.")
    parser.add_argument("images", type=Path, help="a folder of logos")
    parser.add_argument("--count", type=int, default=100_000, help="logos to import")
    given = parser.parse_args(argv)
    paths = sorted(given.images.iterdir())
    query = paths[0].read_bytes()

    with running(given.signals, commands=altered.commands(["extractor"])) as stack:
        archive = pack_repeated(paths, stack.folder / "logos.tar", given.count)
        await_quiet(stack)
        with metered(stack) as importing:
            result_of(stack, start_import(stack, COLLECTION, archive))
            search_when_current(stack, COLLECTION, query)
        before = digest_of_redis(stack)

        switch = stack.settings.index_folder / altered.NO_DECODING
        switch.parent.mkdir(exist_ok=True)
        switch.touch()
        # An add must now fail and be logged, or a count of no decodings would prove nothing.
        assert stack.api.refused("PUT", logo_path(COLLECTION, "-"), query)["status"] == 500
        stack.await_compacted()
        await_quiet(stack)
        decodings = logged_decodings(stack)
        assert decodings
        with metered(stack) as refilling:
            stack.store.redis.flushall()
            wait_until(lambda: stack.store.state.phase() == "ready")
            switch.unlink()
            stack.await_ready()
            search_when_current(stack, COLLECTION, query)
        decodings = logged_decodings(stack) - decodings
        after = digest_of_redis(stack)

    heading("Refilling Redis", "Step", "Logos", "Seconds", "CPU s", "÷ the import's", "CPU ms in")
    for name, cost, (count, _) in (("Import", importing, before), ("Refill", refilling, after)):
        seconds = cost.cpu_seconds.total()
        ratio = seconds / importing.cpu_seconds.total()
        row(name, count, cost.wall_seconds, seconds, ratio, cost.shares(count))
    print(f"\nImages decoded by the refill: {decodings}.", end=" ")
    print(f"The descriptions are {'the same' if after == before else 'DIFFERENT'}.")
    sys.exit(bool(decodings) or after != before)


if __name__ == "__main__":
    main()
