"""SigLIP 2 (Tschannen et al., 2025), which embeds pictures and texts in one space.

Each tower is opened when it is first used, and kept for the life of the process.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from counterform.models import Model, open_session
from counterform.signals.concept.sketch import Sketch

Embedding = NDArray[np.float32]  # (WIDTH,), of unit length

WIDTH = 768
TEXT_TOKENS = 64  # the model was trained on texts padded to this length, and needs the padding
TOKEN = np.dtype([("step", "<f4", 1), ("levels", "i1", WIDTH)])  # an embedding is their product

_PADDING, _END = 0, 1  # tokens


def _convert(sources: Mapping[str, Path], folder: Path) -> None:
    from counterform.signals.concept.conversion import convert  # only this needs `onnx` in memory

    convert(sources, folder)


MODEL = Model(
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    files=("model.safetensors", "tokenizer.model"),
    build_name="onnx-1",
    convert=_convert,
)


def embed_sketch(sketch: Sketch) -> Embedding:
    return _run(image_tower(), sketch)


def embed_subject(subject: str) -> Embedding:
    """The embedding of a caption for a logo that shows `subject`. Long texts are cut short."""
    tokenizer, table, tower = _text_tower()
    tokens = [*tokenizer.encode(f"a logo with {subject.lower()}.")[: TEXT_TOKENS - 1], _END]
    rows = table[tokens + [_PADDING] * (TEXT_TOKENS - len(tokens))]
    return _run(tower, (rows["step"] * rows["levels"])[None])


@cache
def image_tower() -> Any:
    """Its weights take 95 MB. A process that calls this before it forks shares them."""
    return MODEL.open(lambda folder: open_session(folder / "image.onnx"))


@cache
def _text_tower() -> tuple[SentencePieceProcessor, NDArray[np.void], Any]:
    """Searches by subject are rare, so the weights and the token table are only mapped."""
    return MODEL.open(
        lambda folder: (
            SentencePieceProcessor(model_file=str(folder / "tokenizer.model")),
            np.memmap(folder / "tokens.bin", TOKEN, "r"),
            open_session(folder / "text.onnx", mapped=True),
        )
    )


def _run(tower: Any, given: NDArray[Any]) -> Embedding:
    embedding = tower.run(None, {"given": given})[0].ravel()
    return np.asarray(embedding / np.linalg.norm(embedding), np.float32)
