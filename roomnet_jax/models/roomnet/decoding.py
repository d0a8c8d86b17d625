"""From heatmaps to keypoints."""

import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room_types import ROOM_TYPES


def keypoint_layout(
    heatmaps: Float[np.ndarray, "rows columns 48"], room_type: int, size: tuple[int, int], refine: bool = False
) -> Layout:
    """The paper's decoder: the maximum of each of the type's heatmaps."""
    own = np.moveaxis(heatmaps[..., ROOM_TYPES[room_type].channels], -1, 0)
    cells = np.array([peak(heatmap, refine) for heatmap in own])
    return Layout.from_keypoints(*size, room_type, rescale(cells, heatmaps.shape[1::-1], size))


def peak(heatmap: Float[np.ndarray, "rows columns"], refine: bool) -> tuple[float, float]:
    """The maximum's (x, y) in cells. `refine` places it between cells, as the top of a Gaussian."""
    row, column = map(int, np.unravel_index(heatmap.argmax(), heatmap.shape))
    return (_summit(heatmap[row], column), _summit(heatmap[:, column], row)) if refine else (column, row)


def _summit(profile: Float[np.ndarray, " cells"], highest: int) -> float:
    middle = min(max(highest, 1), len(profile) - 2)
    before, at, after = np.log(np.maximum(profile[middle - 1 : middle + 2], 1e-6))
    bend = 2 * at - before - after
    return float(np.clip(middle + (after - before) / (2 * bend), highest - 0.5, highest + 0.5)) if bend > 0 else highest
