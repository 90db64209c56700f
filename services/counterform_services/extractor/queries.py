"""Jobs that read an image and change nothing: the first stage of a search, and pictures."""

import base64

from counterform import imaging
from counterform.api.jobs import Preview, Written
from counterform.api.requests import ComparisonRequest, SearchRequest, SegmentationRequest
from counterform.artwork import Artwork
from counterform.description import describe_artwork
from counterform.errors import CounterformError
from counterform.options import DEFAULT_METHOD, ImageOptions
from counterform.query import compare, make_query, segment
from counterform.results import Comparison
from counterform.store.catalogue.packs import Shelf
from counterform.store.catalogue.pictures import THUMBNAIL
from counterform.store.catalogue.signals import require_known
from counterform.store.jobs.types import MATCH
from counterform_services.extractor.descriptions import stored_artwork
from counterform_services.runtime.work import Handled, ResultObject, Work


def search(work: Work) -> None:
    """Make the query, with the collection's signals, and hand it to a matcher."""
    store, job = work.store, work.job
    request = SearchRequest.model_validate(job.parameters)
    if request.logo_id is None:
        artwork = _upload(work, request)
    else:
        data, version = store.catalogue.original(job.collection, "logos", request.logo_id)
        artwork = stored_artwork(data, version.options, request)
    keys = require_known(store.catalogue.signals(job.collection).in_use)
    store.jobs.hand_over(job, MATCH, query=make_query(artwork, request, keys).to_bytes())


def comparison(work: Work) -> Comparison:
    """By default it scores as a search of a new collection would."""
    request = ComparisonRequest.model_validate(work.job.parameters)
    is_plain = request.method == DEFAULT_METHOD and not request.signals
    keys = work.store.catalogue.default_signals if is_plain else None
    query = make_query(_upload(work, request), request, keys)
    other = Artwork(work.store.uploads.read(work.job, "other"), request.other_page)
    return compare(query, describe_artwork(other, query.keys))


def segmentation(work: Work) -> Handled:
    request, job = SegmentationRequest.model_validate(work.job.parameters), work.job
    if request.logo_id is None:
        return segment(_upload(work, request))
    data, version = work.store.catalogue.original(job.collection, "logos", request.logo_id)
    result = segment(stored_artwork(data, version.options, request)).model_dump_json().encode()
    return ResultObject(_keep_picture(work, "logos", request.logo_id, version.pack, job.id, result))


def preview(work: Work) -> Preview:
    data = work.store.uploads.read(work.job, "image")
    drawn = imaging.preview(data, page=work.job.parameters.get("page"))
    picture = "data:image/png;base64," + base64.b64encode(drawn.png).decode()
    return Preview(width=drawn.width, height=drawn.height, picture=picture)


def thumbnail(work: Work) -> Written:
    job = work.job
    shelf, id = job.parameters["shelf"], job.parameters["id"]
    data, version = work.store.catalogue.original(job.collection, shelf, id)
    png = imaging.thumbnail(stored_artwork(data, version.options).picture())
    _keep_picture(work, shelf, id, version.pack, THUMBNAIL, png)
    return Written(collection=job.collection, id=id)


def _upload(work: Work, options: ImageOptions) -> Artwork:
    return Artwork(work.store.uploads.read(work.job, "image"), options.page, options.crop)


def _keep_picture(work: Work, shelf: Shelf, id: str, pack: str, kind: str, data: bytes) -> str:
    """Store what shows a stored image where erasing that image will remove it. Returns its name."""
    store = work.store
    with store.compactor.locked(pack):
        if store.catalogue.find(work.job.collection, shelf, id)[1].pack != pack:
            raise CounterformError("unavailable", "The image was replaced while it was drawn.", 1)
        return store.pictures.put(pack, id, kind, data)
