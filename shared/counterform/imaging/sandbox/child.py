"""The child process of `sandbox`: reads one file at a time, within limits of time and memory."""

import os
import resource
import signal
import sys
import time
import warnings
from contextlib import suppress
from typing import Any

import pi_heif
from PIL import AvifImagePlugin, Image

from counterform.errors import CounterformError
from counterform.imaging.decoders.headers import open_raster
from counterform.imaging.decoders.pdf import PdfSheet
from counterform.imaging.decoders.raster import RasterSheet
from counterform.imaging.decoders.svg import SvgSheet
from counterform.imaging.decoders.tiff import extend_pillow
from counterform.imaging.formats import Format, choose_page, decoding
from counterform.imaging.limits import (
    MAX_CPU_SECONDS,
    MAX_MEMORY_BYTES,
    MAX_PIXELS,
    cpu_seconds_for,
    within_memory,
)
from counterform.imaging.reader import draw_preview
from counterform.imaging.sandbox.parent import Message, receive, send
from counterform.imaging.segmentation.location import locate_logo
from counterform.imaging.sheet import Sheet
from counterform.options import Box

# The limit is on CPU time, so that a busy machine refuses no good file. This one ends a decoder
# that hangs without using any.
_HANG_SECONDS = 300


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    _confine()
    extend_pillow()
    with suppress(BrokenPipeError):
        while request := receive(sys.stdin.buffer):
            signal.alarm(_HANG_SECONDS)
            try:
                with within_memory():
                    answer = _answer(*request)
            except CounterformError as error:
                answer = {"error": [error.code, error.detail]}, b""
            # A fault must be reported, not tried again as if the process had been killed.
            # Rust's panics are not Exceptions.
            except BaseException as error:
                answer = {"error": ["corrupt_image", f"The decoder failed: {error!r:.200}"]}, b""
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.alarm(0)
            del request  # the file may be large, and the next one far off
            send(answers, *answer)


def _confine() -> None:
    with suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for timer in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(timer, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    os.chdir("/")
    # C libraries print their complaints, which would break the answers and the service's log.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    warnings.simplefilter("ignore")
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow refuses at twice this
    AvifImagePlugin.DEFAULT_MAX_THREADS = pi_heif.options.DECODE_THREADS = 1


def _answer(fields: dict[str, Any], data: bytes) -> Message:
    format = Format(fields["format"])
    sheet = _open(data, format, fields["page"])
    if "crop" not in fields:
        preview = draw_preview(sheet, fields["side"])
        return {"width": preview.width, "height": preview.height}, preview.png
    picture = locate_logo(sheet, format, fields["crop"] and Box(*fields["crop"]), fields["side"])
    answer = {name: getattr(picture, name) for name in ("ground", "region", "width", "height")}
    answer["shape"] = picture.figure.shape
    return answer, picture.pixels.tobytes() + picture.figure.tobytes()


def _open(data: bytes, format: Format, page: int | None) -> Sheet:
    deadline = time.process_time() + MAX_CPU_SECONDS

    def allow_time(pixels: int) -> None:
        seconds = min(cpu_seconds_for(len(data), pixels), deadline - time.process_time())
        # Nothing handles the timer's signal, so the kernel ends the process wherever it is.
        signal.setitimer(signal.ITIMER_PROF, max(seconds, 0.001))

    allow_time(0)
    if format is Format.PDF:
        return PdfSheet(data, page, allow_time)
    if format is Format.SVG:
        choose_page(page, 1)
        return SvgSheet(data, allow_time)
    with decoding(format):
        image = open_raster(data, format, page)
    allow_time(image.width * image.height)
    return RasterSheet(data, format, image)


if __name__ == "__main__":
    main()
