"""Puts objects in the room. Only what is nearer hides them."""

from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

from roomnet_jax.editing import mattes, tiling
from roomnet_jax.editing.canvas import Canvas, check_width
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import rescaling
from roomnet_jax.geometry.classes import Class, is_any
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo, size_of
from roomnet_jax.measuring import pixels
from roomnet_jax.measuring.world import World

_NEAR_ENOUGH = 0.03  # of the depth; a surface that is nearer than an object by less only touches it


def place(world: World, onto: photos.Source | None, layer: photos.Source, depth: Any) -> Photo:
    world.check_metres()
    canvas = Canvas.of(world, onto)
    rgba, framing = photos.read(layer, keep_alpha=True).pixels, canvas.framing
    try:
        metres = np.broadcast_to(np.asarray(depth, np.float32), rgba.shape[:2])
    except (TypeError, ValueError):
        raise RoomNetError("The depth is one number of metres, or an array of them of the layer's size.") from None
    if size_of(rgba) != framing.size:
        raise RoomNetError(f"The layer must have the picture's size of {framing.size[0]}×{framing.size[1]}.")
    return _composited(canvas, framing.view(rgba), framing.view(metres) / np.float32(world.unit))


def stand(world: World, onto: photos.Source | None, cutout: photos.Source, pixel: npt.ArrayLike, width: float) -> Photo:
    world.check_metres()
    canvas, shell = Canvas.of(world, onto), world.shell
    foot = pixels.points(world.found, world.room, pixel, visible=False)
    check_width(width, "object")
    rgba = photos.read(cutout, keep_alpha=True).pixels
    if foot.shape != (3,) or not np.isclose(foot[1], -shell.planes[PlaneId.FLOOR, 3]):
        raise RoomNetError("An object stands on the floor, and that pixel is not on it.")
    left, top, columns, rows = cv2.boundingRect(np.ascontiguousarray(rgba[..., 3]))
    if not columns:
        raise RoomNetError("That picture is wholly transparent.")
    trimmed, size = rgba[top : top + rows, left : left + columns], size_of(canvas.view)
    to_rays = shell.camera.pixel_to_ray @ rescaling(size, shell.camera.size)
    return _composited(canvas, *tiling.upright(trimmed, foot, width / world.unit, to_rays, size))


def _composited(canvas: Canvas, rgba: np.ndarray, depth: np.ndarray) -> Photo:
    size = size_of(canvas.world.found.view)
    is_there = (rgba[..., 3] > 0) & np.isfinite(depth) & (depth > 0)
    own_depth = photos.resize_ids(np.where(is_there, depth, 0), size)
    # Beyond the object's outline its depth is that of its nearest part, so that the outline itself hides nothing.
    own_depth = np.where(own_depth > 0, own_depth, mattes.local_mean(own_depth, own_depth > 0, reach=4))
    is_nearer = photos.resize_ids(pixels.visible_depth(canvas.world.found), size) < own_depth * (1 - _NEAR_ENOUGH)
    is_underfoot = is_any(photos.resize_ids(canvas.classes, size), (Class.FLOOR, Class.RUG))
    unhidden = mattes.soften(~is_nearer | is_underfoot, canvas.view, radius=max(1, size[1] // 400))
    alpha = unhidden * rgba[..., 3] / 255 * is_there
    return canvas.with_view(cv2.blendLinear(np.ascontiguousarray(rgba[..., :3]), canvas.view, alpha, 1 - alpha))
