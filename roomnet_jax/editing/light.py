"""How a surface is lit, apart from its own colours, so that a new one can be lit alike.

Shading is 1 where the surface is well lit. That is where a new surface shows its own colour.
"""

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.editing import mattes
from roomnet_jax.editing.mattes import Mask
from roomnet_jax.io.photos import size_of

Light = Float[np.ndarray, "height width 3"]
"""Linear, with white at 1."""
Shading = Float[np.ndarray, "height width"]

GAMMA = 2.2
"""Scaling light by a factor scales its sRGB value by about this root of it."""
_LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]], np.float32)
_BLACK = np.float32(0.006)  # Darker light is mostly noise.
_NOISY = 0.08  # A darker wall's fine detail is not kept in full.
_GRID = 160
_HUE_STEP, _BRIGHTNESS_STEP = 0.22, 0.8
"""In logarithms, across five cells. A larger step is another paint, and a smaller one a corner or a shadow."""
_PATTERN = 0.05
"""A wall whose fine detail is larger, as a logarithm, is papered."""


def luminance(light: Light) -> Shading:
    return cv2.transform(light, _LUMINANCE)


def of_paint(light: Light, mask: Mask) -> Shading:
    """By Retinex: slow changes are light, and sharp ones the old paint or paper."""
    size, reach = size_of(mask), max(mask.shape) / _GRID
    grid = [max(2, round(side / max(reach, 1))) for side in size]
    inner = _without_rim(mask)
    filled = np.where(inner[..., None], light, mattes.local_mean(light, inner, reach))
    coarse = cv2.resize(filled, grid, interpolation=cv2.INTER_AREA) + _BLACK
    brightness = np.log(luminance(coarse))
    is_known = cv2.resize(inner.astype(np.float32), grid, interpolation=cv2.INTER_AREA) > 0.3

    hue, step = np.log(coarse) - brightness[..., None], _span(brightness)
    one_paint = _below(_span(hue).max(-1), _HUE_STEP) * _below(step, _BRIGHTNESS_STEP)
    detail = np.log(luminance(filled) + _BLACK) - cv2.resize(brightness, size)
    # The least detail nearby is the wall's own, and not that of a corner or a socket.
    pattern = cv2.erode(cv2.resize(np.abs(detail), grid, interpolation=cv2.INTER_AREA), np.ones((3, 3), np.uint8))
    is_plain = _below(cv2.blur(pattern, (5, 5)), _PATTERN)
    slow = _integrated(brightness, one_paint * is_plain * is_known, is_known)

    # What is left should be the paints. Where it is close to the commonest one, the difference is light after all.
    paints = np.dstack([brightness - slow, hue])
    paints -= np.median(paints[is_known], 0) if is_known.any() else 0
    is_commonest = _below(paints[..., 0], _BRIGHTNESS_STEP) * _below(np.abs(paints[..., 1:]).max(-1), 1.5 * _HUE_STEP)
    slow += paints[..., 0] * is_commonest * is_plain * _below(step, 1.5 * _BRIGHTNESS_STEP)

    is_clear = one_paint * is_plain * (luminance(coarse) / _NOISY).clip(0, 1)
    return _levelled(np.exp(cv2.resize(slow, size) + cv2.resize(is_clear, size) * detail.clip(-0.5, 0.3)), inner)


def of_floor(light: Light, mask: Mask, things: Mask) -> Shading:
    """Shadows and pools of light, without the old pattern. Beside `things`, small shadows are kept too."""
    inner, reach = _without_rim(mask), 0.012 * np.hypot(*mask.shape)
    brightness = _levelled(luminance(light) + _BLACK, inner)
    filled = np.where(inner, brightness, mattes.local_mean(brightness, inner, reach))
    levels = (120 * np.sqrt(filled.clip(0, 4))).astype(np.uint8)  # A wide median needs 8 bits.
    without_joints = cv2.medianBlur(levels, 2 * round(reach / 2) + 3)
    broad = mattes.local_mean(np.square(without_joints / np.float32(120)), inner, reach / 2)
    darker = np.minimum(mattes.local_mean(brightness, mask, reach / 6) - broad, 0)
    nearness = np.exp(-np.square(mattes.distance_to(things).clip(0, 10 * reach) / np.float32(2 * reach)))
    return (broad + nearness * darker) ** 0.8


def eased(shading: Shading) -> Shading:
    """A dark surface's bright patch would otherwise burn out a light colour."""
    return np.minimum(shading, 1 + 0.6 * np.log(np.maximum(shading, 1)))


def _without_rim(mask: Mask) -> Mask:
    """The rim's pixels are partly of something else."""
    inner = cv2.erode(mask.view(np.uint8), np.ones((2 * max(1, max(mask.shape) // 350) + 1,) * 2, np.uint8)) > 0
    return inner if inner.any() else mask


def _levelled(shading: Shading, mask: Mask) -> Shading:
    return shading / np.float32(np.percentile(shading[mask], 70)) if mask.any() else np.ones_like(shading)


def _below(values: np.ndarray, limit: float) -> np.ndarray:
    """1 where the values are well inside the limit, falling smoothly to 0 beyond it."""
    return np.exp(-np.square(np.square(values / limit)).clip(max=50))


def _span(values: np.ndarray) -> np.ndarray:
    """The greatest less the least, within two cells."""
    return cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))


def _integrated(values: Shading, kept: Shading, is_known: Mask) -> Shading:
    """The field whose steps are those of `values` times `kept`. Where nothing is known, it is only weakly smooth."""
    import scipy.sparse.linalg  # Here, since it is slow to import and predicting does not need it.

    cells = np.arange(values.size).reshape(values.shape)
    first = np.r_[cells[:, :-1].ravel(), cells[:-1].ravel()]
    second = np.r_[cells[:, 1:].ravel(), cells[1:].ravel()]
    identity = scipy.sparse.eye_array(values.size, format="csr")
    step = identity[second] - identity[first]
    wanted = step @ values.ravel() * np.minimum(kept.ravel()[first], kept.ravel()[second])
    weight = np.where(is_known.ravel()[first] & is_known.ravel()[second], 1, 0.01)
    weighted = step.T @ scipy.sparse.diags_array(weight)
    system = (weighted @ step + 1e-6 * identity).tocsc()
    field = scipy.sparse.linalg.spsolve(system, weighted @ wanted, permc_spec="MMD_AT_PLUS_A")
    return field.reshape(values.shape).astype(np.float32)
