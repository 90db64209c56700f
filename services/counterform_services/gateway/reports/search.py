"""What a report tells, whatever its format."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import orjson

from counterform.api.jobs import SearchResult
from counterform.api.requests import SearchRequest
from counterform.results import Match
from counterform.store.connection import moment
from counterform.store.jobs.record import JobRecord


@dataclass(frozen=True)
class Search:
    job_id: str
    title: str
    collection: str
    finished_at: datetime
    request: SearchRequest
    matches: list[Match]

    @classmethod
    def from_job(cls, job: JobRecord, result: str | bytes, title: str) -> Self:
        request = SearchRequest.model_validate(job.parameters)
        return cls(
            job.id,
            title or request.logo_id or "",
            job.collection,
            moment(job.finished),
            request,
            SearchResult.model_validate_json(result).matches,
        )


def spelt(value: Any) -> str:
    """A metadata value as a person would write it."""
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "; ".join(map(spelt, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()
