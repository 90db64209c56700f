"""Making a signal ready in this process: its model fetched and loaded, its kernels compiled."""

from collections.abc import Iterable

from counterform.index.warmup import warm_up
from counterform.store.catalogue.signals import SignalKeys, require_known
from counterform_services.runtime.work import Work

_loaded: set[str] = set()  # forked workers inherit what their parent has loaded


def load_ahead(keys: Iterable[str]) -> None:
    """Raises `model_missing` if a model is not there and cannot be fetched."""
    if missing := [key for key in keys if key not in _loaded]:
        warm_up(missing)
        _loaded.update(missing)


def load_signals(work: Work, keys: SignalKeys) -> None:
    """For signals that this extractor did not start with. A download is not taken for a stall."""
    if not _loaded.issuperset(keys):
        work.pause_stall_timer()
        load_ahead(require_known(keys))
        work.beat()
