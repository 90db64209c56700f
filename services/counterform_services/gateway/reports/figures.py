"""The pictures of a report, and the words that stand in for those of word marks."""

import base64
from dataclasses import dataclass
from typing import Any

from counterform.api.jobs import Preview
from counterform.errors import CounterformError
from counterform.options import NOWHERE, Box
from counterform.store.connection import moment
from counterform_services.gateway.reports.search import Search
from counterform_services.gateway.routing import Call
from counterform_services.gateway.stored_images import thumbnails

_MARGIN_SHARE = 0.12
_FRAME_GAP_SHARE = 0.035


@dataclass(frozen=True)
class Figure:
    url: str  # a `data:` URL
    box: Box  # what it covers, in the upright image's pixels
    ground: str = "#ffffff"
    caveat: str = ""  # set if it may not be the image that was searched


@dataclass(frozen=True)
class Words:
    """What stands in the place of a mark that has no image."""

    words: str
    caveat: str = ""


# A figure or words, or the reason why there are neither.
Shown = Figure | Words | str


def gather_figures(
    call: Call[Any], search: Search, preview: Preview | None
) -> tuple[Shown, dict[str, Shown]]:
    """The query's figure, and each match's by id."""
    request = search.request
    # A logo's thumbnail shows its stored page and crop, and no other.
    stored_query = None if preview or request.page else request.logo_id
    ids = [match.id for match in search.matches] + ([stored_query] if stored_query else [])
    figures = _stored(call, search, ids)
    if preview:
        return Figure(preview.picture, Box(0, 0, preview.width, preview.height)), figures
    if stored_query and isinstance(stored := figures[stored_query], Figure):
        return stored, figures
    had_image = any(match.explanation.query_region != NOWHERE for match in search.matches)
    if not had_image and (words := ", ".join(filter(None, [search.text, request.subject]))):
        return Words(words), figures
    return figures[stored_query] if stored_query else "The image was not kept.", figures


def square_around(box: Box) -> Box:
    """The square view that shows `box` with a margin."""
    side = round(max(box.width, box.height) * (1 + 2 * _MARGIN_SHARE))
    return Box(box.x + (box.width - side) // 2, box.y + (box.height - side) // 2, side, side)


def framed(region: Box, view: Box) -> Box:
    """`region` with a gap around it, so that its frame hides no edge of the mark."""
    gap = round(max(view.width, view.height) * _FRAME_GAP_SHARE)
    return Box(region.x - gap, region.y - gap, region.width + 2 * gap, region.height + 2 * gap)


def _stored(call: Call[Any], search: Search, ids: list[str]) -> dict[str, Shown]:
    slots = dict(zip(ids, call.store.catalogue.slots(search.collection, "logos", ids), strict=True))
    versions = {id: slot.stored for id, slot in slots.items() if slot.stored}
    figures: dict[str, Shown] = dict.fromkeys(ids, "Erased since the search.")
    for match in search.matches:
        if not match.has_image and match.id in versions:
            del versions[match.id]  # it has no thumbnail to fetch
            is_newer = moment(slots[match.id].arrived) > search.finished_at
            figures[match.id] = Words(match.text or "", "Replaced since the search." * is_newer)
    for id, png in thumbnails(call, search.collection, "logos", versions).items():
        if isinstance(png, CounterformError):
            figures[id] = png.detail
            continue
        version = versions[id]
        is_newer = moment(slots[id].arrived) > search.finished_at
        figures[id] = Figure(
            "data:image/png;base64," + base64.b64encode(png).decode(),
            Box(*version.image["region"]),
            version.image["ground"],
            "Replaced since the search: this is the newer image." if is_newer else "",
        )
    return figures
