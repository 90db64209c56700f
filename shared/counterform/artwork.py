"""A mark as it was given, from which each signal takes what it needs."""

from os import PathLike
from pathlib import Path
from typing import Self

from counterform.errors import CounterformError
from counterform.imaging import WORKING_SIDE, Picture, read_picture, read_plain_picture
from counterform.options import MAX_IMAGE_BYTES, Box, ImageOptions
from counterform.regions import Layout, find_regions

ImageSource = str | PathLike[str] | bytes  # a file's path, or its bytes


class Artwork:
    """A file's bytes and the part of it that is the logo. Nothing is decoded until it is needed.

    `page` counts from 1. `crop` is in the pixels of the upright image. `text` is the mark's words
    if they were given, and `subject` what a query's figure should show. With either of those there
    may be no file, and `data` is empty.
    """

    def __init__(
        self,
        data: bytes,
        page: int | None = None,
        crop: Box | None = None,
        text: str | None = None,
        subject: str | None = None,
    ) -> None:
        if not (data or text or subject):
            raise CounterformError("empty_file", "The file is empty, and no text was given.")
        if data and subject:
            raise CounterformError("invalid_option", "subject: give it or an image, not both")
        self.data, self.page, self.crop, self.text, self.subject = data, page, crop, text, subject
        self._pictures: dict[int, Picture] = {}
        self._layout: Layout | None = None

    @classmethod
    def read(cls, source: ImageSource | None, options: ImageOptions) -> Self:
        """From a file's path or bytes, if there is a file, and whichever options apply."""
        if isinstance(source, str | PathLike):
            with Path(source).open("rb") as file:
                # Enough of an oversized file for it to be refused, and no more.
                source = file.read(MAX_IMAGE_BYTES + 1)
        if source is not None and not source:  # a file that was meant to be there
            raise CounterformError("empty_file", "The file is empty.")
        text, subject = (getattr(options, name, None) for name in ("text", "subject"))
        return cls(bytes(source or b""), options.page, options.crop, text, subject)

    def appearance(self) -> Picture:
        """The `picture`, or for an image that has nothing drawn on it a square of its colour."""
        try:
            return self.picture()
        except CounterformError as error:
            if error.code != "blank_image":
                raise
        return read_plain_picture(self.data, page=self.page, crop=self.crop)

    def regions(self) -> Layout:
        """The figures and lines of text in `picture()`, found once for all signals."""
        self._layout = self._layout or find_regions(self.picture())
        return self._layout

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
