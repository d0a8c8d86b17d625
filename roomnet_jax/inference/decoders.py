"""From the network's estimate to a layout."""

import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import fitting
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.fitting import Fit
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.lines import Segments
from roomnet_jax.geometry.room_types import ROOM_TYPES
from roomnet_jax.inference.estimate import Estimate

DECODERS = ("box", "refined", "argmax")

EXIF_TOLERANCE = 0.012
"""How much the EXIF focal length may add to the fit's cost. `benchmarks/geometry.py` shows what that lets through."""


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


def fit_box(estimate: Estimate, segments: Segments, size: tuple[int, int], focal: float | None = None) -> Fit:
    """The camera and box that best explain the estimate and the straight lines of a photo of `size`."""
    if estimate.room is not None:
        return fitting.fit_to_maps(estimate.room, size, segments, focal=focal, furniture=estimate.furniture)
    drawn = keypoint_layout(estimate, size, refine=True).draw((4 * len(estimate.heatmaps),) * 2)
    return fitting.fit_to_mask(drawn, size, segments, focal)


def fit_lens(
    estimate: Estimate, segments: Segments, size: tuple[int, int], given: float | None, recorded: float | None
) -> tuple[Fit, str]:
    """`fit_box` with the focal length that was given, or else the EXIF's if the picture agrees. Returns its source."""
    fit = fit_box(estimate, segments, size, given)
    if recorded and not given:
        with_exif = fit_box(estimate, segments, size, recorded)
        if with_exif.cost < fit.cost + EXIF_TOLERANCE:
            return with_exif, "exif"
    return fit, "given" if given else "picture"
