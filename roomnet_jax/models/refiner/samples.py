"""The refiner's training samples: crops of labelled photos, each with a first guess that is worse than usual."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry import materials
from roomnet_jax.geometry.camera import rescaling
from roomnet_jax.geometry.classes import Class, is_any
from roomnet_jax.geometry.materials import Chances, Material
from roomnet_jax.io.photos import size_of

_SIDES = 384, 640
"""A crop is cut from the photo, squashed to a square whose side lies between these."""
_ROUGH = 5  # pixels; how far the outline of a label without finishes may be from the true one
_WALLS = (Material.PAINT, Material.TRIM, Material.CLADDING)


class Sample(NamedTuple):
    photo: Any
    chances: Any
    allowed: Any
    """Whether each material may be the true one. In a whole photo's sample, they are packed into the bits of a byte."""


def whole(example: Example, chances: Chances) -> Sample:
    is_exact = example.finishes.shape == example.classes.shape
    allowed = np.eye(len(Material), dtype=bool)[
        materials.of_ids(example.classes, example.finishes if is_exact else None)
    ]
    if not is_exact:
        allowed[..., _WALLS] |= (example.classes == Class.WALL)[..., None]
        allowed[..., Material.TRIM] |= is_any(example.classes, (Class.DOOR, Class.WINDOW))
        allowed[example.classes == 0] = True
        allowed = cv2.dilate(allowed.astype(np.uint8), np.ones((2 * _ROUGH + 1,) * 2, np.uint8)) > 0
    return Sample(example.image, chances, np.packbits(allowed, axis=-1)[..., 0])


def crop(sample: Sample, side: int, rng: np.random.Generator) -> Sample:
    """It is centred near an outline."""
    labels = sample.allowed[::4, ::4]
    rows, columns = np.nonzero(np.diff(labels, axis=0, append=255) | np.diff(labels, axis=1, append=255))
    chosen, square = rng.integers(len(rows)), int(rng.integers(*_SIDES))
    middle = np.array([columns[chosen], rows[chosen]]) / size_of(labels) * square + rng.uniform(-0.4, 0.4, 2) * side
    left, top = (middle - side / 2).clip(0, square - side)
    to_square = np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
    if rng.random() < 0.5:
        to_square = to_square @ [[-1, 0, side - 1], [0, 1, 0], [0, 0, 1]]

    def cut(values: np.ndarray) -> np.ndarray:
        to_values, flags = (
            rescaling((square, square), size_of(values)) @ to_square,
            cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        return cv2.warpAffine(values, to_values[:2], (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    shares = cv2.GaussianBlur(cut(255 * np.unpackbits(sample.allowed[..., None], axis=-1)), (3, 3), 0)
    allowed, chances = shares == shares.max(-1, keepdims=True), cut(sample.chances) / np.float32(255)
    if rng.random() < 0.5:
        chances += rng.uniform(0.5, 1) * (_smudged((chances + 0.01) * allowed, rng) - chances)
    return Sample(_recoloured(cut(sample.photo), rng), _spoilt(chances, rng), allowed)


def _smudged(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A guess that is wrong only about outlines, which are the part that can be learnt."""
    cells = rng.integers(3, 12)
    shifts = cv2.resize(rng.normal(0, rng.uniform(1, 6), (cells, cells, 2)), size_of(truth))
    y, x = (np.indices(truth.shape[:2]) + np.moveaxis(shifts, -1, 0)).astype(np.float32)
    moved = cv2.remap(truth / truth.sum(-1, keepdims=True), x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(moved, (0, 0), rng.uniform(2, 6))


def _spoilt(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The scene network has learnt from these photos, and errs more on others."""
    if rng.random() < 0.15:
        chances = cv2.GaussianBlur(chances, (0, 0), rng.uniform(1, 6))
    cells = rng.integers(3, 10)
    noise = rng.normal(0, rng.uniform(0, 1.3), (cells, cells, len(Material))).astype(np.float32)
    odds = (chances + 0.003) * np.exp(cv2.resize(noise, size_of(chances)))
    if rng.random() < 0.15:  # Only the likeliest material, as in an edit.
        odds = np.eye(len(Material), dtype=np.float32)[odds.argmax(-1)]
    return odds / odds.sum(-1, keepdims=True)


def _recoloured(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Listings are often sharpened, with their shadows lifted."""
    light = photo / np.float32(255)
    light += rng.uniform(-0.4, 1) * (light - cv2.GaussianBlur(light, (0, 0), rng.uniform(0.8, 4)))
    light = light.clip(0, 1) ** rng.uniform(0.6, 1.4) * np.exp(rng.normal(0, 0.08, 3) + rng.normal(-0.1, 0.12))
    return np.round(255 * light.clip(0, 1)).astype(np.uint8)
