"""The straight line segments in a photo."""

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.geometry.camera import rescale

Segments = Float[np.ndarray, "segments 2 2"]
NO_SEGMENTS = np.zeros((0, 2, 2))

_WORKING_SIZE = 640
_SHORTEST = 16  # pixels at the working size
_MARGIN = 0.02  # of the picture


def find_segments(image: UInt8[np.ndarray, "height width 3"], full_size: tuple[int, int] | None = None) -> Segments:
    """Both ends of each segment, longest first, in the picture's own pixels or in those of a photo of `full_size`."""
    size = image.shape[1], image.shape[0]
    width, height = (max(8, round(side * _WORKING_SIZE / max(size))) for side in size)
    method = cv2.INTER_AREA if width < size[0] else cv2.INTER_CUBIC
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (width, height), interpolation=method)
    # The corners of plain walls are faint, so the gradient threshold is half the detector's default.
    found = cv2.createLineSegmentDetector(quant=1.0).detect(grey)[0]
    segments = NO_SEGMENTS if found is None else found.reshape(-1, 2, 2)

    # A frame round the photo is straight too, but says nothing about the room.
    relative = segments / (width, height)
    on_border = np.any((relative.max(1) < _MARGIN) | (relative.min(1) > 1 - _MARGIN), axis=1)
    lengths = np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1) * ~on_border
    order = np.argsort(-lengths, kind="stable")
    return rescale(segments[order[lengths[order] >= _SHORTEST]], (width, height), full_size or size)
