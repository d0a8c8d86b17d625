"""Small operations on masks and mattes."""

import cv2
import numpy as np
from jaxtyping import Bool, Float

from roomnet_jax.io.photos import Photo, resize_ids, size_of

Mask = Bool[np.ndarray, "height width"]
Matte = Float[np.ndarray, "height width"]

_SMALLEST = 5e-5  # of the picture
_CLEAR = 0.75
"""An island or a hole whose chance is nowhere this clear goes."""
_THIN, _DARK = 0.015, 0.5  # of the longer side, and of the wall's brightness
_PATTERNED = 0.04  # of a wall


def without_specks(chance: Matte) -> Mask:
    """What is more likely than not."""
    mask = chance > 0.5
    for value, sureness in ((True, chance), (False, 1 - chance)):
        count, labels, stats, _ = cv2.connectedComponentsWithStats((mask == value).view(np.uint8), connectivity=4)
        is_clear = np.bincount(labels[sureness > _CLEAR], minlength=count) > 0
        is_speck = (stats[:, cv2.CC_STAT_AREA] < _SMALLEST * mask.size) | ~is_clear
        mask = mask ^ (is_speck[labels] & (labels > 0))
    return mask


def thin_and_dark(brightness: np.ndarray, wall: Mask) -> Mask:
    """Ironwork, stems and frames before a wall, which are too thin for a network. A papered wall has none."""
    side = 2 * round(_THIN * max(wall.shape) / 2) + 1
    behind = cv2.morphologyEx(brightness, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    is_dark = wall & (brightness + 0.01 < _DARK * np.minimum(behind, 1.2 * local_mean(brightness, wall, 2 * side)))
    return is_dark & (is_dark.sum() < _PATTERNED * wall.sum())


def to_lab(photo: Photo) -> Float[np.ndarray, "height width 3"]:
    return cv2.cvtColor(photo.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def resized(mask: Mask, size: tuple[int, int]) -> Mask:
    return resize_ids(mask.view(np.uint8), size).view(bool)


def distance_to(mask: Mask) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def soften(mask: Mask, photo: Photo, radius: int) -> Matte:
    """The guided filter of He et al. (2010)."""
    guide, values = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32), mask.astype(np.float32)

    def mean(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values, (2 * radius + 1,) * 2)

    mean_guide, mean_value = mean(guide), mean(values)
    gain = (mean(guide * values) - mean_guide * mean_value) / (mean(guide * guide) - mean_guide**2 + 25)
    return (1.3 * (mean(gain) * guide + mean(mean_value - gain * mean_guide)) - 0.15).clip(0, 1)


def local_mean(values: np.ndarray, weight: np.ndarray, reach: float) -> np.ndarray:
    """The weighted mean about each pixel. Where nothing within `reach` has weight, it comes from farther away."""
    size, weight = size_of(weight), weight.astype(np.float32)
    coarse = [max(1, round(side * min(2 / reach, 1))) for side in size]
    weighted = np.atleast_3d(values) * weight[..., None]
    sums, total = (np.atleast_3d(cv2.resize(each, coarse, interpolation=cv2.INTER_AREA)) for each in (weighted, weight))
    sigma, mean = min(reach, 2), sums.sum((0, 1)) / (total.sum() + 1e-9)
    for spread in (9 * sigma, 3 * sigma, sigma):
        near_sums, near_total = (np.atleast_3d(cv2.GaussianBlur(each, (0, 0), spread)) for each in (sums, total))
        mean = (near_sums + 0.003 * mean) / (near_total + 0.003)
    return cv2.resize(mean.astype(np.float32), size).reshape(values.shape)
