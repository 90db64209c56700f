"""Which function runs each type of job. `counterform.store.jobs.types` has the types' rules."""

from counterform_services.extractor import backfills, imports, queries, rebuilds, writes
from counterform_services.runtime.work import Handlers

HANDLERS: Handlers = {
    "search": queries.search,
    "comparison": queries.comparison,
    "segmentation": queries.segmentation,
    "preview": queries.preview,
    "thumbnail": queries.thumbnail,
    "add": writes.write,
    "edit": writes.write,
    "erase": writes.write,
    "dismiss": writes.write,
    "watch": writes.set_watch,
    "unwatch": writes.write,
    "erase_collection": writes.erase_collection,
    "import": imports.unpack,
    "import_chunk": imports.add_chunk,
    "configure": backfills.configure,
    "backfill": backfills.backfill,
    "backfill_chunk": backfills.fill_chunk,
    "rebuild": rebuilds.list_packs,
    "rebuild_chunk": rebuilds.replay,
}
