"""Collections and imports"""

from flask import Response

from counterform.api.jobs import BatchResult, ErasedCollection, Job
from counterform.api.requests import ImportRequest, Waiting
from counterform.api.resources import Collection, CollectionList
from counterform.options import Options
from counterform.store.packs import ITSELF
from counterform_services.gateway import stored_images
from counterform_services.gateway.access import may_use
from counterform_services.gateway.routing import Call, Routes
from counterform_services.gateway.submitting import submit_import

routes = Routes()


@routes.declare("GET /v1/collections", "search", Options, CollectionList)
def list_collections(call: Call[Options]) -> CollectionList:
    """List the collections that this key covers."""
    names = [name for name in call.store.catalogue.names() if may_use(call.key, name)]
    return CollectionList(collections=call.store.catalogue.collections(names))


@routes.declare("GET /v1/collections/{collection}", "search", Options, Collection)
def get_collection(call: Call[Options], collection: str) -> Collection:
    """Count a collection's logos."""
    call.store.catalogue.require(collection)
    return call.store.catalogue.collections([collection])[0]


@routes.submission("DELETE /v1/collections/{collection}", "admin", Waiting, Job[ErasedCollection])
def erase_collection(call: Call[Waiting], collection: str) -> Response:
    """Erase a collection, with its logos, watches and alerts."""
    return stored_images.erase(call, "erase_collection", collection, "collection", ITSELF)


@routes.submission(
    "POST /v1/collections/{collection}/imports",
    "write",
    ImportRequest,
    Job[BatchResult],
    files={"archive": True, "csv": False},
)
def import_archive(call: Call[ImportRequest], collection: str) -> Response:
    """Add every logo in a zip or tar, with ids and metadata from an optional CSV.

    Without the field `csv`, a `metadata.csv` at the top of the archive is used.
    Files that are already there, unchanged, are passed over.
    """
    return submit_import(call, collection)
