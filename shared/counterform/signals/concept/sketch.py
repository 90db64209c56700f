"""What the network is shown: a figure in greys, dark on white where it can be, on a small square.

Hue, the ground's colour and reversed contrast drop out here, before any network could notice them.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from counterform.imaging import Picture

Sketch = NDArray[np.uint8]  # (SIDE, SIDE), 255 is white

SIDE = 144
_FIGURE_SIDE = 132  # the rest is margin
_CLEAR_STEP = 40  # grey levels from the ground's
_FULL_INK = 190  # of 255
_TONE_SHARE = 0.1  # of the ink: a tone with less is only a detail


def draw_sketch(picture: Picture) -> Sketch:
    """The picture in greys, scaled to fill the square and centred on its own ground."""
    scale = _FIGURE_SIDE / max(picture.figure.shape)
    rows, columns = (max(1, round(scale * length)) for length in picture.figure.shape)
    filtering = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    square = np.empty((SIDE, SIDE, 3), np.uint8)
    square[:] = picture.ground
    top, left = (SIDE - rows) // 2, (SIDE - columns) // 2
    square[top : top + rows, left : left + columns] = cv2.resize(
        picture.pixels, (columns, rows), interpolation=filtering
    )
    return _in_greys(square)


def _in_greys(square: NDArray[np.uint8]) -> Sketch:
    """Each pixel's contrast with the ground as its darkness, unless that would spoil the shading.

    Contrast is a distance in RGB, so red on a green of the same brightness stays in sight.
    """
    squares = np.square(square.astype(np.float32) - square[0, 0])
    contrast = np.sqrt(squares @ np.ones(3, np.float32))
    is_ink = contrast > contrast.max() / 4
    if not is_ink.any():
        return np.full((SIDE, SIDE), 255, np.uint8)
    grey = cv2.cvtColor(square, cv2.COLOR_RGB2GRAY)
    steps = grey[is_ink].astype(np.int16) - grey[0, 0]
    lighter, darker = np.mean(steps > _CLEAR_STEP), np.mean(steps < -_CLEAR_STEP)
    if min(lighter, darker) > _TONE_SHARE:  # a panda on green would become one blot
        return np.asarray(cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX), np.uint8)
    ink = np.rint(255 * np.minimum(contrast / np.quantile(contrast[is_ink], 0.95), 1))
    inner = ink[cv2.erode(is_ink.view(np.uint8), np.ones((5, 5), np.uint8)) > 0]
    is_shaded = np.count_nonzero(inner < _FULL_INK) > _TONE_SHARE * len(steps)
    # The negative of a shaded drawing is hard to recognise, so a light one stays light.
    return np.asarray(ink if is_shaded and lighter > darker else 255 - ink, np.uint8)
