"""The real model in its runtime. The first run on a machine downloads it."""

import os
import subprocess
import sys

import numpy as np
import onnx
from onnx import numpy_helper

from counterform.signals.concept.towers import MODEL, embed_subject

FORK = """
import os, numpy, psutil
from counterform.signals.concept.towers import embed_sketch, image_tower

threads = psutil.Process().num_threads()
image_tower()
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sketch = numpy.tri(144, dtype=numpy.uint8) * 255
expected = embed_sketch(sketch)
assert psutil.Process().num_threads() == threads
if not os.fork():
    os._exit(int((embed_sketch(sketch) != expected).any()))
assert os.wait()[1] == 0
"""


def test_the_runtime_starts_no_thread_and_works_after_a_fork():
    MODEL.fetch()
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", FORK], env=environment, check=True)


def test_no_pair_of_byte_products_can_overflow_16_bits():
    constants = map(
        numpy_helper.to_array, onnx.load(MODEL.fetch() / "image.onnx").graph.initializer
    )
    largest = [max(int(c.max()), -int(c.min())) for c in constants if c.dtype == np.int8]
    assert len(largest) > 70 and 2 * 255 * max(largest) < 2**15


def test_texts_are_embedded_by_their_meaning_whatever_their_case_or_length():
    boat = embed_subject("a sailing boat")
    assert (embed_subject("A Sailing Boat") == boat).all()
    assert boat @ embed_subject("a yacht") > boat @ embed_subject("a frog") + 0.03
    assert np.isfinite(embed_subject("a boat and " * 200)).all()
