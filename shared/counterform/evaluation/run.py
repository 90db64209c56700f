"""Scores every query against every logo, so that each rank is exact."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np

from counterform.artwork import Artwork
from counterform.description import describe_artwork, tabulate
from counterform.errors import CounterformError
from counterform.evaluation.answers import Classes, Truth, read_answers
from counterform.evaluation.metrics import Ranks, ranks_of
from counterform.evaluation.reports import Association, ClassReport, Recall, RecallReport
from counterform.files.folders import walk
from counterform.options import DEFAULT_METHOD, MatchOptions, MethodName, parse_options
from counterform.query import combine, keys_read, make_query
from counterform.signals import registry

Progress = Callable[[int, int], None]  # files done, and files in all
Made = TypeVar("Made")


def evaluate(
    gallery: str | PathLike[str],
    truth: str | PathLike[str],
    *,
    method: MethodName = DEFAULT_METHOD,
    signals: Iterable[str] | None = None,
    weights: Mapping[str, float] | None = None,
    progress: Progress | None = None,
) -> RecallReport | ClassReport:
    """Measure `method` on a folder of logos, with a truth file or a class file.

    A truth file has the columns `query`, `expected` and perhaps `track`; its queries are paths
    from its own folder. A class file has `id` and `class`; only the logos that it lists take part.
    """
    options = parse_options(
        MatchOptions, {"method": method, "signals": signals, "weights": weights}
    )
    files = _list_gallery(Path(gallery), Path(truth))
    answers = read_answers(Path(truth), files)
    if isinstance(answers, Truth):
        return _recall(_Run(files, options, len(answers.questions), progress), answers)
    files = {logo_id: files[logo_id] for logo_id in answers.class_of}
    query_count = sum(map(bool, answers.class_of.values()))
    return _association(_Run(files, options, query_count, progress), answers, files)


def _list_gallery(folder: Path, truth: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for logo_id, path in walk(folder):
        if path.name == truth.name and path.samefile(truth):
            continue
        if files.setdefault(logo_id, path) != path:
            raise CounterformError("duplicate_id", f"{path} and {files[logo_id]} have one id.")
    return files


class _Run:
    """A described gallery, against which queries are ranked one by one."""

    def __init__(
        self,
        files: Mapping[str, Path],
        options: MatchOptions,
        query_count: int,
        progress: Progress | None,
    ) -> None:
        self.options, self._progress = options, progress
        self._done, self._total = 0, len(files) + query_count
        self.unreadable: dict[str, str] = {}
        self._keys = keys_read(options, registry.newest_keys())
        describe = partial(describe_artwork, keys=self._keys)
        made = ((logo_id, self._read(path, describe)) for logo_id, path in files.items())
        descriptions = {logo_id: description for logo_id, description in made if description}
        self.positions = {logo_id: position for position, logo_id in enumerate(descriptions)}
        self._blocks = tabulate(list(descriptions.values()), self._keys)

    def ranks(self, path: Path, right: Iterable[str]) -> Ranks | None:
        """Where those of `right` that could be read come, or None if the query could not be."""
        query = self._read(path, lambda artwork: make_query(artwork, self.options, self._keys))
        if query is None:
            return None
        scores = combine(query.score(self._blocks, np.arange(len(self.positions))))
        scores = np.nan_to_num(scores, nan=-1)  # a logo with none of the query's signals is last
        return ranks_of([self.positions[name] for name in right if name in self.positions], scores)

    def _read(self, path: Path, make: Callable[[Artwork], Made]) -> Made | None:
        made = None
        try:
            made = make(Artwork.read(path, self.options))
        except (CounterformError, OSError) as error:
            if isinstance(error, CounterformError) and error.code == "invalid_option":
                raise
            self.unreadable[str(path)] = str(error)
        self._done += 1
        if self._progress:
            self._progress(self._done, self._total)
        return made


def _recall(run: _Run, truth: Truth) -> RecallReport:
    by_track = defaultdict(list)
    for path, track, expected in truth.questions:
        ranks = run.ranks(path, expected)
        by_track[track].append(math.inf if ranks is None or not len(ranks) else float(ranks[0]))
    return RecallReport(
        method=run.options.method,
        logos=len(run.positions),
        unreadable=run.unreadable,
        tracks={track: Recall.of(by_track[track]) for track in sorted(filter(None, by_track))},
        overall=Recall.of([rank for ranks in by_track.values() for rank in ranks]),
    )


def _association(run: _Run, classes: Classes, files: Mapping[str, Path]) -> ClassReport:
    members = defaultdict(list)
    for logo_id, name in classes.class_of.items():
        if name:
            members[name].append(logo_id)
    lists: dict[str, list[Ranks]] = {name: [] for name in sorted(members)}
    for name, ids in members.items():
        for logo_id in ids:
            # A member that cannot be read has no rank, so its class would have no honest figure.
            if (ranks := run.ranks(files[logo_id], ids)) is None:
                cause = run.unreadable[str(files[logo_id])]
                raise CounterformError("missing_file", f"{logo_id!r} cannot be read: {cause}")
            lists[name].append(ranks)
    by_class = {name: Association.of(ranks) for name, ranks in lists.items()}
    return ClassReport(
        method=run.options.method,
        logos=len(run.positions),
        unreadable=run.unreadable,
        classes=by_class,
        mean_over_classes=Association.mean(list(by_class.values())),
        mean_over_logos=Association.of([ranks for many in lists.values() for ranks in many]),
    )
