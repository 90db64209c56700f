"""A figure or a line of text within a picture."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from counterform.imaging.picture import Picture
from counterform.options import Box

Bounds = tuple[int, int, int, int]  # top, left, bottom and right; the last two are exclusive
Mask = NDArray[np.bool_]

_FRINGE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Region:
    """Some of a picture's ink, which can be drawn without the rest."""

    box: Bounds  # in the picture's `pixels`
    mask: Mask  # the size of the box, True on the region's ink
    ground: tuple[int, int, int]  # the colour that most of it lies on
    source: Picture  # the picture, or a repaired copy of it
    is_repaired: bool = False  # its hatching was closed, or words across it were painted out
    has_plain_ground: bool = True  # nothing but `ground` touches it

    def picture(self) -> Picture:
        """The region alone on a plain ground, cut to its box."""
        top, left, bottom, right = self.box
        kept = self.mask.view(np.uint8)
        if self.has_plain_ground:  # keep the soft edge, which places an outline within a pixel
            kept = np.asarray(cv2.dilate(kept, _FRINGE), np.uint8)
        pixels = np.empty((*kept.shape, 3), np.uint8)
        cv2.rectangle(pixels, (0, 0), kept.shape[::-1], self.ground, cv2.FILLED)
        cv2.copyTo(self.source.pixels[top:bottom, left:right], kept, pixels)
        whole, (rows, columns) = self.source.region, self.source.figure.shape
        across, down = whole.width / columns, whole.height / rows
        region = Box(
            whole.x + int(left * across),
            whole.y + int(top * down),
            max(1, round((right - left) * across)),
            max(1, round((bottom - top) * down)),
        )
        return replace(
            self.source, pixels=pixels, figure=self.mask, ground=self.ground, region=region
        )


def whole_of(picture: Picture, *, is_repaired: bool = False) -> Region:
    """All of a picture as one region."""
    rows, columns = picture.figure.shape
    return Region((0, 0, rows, columns), picture.figure, picture.ground, picture, is_repaired)
