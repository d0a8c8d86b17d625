"""What a camera and an estate agent do to light: exposure, tone mapping, white balance, a watermark, and JPEG."""

import string

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo

Light = Float[np.ndarray, "side side 3"]

_GRID = 56


def develop(light: Light, size: tuple[int, int], dice: Dice) -> bytes:
    """A JPEG file of this (width, height)."""
    light = _evened(np.nan_to_num(light).clip(0), dice)
    light = _exposed(light, dice)
    toned = cv2.pow(light / (light + 1.05), dice.between(0.45, 0.72)) * np.float32(dice.between(1.05, 1.22))
    pixels = cv2.convertScaleAbs(_with_clarity(toned, dice).clip(0, 1), alpha=255)
    photo = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
    if dice.chance(0.2):
        photo = _watermarked(photo, dice)
    return photos.to_jpeg(photo, quality=int(dice.between(55, 96)))


def _evened(light: Light, dice: Dice) -> Light:
    """With its shadows lifted, as by merging exposures, and its corners darkened, as by a lens."""
    brightness = np.log(cv2.resize(light[..., 1], (_GRID, _GRID), interpolation=cv2.INTER_AREA) + 0.01)
    brightness = cv2.GaussianBlur(brightness, (0, 0), dice.between(2, 8))
    steps = np.linspace(-1, 1, _GRID, dtype=np.float32)
    vignette = dice.between(0, 0.2) * (steps**2 + steps[:, None] ** 2)
    gain = np.exp(-dice.between(0, 0.65) * (brightness - brightness.mean()) - vignette)
    return light * cv2.resize(gain, light.shape[:2])[..., None]


def _exposed(light: Light, dice: Dice) -> Light:
    metered = light[::7, ::7].reshape(-1, 3) + 1e-4
    green = metered[:, 1]
    balance = np.median(green[:, None] / metered, axis=0) ** dice.between(0, 0.6)
    level = max(np.percentile(green, 65), np.percentile(green, 92) / 2)
    return light * (balance * np.exp(dice.rng.normal(-0.12, 0.28)) / level).astype(np.float32)


def _with_clarity(image: Light, dice: Dice) -> Light:
    """With more local contrast."""
    amount = dice.between(0, 0.4)
    blurred = cv2.resize(cv2.resize(image, (40, 40), interpolation=cv2.INTER_AREA), image.shape[:2])
    return image + amount * (image - 0.9 * blurred - 0.09)


def _watermarked(photo: Photo, dice: Dice) -> Photo:
    text = "".join(dice.rng.choice(list(string.ascii_letters + " 0123."), dice.pick(*range(4, 14))))
    width, height = photos.size_of(photo)
    place = int(width * dice.pick(0.02, 0.4, 0.75)), int(height * dice.pick(0.07, 0.97, 0.97))
    font, scale, thickness = dice.pick(0, 1, 2, 3), dice.between(0.4, 1), dice.pick(1, 2)
    marked = cv2.putText(photo.copy(), text, place, font, scale, (255, 255, 255), thickness, cv2.LINE_AA)
    opacity = dice.between(0.4, 1)
    return cv2.addWeighted(photo, 1 - opacity, marked, opacity, 0)
