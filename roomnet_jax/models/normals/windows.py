"""The sliding windows of the local and fusion networks. Their centres tile the frame exactly."""

import numpy as np
from jaxtyping import Shaped

FRAME = (260, 195)
"""The (width, height) that photos are squashed to."""
WINDOW, CENTRE = 55, 13
_MARGIN = (WINDOW - CENTRE) // 2


def pad(frame: Shaped[np.ndarray, "195 260 channels"]) -> Shaped[np.ndarray, "237 302 channels"]:
    """With zeros. The window at (y, x) of the result has its centre at (y, x) of the frame."""
    return np.pad(frame, ((_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)))


def cut(frame: Shaped[np.ndarray, "195 260 channels"]) -> Shaped[np.ndarray, "300 55 55 channels"]:
    """In reading order."""
    windows = np.lib.stride_tricks.sliding_window_view(pad(frame), (WINDOW, WINDOW), (0, 1))[::CENTRE, ::CENTRE]
    return np.moveaxis(windows, 2, -1).reshape(-1, WINDOW, WINDOW, frame.shape[-1])


def join(centres: Shaped[np.ndarray, "300 13 13 channels"]) -> Shaped[np.ndarray, "195 260 channels"]:
    width, height = FRAME
    return (
        centres.reshape(height // CENTRE, width // CENTRE, CENTRE, CENTRE, -1).swapaxes(1, 2).reshape(height, width, -1)
    )
