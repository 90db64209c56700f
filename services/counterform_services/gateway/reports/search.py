"""What a report tells, whatever its format."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import orjson

from counterform.api.jobs import SearchResult
from counterform.api.requests import SearchRequest
from counterform.filters import Filter, UnknownField
from counterform.results import Match
from counterform.store.connection import moment
from counterform.store.jobs.record import JobRecord


class _AcceptedRequest(SearchRequest):
    filter: Filter | None = None  # whatever the release that accepted the job allowed


@dataclass(frozen=True)
class Search:
    """A search that has succeeded: what was asked, when, and what was found."""

    job_id: str
    title: str
    collection: str
    finished_at: datetime
    request: SearchRequest
    matches: list[Match]
    searched: int | None  # how many logos passed the filter; a job from 0.1.0 does not say
    unknown_fields: list[UnknownField]
    text: str | None = None  # the query's words, as given or as read

    @classmethod
    def from_job(cls, job: JobRecord, result_json: str | bytes, title: str) -> Self:
        request = _AcceptedRequest.model_validate(job.parameters)
        # pydantic's own parser stops at 200 levels, and 0.1.0 stored deeper metadata.
        result = SearchResult.model_validate(orjson.loads(result_json))
        return cls(
            job.id,
            title or request.logo_id or request.text or request.subject or "",
            job.collection,
            moment(job.finished),
            request,
            result.matches,
            result.searched,
            result.unknown_fields,
            result.text,
        )

    @property
    def signals(self) -> list[str]:
        """Those that the search used. Without a match to tell, those that it asked for, if any."""
        scored = dict.fromkeys(name for match in self.matches for name in match.scores)
        return list(scored or self.request.signals or ())


def spelt(value: Any) -> str:
    """A metadata value as a person would write it."""
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "; ".join(map(spelt, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()
