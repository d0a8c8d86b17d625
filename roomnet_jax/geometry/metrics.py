"""The LSUN toolkit's two measures, as fractions."""

import numpy as np
import scipy
from jaxtyping import UInt8

from roomnet_jax.geometry.polygons import Points

Ids = UInt8[np.ndarray, "height width"]


def keypoint_error(truth: Points, predicted: Points, size: tuple[int, int]) -> float:
    """The mean distance between matched points over the picture's diagonal. An unmatched point costs 1/3."""
    distances = np.linalg.norm(truth[:, None] - predicted, axis=-1) / np.hypot(*size)
    unmatched = abs(len(truth) - len(predicted))
    return float(distances[scipy.optimize.linear_sum_assignment(distances)].sum() + unmatched / 3) / max(
        distances.shape
    )


def pixel_errors(truth: Ids, predicted: Ids) -> tuple[float, float]:
    """The share of pixels outside the best one-to-one matching of regions. A predicted 0 is an id like any other.

    In `truth`, 0 is a gap. The first figure is over the labelled pixels, and the second counts the gaps as errors.
    """
    regions = [predicted[truth == region] for region in range(1, truth.max() + 1)]
    overlaps = np.array([np.bincount(region, minlength=256) for region in regions])
    matched = overlaps[scipy.optimize.linear_sum_assignment(-overlaps)].sum()
    return float(1 - matched / np.count_nonzero(truth)), float(1 - matched / truth.size)
