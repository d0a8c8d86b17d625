"""How a surface is lit, so that a new one can be lit alike."""

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.editing.mattes import Mask

Light = Float[np.ndarray, "height width 3"]
"""Linear, with white at 1."""

_LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]], np.float32)


def luminance(light: Light) -> Float[np.ndarray, "height width"]:
    return cv2.transform(light, _LUMINANCE)


def lit_level(light: Light, mask: Mask) -> float:
    """The luminance of a surface where it is well lit. That is where it shows its own colour."""
    return max(float(np.percentile(luminance(light)[mask], 70)), 1e-3) if mask.any() else 1


def lit(colour: np.ndarray, shading: np.ndarray) -> Light:
    """Highlights are eased, so that a dark wall's bright patch does not burn out a light colour."""
    eased = np.minimum(shading, 1 + 0.6 * np.log(np.maximum(shading, 1)))
    return colour * eased[..., None]
