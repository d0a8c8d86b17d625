"""Enlarges a coarse map into a mask whose edges follow the photo's."""

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8

_WORKING_SIZE = 1280
_SURE = 0.3  # How far from one half a chance must be to settle a pixel.
_MARGIN = 0.003  # of the picture's diagonal


def follow_edges(
    chances: Float[np.ndarray, "rows columns"], photo: UInt8[np.ndarray, "height width 3"]
) -> Bool[np.ndarray, "height width"]:
    """Where the map is sure it is kept. In between, the two sides flood the photo until they meet on an edge."""
    size = photo.shape[1::-1]
    shrink = -(-max(size) // _WORKING_SIZE)
    small = cv2.resize(photo, [max(1, side // shrink) for side in size], interpolation=cv2.INTER_AREA)
    chances = cv2.resize(chances.astype(np.float32), small.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_MARGIN * np.hypot(*chances.shape)) + 1,) * 2)
    outside, inside = (
        cv2.erode(sure.astype(np.uint8), disc) for sure in (chances < 0.5 - _SURE, chances > 0.5 + _SURE)
    )
    # The watershed keeps the outermost pixels for itself, and marks the line where the floods meet with -1.
    padded = cv2.copyMakeBorder(small, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    flooded = cv2.watershed(padded, np.pad((outside + 2 * inside).astype(np.int32), 1))[1:-1, 1:-1]
    mask = np.where(flooded > 0, 255 * (flooded - 1), 255 * chances).astype(np.uint8)
    return cv2.resize(cv2.medianBlur(mask, 3), size, interpolation=cv2.INTER_LINEAR) > 127
