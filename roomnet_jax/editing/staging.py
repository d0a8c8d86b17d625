"""Puts objects in the room. Only what is nearer hides them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import numpy.typing as npt
from jaxtyping import Float

from roomnet_jax.editing import cutouts, mattes, tiling
from roomnet_jax.editing.canvas import Canvas, check_width
from roomnet_jax.editing.light import GAMMA, luminance
from roomnet_jax.editing.masks import Masks
from roomnet_jax.editing.tiling import Window
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import ids_at, rescale, rescaling
from roomnet_jax.geometry.classes import Class, is_any
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo, size_of
from roomnet_jax.measuring import pixels

_NEAR_ENOUGH = 0.03  # of the depth; a surface that is nearer than an object by less only touches it
_UNDERFOOT = (Class.FLOOR, Class.RUG)
_LIT_WHITE = 0.7
"""The light of the palest things in a well-exposed photo of a room."""


class Piece(NamedTuple):
    """A picture of something that is `width` metres wide, to stand on the floor at a pixel."""

    cutout: photos.Source
    pixel: npt.ArrayLike | None
    """None for the middle of the widest bare floor."""
    width: float


def place(masks: Masks, onto: photos.Source | None, layer: photos.Source, depth: Any) -> Photo:
    world = masks.world
    world.check_metres()
    canvas = Canvas.of(world.found, onto)
    rgba, framing = photos.read(layer, keep_alpha=True).pixels, canvas.framing
    try:
        metres = np.broadcast_to(np.asarray(depth, np.float32), rgba.shape[:2])
    except TypeError, ValueError:
        raise RoomNetError("The depth is one number of metres, or an array of them of the layer's size.") from None
    if size_of(rgba) != framing.size:
        raise RoomNetError(f"The layer must have the picture's size of {framing.size[0]}×{framing.size[1]}.")
    if not ((rgba[..., 3] > 0) & np.isfinite(metres) & (metres > 0)).any():
        raise RoomNetError("Nothing would show: the layer needs opaque pixels, with a depth above 0 metres.")
    view = canvas.view.copy()
    _composite(masks, view, np.s_[:, :], framing.view(rgba), framing.view(metres) / np.float32(world.unit))
    return canvas.with_view(view)


def furnish(masks: Masks, onto: photos.Source | None, pieces: Sequence[Piece]) -> Photo:
    """The farthest is drawn first."""
    masks.world.check_metres()
    canvas = Canvas.of(masks.world.found, onto)
    feet, view = [_foot(masks, piece) for piece in pieces], canvas.view.copy()
    ahead = -masks.world.shell.camera.rotation[:, 2]
    for piece, foot in sorted(zip(pieces, feet, strict=True), key=lambda each: -each[1] @ ahead):
        _stand(masks, view, cutouts.read(piece.cutout), foot, piece.width / masks.world.unit)
    return canvas.with_view(view)


def _foot(masks: Masks, piece: Piece) -> Float[np.ndarray, "3"]:
    world = masks.world
    pixel = _middle_of_floor(masks) if piece.pixel is None else piece.pixel
    foot = pixels.points(world.found, world.room, pixel, visible=False)
    check_width(piece.width, "object")
    if foot.shape != (3,) or not np.isclose(foot[1], -world.shell.planes[PlaneId.FLOOR, 3]):
        raise RoomNetError("An object stands on the floor, and that pixel is not on it.")
    return foot


def _middle_of_floor(masks: Masks) -> Float[np.ndarray, "2"]:
    shell = masks.world.shell
    is_free = is_any(masks.classes, _UNDERFOOT) & (shell.plane_ids(masks.size) == PlaneId.FLOOR)
    if not is_free.any():
        raise RoomNetError("The photo shows no floor to stand an object on.")
    room_to_spare = mattes.distance_to(np.pad(~is_free, 1, constant_values=True))[1:-1, 1:-1]
    row, column = np.unravel_index(room_to_spare.argmax(), is_free.shape)
    return masks.world.found.framing.points(rescale(np.array([column, row]), masks.size, shell.camera.size))


def _stand(masks: Masks, view: Photo, rgba: np.ndarray, foot: Float[np.ndarray, "3"], width: float) -> None:
    camera = masks.world.shell.camera
    to_rays = camera.pixel_to_ray @ rescaling(size_of(view), camera.size)
    card = tiling.Card.facing(camera, foot, width, rgba.shape[0] / rgba.shape[1])
    _darken_floor(masks, view, card.base(rgba), to_rays)
    window, layer, depth = card.draw(rgba, to_rays, size_of(view))
    if layer.size:
        layer = cv2.transform(layer, np.diag([*_room_light(masks, foot) ** (1 / GAMMA), 1.0]))
    if not layer.size or _composite(masks, view, window, layer, depth) < 0.02:
        raise RoomNetError("The object would be hidden behind what is there already. Stand it on bare floor.")


def _room_light(masks: Masks, foot: Float[np.ndarray, "3"]) -> Float[np.ndarray, "3"]:
    """A product is photographed in white light. Here it takes the room's exposure and cast, and the floor's shade."""
    light, classes = masks.light[::4, ::4], masks.classes[::4, ::4]
    brightness = luminance(light)
    is_lit = (classes != Class.WINDOW) & (light.max(-1) < 0.98)
    if not is_lit.any():
        return np.ones(3)
    palest = light[is_lit & (brightness >= np.percentile(brightness[is_lit], 85))].mean(0) + 0.01
    # The palest things have colours of their own, so only half of their tint is taken for the light's.
    cast = (palest / palest.max()).clip(0.4, 1) ** 0.5
    exposure = np.clip(palest.max() / _LIT_WHITE, 0.15, 1) ** 0.8

    camera, is_floor = masks.world.shell.camera, classes == Class.FLOOR
    if not is_floor.any():
        return cast * exposure
    here = ids_at(
        mattes.local_mean(brightness, is_floor, len(classes) / 12), camera.project(foot[None])[0], camera.size
    )
    return cast * exposure * np.clip(here / (np.median(brightness[is_floor]) + 1e-3), 0.5, 1.15) ** 0.4


def _darken_floor(masks: Masks, view: Photo, card: tiling.Card, to_rays: np.ndarray) -> None:
    window, shadow = card.shadow(to_rays, size_of(view))
    if shadow.size:
        shadow *= _at(is_any(masks.classes, _UNDERFOOT).astype(np.float32), size_of(view), window)
        view[window] = cv2.multiply(view[window], cv2.merge([1 - shadow] * 3), dtype=cv2.CV_8U)


def _composite(masks: Masks, view: Photo, window: Window, rgba: np.ndarray, depth: np.ndarray) -> float:
    """Draws into a window of the view. Returns the share of the layer that shows."""
    is_there = (rgba[..., 3] > 0) & np.isfinite(depth) & (depth > 0)
    # Beyond the object's outline its depth is that of its nearest part, so that the outline itself hides nothing.
    own_depth = np.where(is_there, depth, mattes.local_mean(np.where(is_there, depth, 0), is_there, reach=8))
    room_depth = photos.resize_ids(pixels.visible_depth(masks.world.found), masks.size)
    room_depth = np.where(is_any(masks.classes, _UNDERFOOT), np.float32(1e6), room_depth)
    is_clear = _at(1 / np.maximum(room_depth, 1e-6), size_of(view), window) * own_depth * (1 - _NEAR_ENOUGH) < 1
    opacity = rgba[..., 3] / np.float32(255) * is_there
    alpha = opacity * mattes.soften(is_clear, view[window], radius=max(1, len(view) // 400))
    view[window] = cv2.blendLinear(np.ascontiguousarray(rgba[..., :3]), view[window], alpha, 1 - alpha)
    return float(alpha.sum() / (opacity.sum() + 1e-6))


def _at(values: np.ndarray, size: tuple[int, int], window: Window) -> np.ndarray:
    """A window of the map, as if all of it had been resized."""
    (top, bottom, _), (left, right, _) = window[0].indices(size[1]), window[1].indices(size[0])
    to_map = rescaling(size, size_of(values)) @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        values, to_map[:2], (right - left, bottom - top), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
