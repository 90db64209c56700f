"""API keys. Only a hash of each is stored."""

import hashlib
import secrets
from datetime import UTC, datetime

from counterform.api.requests import KeyRequest
from counterform.api.resources import Key, NewKey
from counterform.errors import CounterformError
from counterform.store.admin.documents import Documents


def key_hash(secret: str) -> str:
    # Stored keys are 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


class KeyStore:
    def __init__(self, documents: Documents) -> None:
        self.documents = documents

    def create(self, request: KeyRequest) -> NewKey:
        secret = f"cf_{secrets.token_urlsafe(32)}"
        key = Key(id=secrets.token_hex(8), created_at=datetime.now(UTC), **request.model_dump())
        self.documents.put(key_hash(secret), key)
        return NewKey(key=secret, **key.model_dump())

    def all(self) -> list[Key]:
        keys = map(Key.model_validate_json, self.documents.all().values())
        return sorted(keys, key=lambda key: str(key.created_at))

    def revoke(self, id: str) -> None:
        for name, document in self.documents.all().items():
            if Key.model_validate_json(document).id == id:
                return self.documents.remove(name)
        raise CounterformError("not_found", f"There is no key {id!r}.")
