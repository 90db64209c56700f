"""Opening each raster format with its own Pillow plug-in, and checking it before it is decoded.

`Image.open` is not used: it would try every decoder that the program has registered.
"""

import io
import re
import zlib
from collections.abc import Callable

from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.IcoImagePlugin import IcoImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from counterform.errors import CounterformError
from counterform.imaging.decoders.tiff import open_tiff
from counterform.imaging.formats import Format, choose_page, damaged
from counterform.imaging.limits import MAX_JPEG_SCANS, check_size

_PNG_TEXT = (b"tEXt", b"zTXt", b"iTXt")
# A start-of-scan marker, with the header's length for each number of channels.
_JPEG_SCAN = re.compile(rb"\xff\xda\0(?:\x08\x01|\x0a\x02|\x0c\x03|\x0e\x04)")


def open_raster(data: bytes, format: Format, page: int | None) -> ImageFile:
    """Read the header of the chosen page, or of an animation's first frame, and check it."""
    if format is Format.TIFF:
        image: ImageFile = open_tiff(data, page)
    else:
        choose_page(page, 1)
        image = _OPENERS[format](data)
    check_size(*image.size)
    return image


def _open_png(data: bytes) -> ImageFile:
    """Check that the PNG is whole, and open it without its text chunks."""
    # Pillow skips the checksums of the pixels, and finds a missing end only after all the work.
    # Its `verify` would do, but the header then has to be parsed twice.
    start, kind = 8, b""
    view = memoryview(data)
    kept = [view[:start]]
    while kind != b"IEND":
        stop = start + 8 + int.from_bytes(data[start : start + 4])
        if stop + 4 > len(data):
            raise damaged(Format.PNG, "it ends too soon")
        kind, checksum = data[start + 4 : start + 8], int.from_bytes(data[stop : stop + 4])
        if kind == b"IDAT" and zlib.crc32(view[start + 4 : stop]) != checksum:
            raise damaged(Format.PNG, "its pixels fail their checksum")
        # Editors leave megabytes of history in the text, for which Pillow refuses the file.
        if kind not in _PNG_TEXT:
            kept.append(view[start : stop + 4])
        start = stop + 4
    return PngImageFile(io.BytesIO(data if sum(map(len, kept)) == start else b"".join(kept)))


def _open_jpeg(data: bytes) -> ImageFile:
    """Open a JPEG, unless it is cut short or has so many scans that decoding would stall."""
    # This class reads the main picture of a phone's multi-picture file and ignores the others.
    image = JpegImageFile(stream := io.BytesIO(data))
    end = data.find(b"\xff\xd9", stream.tell())
    if end < 0:
        raise damaged(Format.JPEG, "it has no end marker")
    if len(_JPEG_SCAN.findall(data, stream.tell(), end)) >= MAX_JPEG_SCANS:
        raise CounterformError(
            "image_too_complex", f"The JPEG has more than {MAX_JPEG_SCANS} scans. Save it again."
        )
    return image


def _open_avif(data: bytes) -> ImageFile:
    try:
        return AvifImageFile(io.BytesIO(data))
    except SyntaxError:
        # Early encoders list the alpha plane's properties in a second `ipma` box, which libavif
        # accepts only if its flags differ from the first's. Flag 2 has no meaning.
        boxes = [match.end() for match in re.finditer(rb"ipma\0\0\0", data[:4096])]
        if len(boxes) != 2:
            raise
        mended = bytearray(data)
        mended[boxes[1]] |= 2
        return AvifImageFile(io.BytesIO(mended))


def _open_heic(data: bytes) -> ImageFile:
    from pillow_heif import HeifImageFile  # only the sandbox pays for loading libheif

    return HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]


class _Bmp(BmpImageFile):
    """Many programs put alpha in the fourth byte of a pixel, which the format calls unused."""

    def _open(self) -> None:
        super()._open()
        tile = self.tile[0]
        if self.fp and isinstance(tile.args, tuple) and tile.args[0] == "BGRX":
            self.fp.seek(tile.offset)
            alpha = self.fp.read(4 * self.width * self.height)[3::4]
            if 0 in alpha and 255 in alpha:
                self._mode = "RGBA"
                self.tile = [tile._replace(args=("BGRA", *tile.args[1:]))]


_OPENERS: dict[Format, Callable[[bytes], ImageFile]] = {
    Format.PNG: _open_png,
    Format.JPEG: _open_jpeg,
    Format.AVIF: _open_avif,
    Format.HEIC: _open_heic,
    Format.GIF: lambda data: GifImageFile(io.BytesIO(data)),
    Format.WEBP: lambda data: WebPImageFile(io.BytesIO(data)),
    Format.BMP: lambda data: _Bmp(io.BytesIO(data)),
    Format.ICO: lambda data: IcoImageFile(io.BytesIO(data)),
}
