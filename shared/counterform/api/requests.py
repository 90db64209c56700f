"""The options that each route takes."""

from typing import Annotated, Literal

from pydantic import Field, HttpUrl, StringConstraints

from counterform.filters import NewFilter
from counterform.metadata import NewMetadata
from counterform.options import (
    MAX_LIMIT,
    SAME_MARK,
    ImageOptions,
    LogoId,
    MarkOptions,
    MatchOptions,
    Options,
    Score,
    SearchOptions,
    SignalOptions,
    Text,
)

MAX_WAIT_SECONDS = 60
MAX_POLLED_JOBS = 100

CollectionName = Annotated[
    str, StringConstraints(min_length=1, max_length=64, pattern=r"^[^/\x00-\x1f\x7f]+$")
]
Role = Literal["search", "write", "admin"]
Event = Literal["job.finished", "alert.raised"]
ROLES: tuple[Role, ...] = ("search", "write", "admin")  # each may do all that earlier ones may


class Waiting(Options):
    wait: float = Field(
        0,
        ge=0,
        allow_inf_nan=False,
        description="Hold the answer until the job ends, for at most this many seconds. "
        f"More than {MAX_WAIT_SECONDS} counts as {MAX_WAIT_SECONDS}.",
    )


class Paging(Options):
    limit: int = Field(100, ge=1, le=MAX_LIMIT, description="The most items to return.")
    cursor: str | None = Field(
        None, max_length=2048, description="The `next_cursor` of the page before."
    )


class AddRequest(MarkOptions, Waiting):
    metadata: NewMetadata = Field(default_factory=dict, description="A JSON object of your own.")


class ConfigureRequest(SignalOptions, Waiting):
    """Without `signals`, a new collection gets the default ones and any other keeps its own."""


class ImportRequest(Waiting):
    replace: bool = Field(
        False,
        description="Let a file replace a different image that is stored under the id which its "
        "name gives. An id from the CSV always replaces.",
    )


class EditRequest(Options):
    metadata: NewMetadata = Field(
        default_factory=dict, description="Fields to set. `null` removes one; the rest stay."
    )
    text: Text | None = Field(None, description="The mark's words, in place of those that it has.")


class LogoListRequest(Paging):
    filter: NewFilter | None = Field(None, description="List only logos whose metadata passes.")


class SearchRequest(SearchOptions, Waiting):
    logo_id: LogoId | None = Field(None, description="A stored logo, in place of an image.")


class SegmentationRequest(ImageOptions, Waiting):
    collection: CollectionName | None = Field(None, description="Where `logo_id` is stored.")
    logo_id: LogoId | None = Field(None, description="A stored logo, in place of an image.")


class PreviewRequest(Waiting):
    page: int | None = ImageOptions.model_fields["page"]  # type: ignore[assignment]


class ComparisonRequest(MatchOptions, Waiting):
    """`page`, `crop`, `text` and `component` apply to `image`, the query."""

    other_page: int | None = Field(None, ge=1, le=100_000, description="The page of `other`.")
    other_text: Text | None = Field(None, description="The words of `other`, which needs no file.")


class DuplicatesRequest(Waiting):
    min_score: Score | None = Field(
        None, description="How alike two logos must be. By default, near-identical."
    )
    filter: NewFilter | None = Field(None, description="Group only logos whose metadata passes.")


class WatchRequest(MarkOptions, Waiting):
    min_score: Score = Field(SAME_MARK, description="Raise an alert from this score up.")
    filter: NewFilter | None = Field(None, description="Watch only logos whose metadata passes.")
    look_back: bool = Field(False, description="Also check the logos that are already there.")


class AlertListRequest(Paging):
    watch: LogoId | None = Field(None, description="Only this watch's alerts.")
    dismissed: bool | None = Field(None, description="Only dismissed alerts, or only open ones.")
    order: Literal["oldest", "newest"] = Field("oldest", description="Which come first.")


class DismissRequest(Options):
    dismissed: bool = True


class DeleteJobRequest(Options):
    forget: bool = Field(
        False,
        description="Delete the record of a write that has ended. Without this that is refused, "
        "so that a cancel which comes too late is not taken for one that worked.",
    )


class JobsRequest(Waiting):
    ids: str = Field(
        min_length=1,
        description=f"Up to {MAX_POLLED_JOBS} job ids, separated by commas. "
        "`wait` holds the answer until all have ended.",
    )


class KeyRequest(Options):
    role: Role
    name: str = Field("", max_length=200, description="A label for people.")
    collections: list[CollectionName] | None = Field(
        None, min_length=1, max_length=1000, description="Limit the key to these. By default, all."
    )
    requests_per_minute: int | None = Field(None, ge=1, le=10**9, description="By default, any.")


class WebhookRequest(Options):
    url: HttpUrl
    events: list[Event] = Field(["job.finished", "alert.raised"], min_length=1, max_length=2)
    collections: list[CollectionName] | None = Field(
        None, min_length=1, max_length=1000, description="Only their events. By default, all."
    )
