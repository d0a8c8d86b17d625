"""Soft masks that follow a photo's own edges."""

import cv2
import numpy as np
from jaxtyping import Bool, Float

from roomnet_jax.io.photos import Photo, resize_ids, size_of

Mask = Bool[np.ndarray, "height width"]
Matte = Float[np.ndarray, "height width"]

_BAND = 0.016  # of the diagonal; how far a mask's edge may be from the true one
_LEAST_SPREAD = np.array([4, 1.5, 1.5], np.float32)  # in Lab
_REGION = 0.12  # of the diagonal; how far a vote carries
_NOISE = 0.5  # in Lab; a smaller change is no edge
_EDGE = 0.02  # of the diagonal; the distance that each unit of change above that is worth
_ALL = np.ones((1, 3))
_SMALLEST = 2e-4  # of the picture


def refine(mask: Mask, photo: Photo, spared: Mask, fitted: Mask) -> Mask:
    """Moves a mask's outline onto the photo's edges.

    First each region that no edge crosses goes with its majority, which mends blots. Then, near the outline, each pixel
    goes to the side whose nearby colours it shares, which finds thin things. `spared` pixels have a stronger
    vote. Near the outline of `fitted` ones, the mask is a straight line from the fit, which only a clear colour moves.
    """
    diagonal = float(np.hypot(*mask.shape))
    band, colours = max(_BAND * diagonal, 2), to_lab(photo)
    steps = _steps(colours, diagonal)
    vote = _spread(mask.astype(np.float32) - 0.5 - spared, steps, _REGION * diagonal)

    signed = np.clip(distance_to(vote <= 0) - distance_to(vote > 0), -2 * band, 2 * band) / np.float32(band)
    own, other = signed.clip(0, 1) ** 2, (-signed).clip(0, 0.5) ** 2
    odds = (_surprise(colours, other, band) - _surprise(colours, own, band)).clip(-5, 5)
    is_unclear = np.abs(cv2.GaussianBlur(odds, (0, 0), band / 4)) < 2.5
    chosen = _spread((odds + 4 * vote + 1.5 * signed + 2 * signed**3).clip(-4, 4), steps, band) > 0
    return _without_specks(np.where(fitted & is_unclear, mask, chosen), mask)


def to_lab(photo: Photo) -> Float[np.ndarray, "height width 3"]:
    return cv2.cvtColor(photo.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def resized(mask: Mask, size: tuple[int, int]) -> Mask:
    return resize_ids(mask.view(np.uint8), size).view(bool)


def distance_to(mask: Mask) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def _steps(colours: np.ndarray, diagonal: float) -> list[np.ndarray]:
    """How far each pixel is from the one above it, and from the one to its left, counting an edge as a long way."""
    smooth = cv2.GaussianBlur(colours, (0, 0), 0.8)
    changes = (
        cv2.transform(np.abs(np.diff(smooth, axis=axis, prepend=smooth.take([0], axis))), _ALL) for axis in (0, 1)
    )
    return [1 + _EDGE * diagonal * np.maximum(change - _NOISE, 0) for change in changes]


def _spread(values: np.ndarray, steps: list[np.ndarray], reach: float) -> np.ndarray:
    """A blur that stops at edges: the recursive filter of Gastal and Oliveira (2011)."""
    for sigma in (0.87 * reach, 0.43 * reach, 0.22 * reach):
        for step in (steps[0], steps[1].T):
            kept, values = np.exp(np.ascontiguousarray(step) * np.float32(-(2**0.5) / sigma)), values.copy()
            for row in range(1, len(values)):
                values[row] += kept[row] * (values[row - 1] - values[row])
            for row in range(len(values) - 2, -1, -1):
                values[row] += kept[row + 1] * (values[row + 1] - values[row])
            values = values.T
    return values


def soften(mask: Mask | Matte, photo: Photo, radius: int) -> Matte:
    """The guided filter of He et al. (2010). `mask` may be smaller than the photo."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    guide = cv2.resize(grey, size_of(mask), interpolation=cv2.INTER_AREA).astype(np.float32)
    values = mask.astype(np.float32)

    def mean(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values, (2 * radius + 1,) * 2)

    mean_guide, mean_value = mean(guide), mean(values)
    gain = (mean(guide * values) - mean_guide * mean_value) / (mean(guide * guide) - mean_guide**2 + 25)
    gain, offset = (cv2.resize(mean(each), size_of(photo)) for each in (gain, mean_value - gain * mean_guide))
    return (1.3 * (gain * grey + offset) - 0.15).clip(0, 1)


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


def _surprise(colours: np.ndarray, weight: np.ndarray, reach: float) -> np.ndarray:
    """The negative log likelihood of each colour among the weighted ones nearby, under a heavy-tailed law."""
    misses = np.square(colours - local_mean(colours, weight, reach))
    variance = local_mean(misses, weight, reach) + _LEAST_SPREAD**2
    return 4 * np.log1p(cv2.transform(misses / variance, _ALL) / 4) + cv2.transform(np.log(variance), _ALL) / 2


def _without_specks(chosen: Mask, mask: Mask) -> Mask:
    """Drops small islands, and fills the holes that the mask itself did not have."""
    for value in (True, False):
        count, labels, stats, _ = cv2.connectedComponentsWithStats((chosen == value).astype(np.uint8), connectivity=4)
        areas, shared = stats[:, cv2.CC_STAT_AREA], np.bincount(labels[mask == value], minlength=count)
        is_speck = (areas < _SMALLEST * chosen.size) | (shared < 0.05 * areas)
        is_speck[0] = False
        chosen = chosen ^ is_speck[labels]
    return chosen
