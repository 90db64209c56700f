"""The keyword arguments that jobs take. The gateway checks them, and refuses others by name."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from counterform.options import MethodName

FilePath = str | PathLike[str]
File = FilePath | bytes
SignalNames = Sequence[str] | str  # a string holds them divided by commas


class ImageArguments(TypedDict, total=False):
    page: int | None
    crop: tuple[int, int, int, int] | str | None


class MarkArguments(ImageArguments, total=False):
    text: str | None


class AddArguments(MarkArguments, total=False):
    metadata: Mapping[str, Any] | None


class MatchArguments(MarkArguments, total=False):
    method: MethodName | None
    signals: SignalNames | None
    component: int | None
    weights: Mapping[str, float] | Sequence[float] | None


class CompareArguments(MatchArguments, total=False):
    other_page: int | None
    other_text: str | None


class SelectionArguments(TypedDict, total=False):
    min_score: float | None
    filter: Mapping[str, Any] | None


class SearchArguments(MatchArguments, SelectionArguments, total=False):
    limit: int | None
    logo_id: str | None
    subject: str | None
    group_by: str | None


class SegmentArguments(ImageArguments, total=False):
    collection: str | None
    logo_id: str | None


class WatchArguments(MarkArguments, SelectionArguments, total=False):
    look_back: bool
