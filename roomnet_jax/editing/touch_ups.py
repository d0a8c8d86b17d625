"""A user's changes to what an edit covers: masks, and strokes of a brush that stops at the photo's edges."""

import dataclasses
import numbers
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np

from roomnet_jax.editing import mattes
from roomnet_jax.editing.mattes import Mask
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo, size_of

MOST_POINTS = 2000
_USUAL_RADIUS = 0.025  # of the diagonal
_CORE = 0.25  # of the radius; the part of the brush that is always taken, and whose colours the rest must share
_SLIVERS = {False: 0.016, True: 0.006}
"""Of the longer side, by whether the stroke adds. A sliver that is not covered may be a stem or a leg."""
_LEAST_SPREAD = np.array([1.5, 0.8, 0.8], np.float32)  # in Lab


@dataclasses.dataclass(frozen=True, eq=False)
class TouchUp:
    where: Any
    """A stroke as a list of pixels (x, y). Or a mask in the photo's shape: booleans, or a file that is white there."""
    radius: float | None = None
    """Of a stroke's brush, in pixels. By default it is a fortieth of the photo's diagonal."""


class Add(TouchUp):
    """Covers more."""


class Remove(TouchUp):
    """Covers less."""


class Patch(NamedTuple):
    """A touch-up in the upright view at the working size, and in a form that can be a cache's key."""

    is_added: bool
    points: tuple[tuple[float, float], ...] = ()
    radius: float = 0
    mask: bytes = b""

    def pixels(self, photo: Photo, covered: Mask) -> Mask:
        """A brush stops just short of an edge, so a stroke also takes the slivers that it would leave there."""
        if self.mask:
            return np.frombuffer(self.mask, bool).reshape(photo.shape[:2])
        brushed = _brushed(photo, np.array(self.points), self.radius)
        side = 2 * round(_SLIVERS[self.is_added] * max(photo.shape) / 2) + 1
        left = (covered != self.is_added) & ~brushed
        is_broad = cv2.morphologyEx(left.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8)) > 0
        return brushed | (left & ~is_broad & (mattes.distance_to(brushed) <= side))


def patches(touch_ups: Iterable[TouchUp], framing: Framing, size: tuple[int, int]) -> tuple[Patch, ...]:
    if not isinstance(touch_ups, list | tuple) or not all(isinstance(each, Add | Remove) for each in touch_ups):
        raise RoomNetError("touch_ups is a list of roomnet_jax.Add and roomnet_jax.Remove.")
    return tuple(_patch(each, framing, size) for each in touch_ups)


def _patch(touch_up: TouchUp, framing: Framing, size: tuple[int, int]) -> Patch:
    where, is_added = touch_up.where, isinstance(touch_up, Add)
    if isinstance(where, str | os.PathLike):
        where = photos.read(where).pixels.min(-1) > 127
    if isinstance(where, np.ndarray) and where.dtype == bool and where.ndim == 2:
        in_view = framing.for_copy(size_of(where)).view(where.astype(np.uint8))
        return Patch(is_added, mask=photos.resize_ids(in_view, size).tobytes())

    radius = _USUAL_RADIUS * np.hypot(*framing.view_size) if touch_up.radius is None else touch_up.radius
    if not (isinstance(radius, numbers.Real) and 0 < float(radius) <= max(framing.size)):
        raise RoomNetError(f"A brush's radius is a number of pixels, up to the photo's size, not {radius!r}.")
    points = rescale(framing.to_view(_checked_stroke(where, framing)), framing.view_size, size)
    return Patch(is_added, tuple(map(tuple, points.tolist())), float(radius) * size[0] / framing.view_size[0])


def _checked_stroke(where: Any, framing: Framing) -> np.ndarray:
    try:
        points = np.array(where, float, ndmin=2)
    except TypeError, ValueError:
        points = np.zeros(0)
    if points.shape[1:] != (2,) or not 0 < len(points) <= MOST_POINTS:
        raise RoomNetError(f"A stroke is a list of up to {MOST_POINTS} pixels (x, y), and a mask an array of booleans.")
    if not ((points >= -1) & (points <= framing.size)).all():
        raise RoomNetError(f"The stroke goes outside the {framing.size[0]}×{framing.size[1]} photo.")
    return points


def _brushed(photo: Photo, points: np.ndarray, radius: float) -> Mask:
    """What lies under the brush, looks like its middle, and is joined to it."""
    line = np.zeros(photo.shape[:2], np.uint8)
    on_photo = points.round().clip(0, np.subtract(size_of(photo), 1)).astype(np.int32)
    cv2.polylines(line, [np.r_[on_photo[:1], on_photo]], False, 1)
    away = mattes.distance_to(line > 0)
    left, top, width, height = cv2.boundingRect((away <= radius).astype(np.uint8))
    near = np.s_[top : top + height, left : left + width]

    colours, core = mattes.to_lab(photo[near]), away[near] <= _CORE * radius
    misses = np.square(colours - mattes.local_mean(colours, core, max(radius / 2, 1)))
    variance = mattes.local_mean(misses, core, max(radius / 2, 1)) + _LEAST_SPREAD**2
    is_alike = core | (((misses / variance).sum(-1) < 16) & (away[near] <= radius))
    _, parts = cv2.connectedComponents(is_alike.astype(np.uint8), connectivity=4)
    brushed = np.zeros(line.shape, bool)
    brushed[near] = np.isin(parts, parts[core])
    return brushed
