"""What do an import and a search cost over HTTP, beside another checkout's service?

    python -m benchmarks.service.release OTHER_PYTHON LOGOS [--rounds 4] [--every 1]

OTHER_PYTHON is the Python of a checkout of an earlier release, from 0.1.0 on. LOGOS holds gallery/
and queries/. Both systems run at once and take turns, so that they meet the same machine. In each
round both import the gallery into a new collection, and search it with a share of the queries.
Times are the CPU time of all a system's processes, Redis and MinIO included.
`benchmarks.release` compares the two checkouts' results.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.service.adding import pack, result_of, search_when_current, start_import
from benchmarks.service.meter import Cost, await_quiet, heading, metered, row
from benchmarks.service.searching import query_files, timed_searches
from benchmarks.service.system import parser_with_signals, running
from tests.stack import Stack

WARM_UP_FILES = 300  # enough for every worker process to have had a job
TURN_SEARCHES = 50


class Race:
    """One kind of work, done by our system and the other in turns."""

    def __init__(self, stacks: Sequence[Stack]) -> None:
        self._stacks = stacks
        self._costs: list[list[Cost]] = [[], []]  # of each turn: ours, then theirs
        self._count = 0

    def turn(self, work: Callable[..., Cost], count: int, *arguments: object) -> None:
        for side in (0, 1) if len(self._costs[0]) % 2 else (1, 0):
            self._costs[side].append(work(self._stacks[side], *arguments))
        self._count += count

    def show(self, name: str) -> None:
        count = self._count
        ours, theirs = (sum(costs, Cost()) for costs in self._costs)
        ratios = [a.cpu_ms(1) / b.cpu_ms(1) for a, b in zip(*self._costs, strict=True)]
        figures = (
            ours.cpu_ms(count),
            theirs.cpu_ms(count),
            f"{ours.cpu_ms(1) / theirs.cpu_ms(1):.3f}",
        )
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        row(name, count, *figures, spread, ours.shares(count), theirs.shares(count))


def import_cost(stack: Stack, collection: str, archive: Path, query: bytes) -> Cost:
    with metered(stack) as cost:
        result_of(stack, start_import(stack, collection, archive))
        search_when_current(stack, collection, query)
    return cost


def search_cost(stack: Stack, collection: str, images: list[bytes]) -> Cost:
    return timed_searches(stack, collection, images)[0]


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_with_signals("Compare the service's costs with another checkout's.")
    parser.add_argument("other_python", type=Path)
    parser.add_argument("logos", type=Path, help="a folder with gallery/ and queries/")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--every", type=int, default=1, help="take every Nth logo and query")
    given = parser.parse_args(argv)
    gallery = sorted((given.logos / "gallery").iterdir())[:: given.every]
    queries = [path.read_bytes() for path in query_files(given.logos)[:: given.every]]

    with running(given.signals) as ours, running(given.signals, given.other_python) as theirs:
        archive = pack(gallery[:WARM_UP_FILES], ours.folder / "logos.tar")
        for stack in (ours, theirs):
            import_cost(stack, "warm-up", archive, queries[0])
            search_cost(stack, "warm-up", queries[:: max(1, len(queries) // TURN_SEARCHES)])
            await_quiet(stack)
        pack(gallery, archive)
        importing, searching = Race((ours, theirs)), Race((ours, theirs))
        for number in range(given.rounds):
            collection, images = f"round-{number}", queries[number :: given.rounds]
            importing.turn(import_cost, len(gallery), collection, archive, queries[0])
            for first in range(0, len(images), TURN_SEARCHES):
                some = images[first : first + TURN_SEARCHES]
                searching.turn(search_cost, len(some), collection, some)

    columns = "Ours, CPU ms", "The other's", "Ratio", "In one turn", "Ours in", "The other's in"
    heading("Beside another checkout", "Each", "Count", *columns)
    importing.show("Logo imported")
    searching.show("Search")


if __name__ == "__main__":
    main()
