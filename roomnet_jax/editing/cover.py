"""Lays a new surface over an old one, at the picture's own size, with no rim of the old colour.

A pixel on the outline is a blend of the surface and of what lies beside it. Its colour tells in what shares, and only
the surface's share is replaced.
"""

import dataclasses

import cv2
import numpy as np
from jaxtyping import Float, Int, UInt8

from roomnet_jax.editing.mattes import Mask, Matte, resized
from roomnet_jax.io import colours
from roomnet_jax.io.photos import Photo, size_of

_BAND = 1 / 450  # of the longer side; how far the mask's outline may be from the true one
_NOISE = 0.012  # in light; two colours that differ by less cannot be told apart

Indices = Int[np.ndarray, " edge"]
"""Into the picture's pixels, in reading order."""


@dataclasses.dataclass(frozen=True, eq=False)
class Cover:
    solid: UInt8[np.ndarray, "height width"]
    edge: Indices
    alpha: Float[np.ndarray, "edge 1"]
    nearest_solid: Indices

    @classmethod
    def of(cls, matte: Matte, small: Photo, photo: Photo, share: UInt8[np.ndarray, "height width"]) -> Cover:
        """`matte` is for `small`. `share` is for `photo`, and says how much of it to take, from 0 to 255."""
        mask = matte > 0.5
        size, reach = size_of(photo), max(1, round(_BAND * max(mask.shape)))
        inside, outside = _sure(mask, reach), _sure(~mask, reach)
        is_inside, is_outside = resized(inside, size), resized(outside, size)
        solid = is_inside & (share == 255)
        edge = np.flatnonzero(~is_outside & ~solid & (share > 0))
        cells = _moved(edge, size, size_of(small))

        own, other = _nearest(inside)[cells], _nearest(outside)[cells]
        guess = cv2.resize(matte, size).ravel()[edge]
        alpha = _unmixed(_light(photo, edge), _light(small, own), _light(small, other), guess)
        alpha = np.where(is_inside.ravel()[edge], 1, alpha) * share.ravel()[edge] / np.float32(255)
        return cls(solid.view(np.uint8), edge, alpha[:, None], _moved(own, size_of(small), size))

    def reach(self) -> Mask:
        """Every pixel that may change."""
        reached = self.solid.astype(bool)
        reached.ravel()[self.edge] = True
        return reached

    def lay(self, new: Photo, picture: Photo) -> Photo:
        covered = cv2.copyTo(new, self.solid, picture.copy())
        light, beside = _light(picture, self.edge), _light(picture, self.nearest_solid)
        old = beside + (light - beside) * self.alpha**4
        covered.reshape(-1, 3)[self.edge] = colours.from_linear(light + self.alpha * (_light(new, self.edge) - old))
        return covered


def _sure(mask: Mask, reach: int) -> Mask:
    """The mask less its rim. A thing too thin to have an inside keeps all of its pixels."""
    kernel = np.ones((2 * reach + 1,) * 2, np.uint8)
    inner = cv2.erode(mask.view(np.uint8), kernel)
    return mask & ((inner > 0) | (cv2.dilate(inner, kernel, iterations=2) == 0))


def _nearest(mask: Mask) -> Int[np.ndarray, " pixels"]:
    """For each pixel, the index of the nearest one in the mask."""
    if not mask.any():
        return np.arange(mask.size)
    _, labels = cv2.distanceTransformWithLabels((~mask).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return np.flatnonzero(mask)[labels.ravel().astype(int) - 1]


def _unmixed(light: np.ndarray, own: np.ndarray, other: np.ndarray, guess: np.ndarray) -> Float[np.ndarray, " edge"]:
    """How far each colour lies from `other` towards `own`. Where it is no blend of the two, the guess holds."""
    span = own - other
    contrast = np.square(span).sum(1) + 1e-9
    along = (((light - other) * span).sum(1) / contrast).clip(0, 1)
    miss = np.square(light - other - along[:, None] * span).sum(1)
    trust = contrast / (contrast + 10 * miss + (_NOISE + 0.12 * own.mean(1)) ** 2)
    return (1.1 * (guess + trust * (along - guess)) - 0.04).clip(0, 1)


def _moved(indices: Indices, size: tuple[int, int], new_size: tuple[int, int]) -> Indices:
    rows, columns = np.divmod(indices, size[0])
    return (2 * rows + 1) * new_size[1] // (2 * size[1]) * new_size[0] + (2 * columns + 1) * new_size[0] // (
        2 * size[0]
    )


def _light(picture: Photo, indices: Indices) -> Float[np.ndarray, "edge 3"]:
    pixels = picture.reshape(-1, 3).take(indices, axis=0)
    return colours.to_linear(pixels) if len(pixels) else pixels.astype(np.float32)
