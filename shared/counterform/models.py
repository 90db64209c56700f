"""Pretrained models: fetching one once, keeping what is made of it, and running it.

A model has a folder of its own under `COUNTERFORM_MODELS`. The hub's files are converted there
into a *build*, which is all that is read afterwards. Nothing here knows what a model computes.
"""

import logging
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from platformdirs import user_cache_path

from counterform.errors import CounterformError

Opened = TypeVar("Opened")

_log = logging.getLogger(__name__)  # its notices are warnings so that they show by default


def models_folder() -> Path:
    return Path(os.environ.get("COUNTERFORM_MODELS") or user_cache_path("counterform") / "models")


@dataclass(frozen=True)
class Model:
    """Files on the Hugging Face hub, and how to turn them into the files that are run."""

    repository: str
    revision: str  # a commit, so that the files can never change
    files: tuple[str, ...]
    build_name: str  # changes whenever `convert` would write something else
    convert: Callable[[Mapping[str, Path], Path], None]  # the hub's files by name; an empty folder

    @property
    def home(self) -> Path:
        """Where the build is kept, and where the hub's files may be put by hand."""
        return models_folder() / self.repository.rpartition("/")[2]

    def is_ready(self) -> bool:
        """Whether `fetch` would return at once."""
        return (self.home / self.build_name).is_dir()

    def fetch(self) -> Path:
        """The folder of the build, which is downloaded and converted first if it is not there.

        Any number of processes may call this at once: one works and the others wait. A build
        appears whole or not at all, and once it is there nothing is written, so the folder may be
        read-only. Raises `model_missing` if there is no build and none can be made.
        """
        try:
            if not self.is_ready():
                self.home.mkdir(parents=True, exist_ok=True)
                with FileLock(self.home / "lock"):
                    if not self.is_ready():
                        self._build()
        except Exception as error:  # the hub's client, the disk and the parsers each have their own
            raise CounterformError(
                "model_missing",
                f"The model {self.repository} is not in {self.home}, and could not be put there "
                f"({type(error).__name__}: {error}). Set COUNTERFORM_MODELS to a folder that holds "
                f"it, or download {' and '.join(self.files)} of revision {self.revision} into "
                "that folder.",
            ) from error
        return self.home / self.build_name

    def open(self, read: Callable[[Path], Opened]) -> Opened:
        """What `read` makes of the build's folder. If it cannot, that is `model_missing` too."""
        folder = self.fetch()
        try:
            return read(folder)
        except Exception as error:  # ONNX Runtime's errors have no other base class
            raise CounterformError(
                "model_missing",
                f"The model {self.repository} cannot be read from {folder} ({error}). "
                "Delete that folder, and it is made again.",
            ) from error

    def _build(self) -> None:
        downloads, unfinished = self.home / "downloads", self.home / "unfinished"
        sources = {name: self._source(name, downloads) for name in self.files}
        _log.warning("Preparing the model %s in %s.", self.repository, self.home)
        shutil.rmtree(unfinished, ignore_errors=True)  # left by a process that was killed
        unfinished.mkdir()
        self.convert(sources, unfinished)
        for path in unfinished.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
        unfinished.rename(self.home / self.build_name)
        shutil.rmtree(downloads, ignore_errors=True)

    def _source(self, name: str, downloads: Path) -> Path:
        """One of the hub's files: put here by hand, in the hub client's cache, or downloaded."""
        if (self.home / name).is_file():
            return self.home / name
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when the client is imported
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, name, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        _log.warning("Downloading %s of the model %s.", name, self.repository)
        return Path(
            hf_hub_download(self.repository, name, revision=self.revision, local_dir=downloads)
        )


def import_runtime() -> Any:
    """The `onnxruntime` module, with its telemetry off.

    It reports to its makers unless this variable is set when it is first imported, so call this
    before importing any library that uses it.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    return import_module("onnxruntime")


def open_session(network: Path | bytes, mapped: bool = False) -> Any:
    """An `InferenceSession` that runs on its caller's thread.

    It starts no thread, so a process may fork after opening it, and the children then share its
    weights. It keeps no working memory between runs. If `mapped`, weights that the network keeps
    in a separate file are used where they lie: all processes share them, but each run is slower.
    """
    runtime = import_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 3  # errors only
    options.add_session_config_entry("session.disable_prepacking", str(int(mapped)))
    return runtime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
