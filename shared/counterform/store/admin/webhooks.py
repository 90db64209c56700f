"""Registered webhooks, and the deliveries that each is still owed."""

import base64
import secrets
from datetime import UTC, datetime
from typing import NamedTuple

from counterform.api.requests import WebhookRequest
from counterform.api.resources import NewWebhook
from counterform.errors import CounterformError
from counterform.store import scripts
from counterform.store.admin.documents import Documents
from counterform.store.connection import Redis


class Delivery(NamedTuple):
    """As `announce` in scripts/common.lua writes it."""

    event: str
    subject: str  # the id of a job or an alert
    microseconds: str
    failures: str
    collection: str


class WebhookStore:
    def __init__(self, redis: Redis, documents: Documents) -> None:
        self._redis = redis
        self._run = scripts.load(redis, "webhooks")
        self.documents = documents

    def create(self, request: WebhookRequest) -> NewWebhook:
        webhook = NewWebhook(
            id=secrets.token_hex(8),
            secret="whsec_" + base64.b64encode(secrets.token_bytes(32)).decode(),
            created_at=datetime.now(UTC),
            **request.model_dump(mode="json"),
        )
        self.documents.put(webhook.id, webhook)
        return webhook

    def all(self) -> list[NewWebhook]:
        webhooks = map(NewWebhook.model_validate_json, self.documents.all().values())
        return sorted(webhooks, key=lambda webhook: webhook.created_at)

    def remove(self, id: str) -> None:
        if id not in self.documents.all():
            raise CounterformError("not_found", f"There is no webhook {id!r}.")
        self.documents.remove(id)
        self._redis.unlink(f"cf:deliveries:{id}")

    def take(self, webhook_id: str, lease_seconds: float) -> Delivery | None:
        """The next delivery that is due. It falls due again unless `settle` is called in time."""
        member = self._run("take", webhook_id, int(lease_seconds * 1e6))
        return Delivery(*member.decode().split("/")) if member else None

    def settle(self, webhook_id: str, delivery: Delivery, retry_seconds: float | None) -> None:
        """Be done with a delivery, or have it tried again after `retry_seconds`."""
        again = delivery._replace(failures=str(int(delivery.failures) + 1))
        retry = () if retry_seconds is None else ("/".join(again), int(retry_seconds * 1e6))
        self._run("settle", webhook_id, "/".join(delivery), *retry)
