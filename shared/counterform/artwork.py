"""A mark as it was given, from which each signal takes what it needs."""

from os import PathLike
from pathlib import Path
from typing import Self

from counterform.imaging import WORKING_SIDE, Picture, read_picture
from counterform.options import MAX_IMAGE_BYTES, Box, ImageOptions

ImageSource = str | PathLike[str] | bytes  # a file's path, or its bytes


class Artwork:
    """A file's bytes and the part of it that is the logo. Nothing is decoded until it is needed.

    `page` counts from 1. `crop` is in the pixels of the upright image.
    """

    def __init__(self, data: bytes, page: int | None = None, crop: Box | None = None) -> None:
        self.data, self.page, self.crop = data, page, crop
        self._pictures: dict[int, Picture] = {}

    @classmethod
    def read(cls, source: ImageSource, options: ImageOptions) -> Self:
        if isinstance(source, str | PathLike):
            with Path(source).open("rb") as file:
                # Enough of an oversized file for it to be refused, and no more.
                source = file.read(MAX_IMAGE_BYTES + 1)
        return cls(bytes(source), options.page, options.crop)

    def picture(self, side: int | None = None) -> Picture:
        """The upright logo, cut to its content, at most `side` pixels long (by default 256).

        Signals that ask for the same size share one decoding. Raises `CounterformError` if the
        file cannot be read or holds no logo.
        """
        side = side or WORKING_SIDE
        if side not in self._pictures:
            picture = read_picture(self.data, page=self.page, crop=self.crop, side=side)
            self._pictures[side] = picture
        return self._pictures[side]
