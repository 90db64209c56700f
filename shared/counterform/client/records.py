"""What a collection stores: `client.collections`, `.logos`, `.watches` and `.alerts`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Unpack

from counterform.api.jobs import ConfiguredCollection, WrittenWatch
from counterform.api.resources import (
    Alert,
    AlertList,
    Collection,
    CollectionList,
    Logo,
    LogoList,
    Watch,
    WatchList,
)
from counterform.client.arguments import File, SignalNames, WatchArguments
from counterform.client.jobs import Jobs, OnPoll
from counterform.client.paging import pages
from counterform.client.spelling import json_body, path_of
from counterform.client.submissions import LOGO, WATCH, Submissions
from counterform.client.transport import Transport, log


@dataclass(frozen=True, repr=False)
class _Records:
    _transport: Transport
    _submit: Submissions
    _jobs: Jobs


class Collections(_Records):
    def set(
        self, collection: str, *, signals: SignalNames | None = None, on_poll: OnPoll | None = None
    ) -> ConfiguredCollection:
        """Create a collection or change its signals, and wait until its searches use them.

        Without `signals`, a new collection gets the service's default ones, and any other keeps
        its own. A new signal is added to every stored logo, which `on_poll` can follow.
        """
        submit = Submissions(self._transport, hold_seconds=0) if on_poll else self._submit
        return self._jobs.result(submit.set_collection(collection, signals=signals), on_poll)

    def list(self) -> list[Collection]:
        return self._transport.fetch(CollectionList, "GET", path_of("collections")).collections

    def get(self, collection: str) -> Collection:
        return self._transport.fetch(Collection, "GET", path_of("collections/{}", collection))

    def erase(self, collection: str) -> None:
        """Erase a collection with its logos, watches and alerts."""
        self._jobs.result(self._submit.erase_collection(collection))


class Logos(_Records):
    def list(self, collection: str, *, filter: Mapping[str, Any] | None = None) -> Iterator[Logo]:
        """The logos whose metadata passes `filter`, in order of id.

        A warning is logged if the server names fields of the filter that no logo has.
        """
        path = path_of("collections/{}/logos", collection)
        for page in pages(self._transport, LogoList, path, filter=filter):
            if page.unknown_fields:
                log.warning("%s", " ".join(map(str, page.unknown_fields)))
            yield from page.logos

    def get(self, collection: str, id: str) -> Logo:
        return self._transport.fetch(Logo, "GET", path_of(LOGO, collection, id))

    def edit(
        self,
        collection: str,
        id: str,
        metadata: Mapping[str, Any] | None = None,
        *,
        text: str | None = None,
    ) -> Logo:
        """Set some fields of a logo's metadata, or correct its words.

        A field that is None is removed, and the rest stay. Empty `text` says that it has no words.
        """
        body = json_body(metadata=metadata, text=text)
        return self._transport.fetch(Logo, "PATCH", path_of(LOGO, collection, id), body=body)

    def erase(self, collection: str, id: str) -> None:
        self._jobs.result(self._submit.erase_logo(collection, id))

    def image(self, collection: str, id: str) -> bytes:
        """The file, exactly as it was sent."""
        return self._transport.send("GET", path_of(f"{LOGO}/image", collection, id))

    def thumbnail(self, collection: str, id: str) -> bytes:
        return self._transport.send("GET", path_of(f"{LOGO}/thumbnail", collection, id))


class Watches(_Records):
    def set(
        self,
        collection: str,
        name: str,
        image: File | None = None,
        **options: Unpack[WatchArguments],
    ) -> WrittenWatch:
        """Set or replace a standing search for an image, for `text`, or for both.

        The result names any field of the filter that no logo has: a mistyped one never alerts.
        """
        return self._jobs.result(self._submit.set_watch(collection, name, image, **options))

    def list(self, collection: str) -> Iterator[Watch]:
        """A collection's watches, in order of name."""
        path = path_of("collections/{}/watches", collection)
        for page in pages(self._transport, WatchList, path):
            yield from page.watches

    def get(self, collection: str, name: str) -> Watch:
        return self._transport.fetch(Watch, "GET", path_of(WATCH, collection, name))

    def erase(self, collection: str, name: str) -> None:
        """Erase a watch with its alerts."""
        self._jobs.result(self._submit.erase_watch(collection, name))

    def image(self, collection: str, name: str) -> bytes:
        return self._transport.send("GET", path_of(f"{WATCH}/image", collection, name))

    def thumbnail(self, collection: str, name: str) -> bytes:
        return self._transport.send("GET", path_of(f"{WATCH}/thumbnail", collection, name))


class Alerts(_Records):
    def list(
        self,
        collection: str,
        *,
        watch: str | None = None,
        dismissed: bool | None = None,
        order: Literal["oldest", "newest"] = "oldest",
    ) -> Iterator[Alert]:
        path = path_of("collections/{}/alerts", collection)
        options = {"watch": watch, "dismissed": dismissed, "order": order}
        for page in pages(self._transport, AlertList, path, **options):
            yield from page.alerts

    def dismiss(self, collection: str, id: str, *, dismissed: bool = True) -> Alert:
        """Dismiss an alert or, with `dismissed=False`, reopen it."""
        path = path_of("collections/{}/alerts/{}", collection, id)
        return self._transport.fetch(Alert, "PATCH", path, body=json_body(dismissed=dismissed))
