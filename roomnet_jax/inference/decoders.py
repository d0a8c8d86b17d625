"""From the network's estimate to a layout."""

import numpy as np
from jaxtyping import Float

from roomnet_jax.formats.photos import Photo
from roomnet_jax.geometry import fitting
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.lines import find_segments
from roomnet_jax.geometry.maps import RoomMaps, room_maps, soft_surfaces
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.room_types import ROOM_TYPES
from roomnet_jax.inference.estimate import Estimate

DECODERS = ("box", "refined", "argmax")

KEYPOINT_SHARE = 0.15
"""How much of the fit's evidence for classes and edges comes from the keypoints, when their type is certain."""


def keypoint_layout(estimate: Estimate, size: tuple[int, int], refine: bool) -> Layout:
    """The paper's decoder: the likeliest type, then the maximum of each of its heatmaps."""
    room_type = int(estimate.type_probabilities.argmax())
    heatmaps = np.moveaxis(estimate.heatmaps[..., ROOM_TYPES[room_type].channels], -1, 0)
    cells = np.array([peak(heatmap, refine) for heatmap in heatmaps])
    return Layout.from_keypoints(*size, room_type, rescale(cells, heatmaps.shape[:0:-1], size))


def peak(heatmap: Float[np.ndarray, "rows columns"], refine: bool) -> tuple[float, float]:
    """The maximum's (x, y) in cells. `refine` places it between cells, as the top of a Gaussian."""
    row, column = map(int, np.unravel_index(heatmap.argmax(), heatmap.shape))
    return (_summit(heatmap[row], column), _summit(heatmap[:, column], row)) if refine else (column, row)


def _summit(profile: Float[np.ndarray, " cells"], highest: int) -> float:
    middle = min(max(highest, 1), len(profile) - 2)
    before, at, after = np.log(np.maximum(profile[middle - 1 : middle + 2], 1e-6))
    bend = 2 * at - before - after
    return float(np.clip(middle + (after - before) / (2 * bend), highest - 0.5, highest + 0.5)) if bend > 0 else highest


def fit_box(estimate: Estimate, photo: Photo, size: tuple[int, int]) -> Room:
    """The camera and box that best explain the estimate and the photo's straight lines, for a photo of `size`."""
    segments = rescale(find_segments(photo), (photo.shape[1], photo.shape[0]), size)
    grid = len(estimate.heatmaps)
    drawn = keypoint_layout(estimate, size, refine=True).draw((4 * grid, 4 * grid))
    if estimate.room is None:
        return fitting.fit_to_mask(drawn, size, segments)
    share = KEYPOINT_SHARE * estimate.type_probabilities.max()
    from_keypoints = room_maps(soft_surfaces(drawn, grid), np.zeros((5, 3)))
    classes, edges = (
        dense + share * (other - dense) for dense, other in zip(estimate.room[:2], from_keypoints, strict=False)
    )
    return fitting.fit_to_maps(RoomMaps(classes, edges, estimate.room.normals), size, segments)
