"""Enlarges coarse maps so that their edges follow a photo's."""

import cv2
import numpy as np
from jaxtyping import Float, UInt8

_COARSE = 320  # pixels along the photo's longer side, for the statistics
_REACH = 2.2  # the standard deviation of a neighbourhood, in those pixels
_NOISE = 7.0  # grey levels; a smaller difference is no edge
_GAIN = 1.5


class Upsampler:
    """Each pixel reads a map a little to one side: towards where its own colour lies in its neighbourhood.

    That shift is the guided filter (He et al. 2010) of the pixels' positions. Where a map is smooth it changes nothing,
    so the photo's texture stays out of the result. One shift serves every map, so all have their edges in one place.
    """

    def __init__(self, photo: UInt8[np.ndarray, "height width 3"]) -> None:
        height, width = photo.shape[:2]
        scale = _COARSE / max(height, width)
        coarse_size = max(2, round(width * scale)), max(2, round(height * scale))
        coarse = cv2.resize(photo, coarse_size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        colours = np.dstack([photo, np.ones((height, width), np.uint8)]).astype(np.float32)

        self._places = []
        for axis, model in enumerate(_linear_models(coarse.astype(np.float32))):
            terms = cv2.multiply(cv2.resize(model, (width, height), interpolation=cv2.INTER_LINEAR), colours)
            shift = cv2.transform(terms, np.full((1, 4), _GAIN)).clip(-1.5 * _REACH, 1.5 * _REACH)
            side = (width, height)[axis]
            own = (np.arange(side, dtype=np.float32) + 0.5) / side
            self._places.append(shift / coarse_size[axis] + (own[:, None] if axis else own))
        self._lookups: dict[tuple[int, ...], list[np.ndarray]] = {}

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """`values` cover the photo at any size, with up to four channels."""
        if (size := values.shape[1::-1]) not in self._lookups:
            self._lookups[size] = [places * side - 0.5 for places, side in zip(self._places, size, strict=True)]
        x, y = self._lookups[size]
        return cv2.remap(np.ascontiguousarray(values), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _linear_models(colours: Float[np.ndarray, "rows columns 3"]) -> list[Float[np.ndarray, "rows columns 4"]]:
    """About each pixel, the least-squares map from (red, green, blue, 1) to an offset: across, and then down."""

    def local_mean(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (0, 0), _REACH)

    planes = cv2.split(colours)
    means = [local_mean(plane) for plane in planes]
    pairs = {(i, j): local_mean(planes[i] * planes[j]) - means[i] * means[j] for i in range(3) for j in range(i, 3)}
    covariance = [[pairs[min(i, j), max(i, j)] + (i == j) * _NOISE**2 for j in range(3)] for i in range(3)]

    def cofactor(i: int, j: int) -> np.ndarray:
        (a, b), (c, d) = ([covariance[(i + m) % 3][(j + n) % 3] for n in (1, 2)] for m in (1, 2))
        return a * d - b * c

    cofactors = [[cofactor(i, j) for j in range(3)] for i in range(3)]
    determinant = sum(each * entry for each, entry in zip(cofactors[0], covariance[0], strict=True))
    models = []
    for across, down in ((1, 0), (0, 1)):
        # Under a Gaussian window, colour's covariance with position is σ² times the slope of its mean.
        slopes = [cv2.Sobel(mean, -1, across, down, ksize=1, scale=_REACH**2 / 2) for mean in means]
        gains = [sum(each * slope for each, slope in zip(row, slopes, strict=True)) / determinant for row in cofactors]
        offset = -sum(gain * mean for gain, mean in zip(gains, means, strict=True))
        models.append(local_mean(cv2.merge([*gains, offset])))  # type: ignore[list-item]
    return models
