"""A random view of a source. The host only chooses it, and the device cuts it, so that no loader is waited for."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from roomnet_jax.datasets.crops import Crop, random_crop
from roomnet_jax.geometry.camera import rescaling
from roomnet_jax.geometry.classes import Finish
from roomnet_jax.models.scene.shape import NOT_A_ROOM, ROOM_STRIDE, VISIBLE_STRIDE
from roomnet_jax.models.scene.training.sources import Picture, Source, Trust
from roomnet_jax.models.scene.training.targets import ANY_FURNITURE, ClassTargets, RoomTargets, SurfaceTargets

_TURNED, _DISTORTED = 0.02, 0.02  # of the views
_QUARTER_TURN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])


class Facts(NamedTuple):
    """Of a view as a whole. The first four are as in the network's inputs and `Outputs`."""

    aspect: Any
    camera: Any
    barrel: Any
    kind: Any
    trust: Trust
    is_sharp: Any


class Window(NamedTuple):
    """Where a view lies in its source. Coordinates run from -0.5 to 0.5 across each."""

    homography: Any
    rotation: Any
    log_zoom: Any
    barrel: Any
    """Added to the source's."""


class Sample(NamedTuple):
    picture: Picture
    window: Window
    facts: Facts


def choose(source: Source, rng: np.random.Generator, cropped: float) -> Sample:
    """`cropped` is the chance of a crop. Half of the views are mirrored, and a few are turned or distorted."""
    new = random_crop(source.camera, rng) if rng.random() < cropped else source.camera
    crop = Crop(source.camera, new, mirrored=rng.random() < 0.5)
    turns = int(rng.integers(1, 4)) if rng.random() < _TURNED else 0
    barrel = rng.uniform(0.05, 0.45) if rng.random() < _DISTORTED and not source.barrel else 0

    # In a picture of one pixel, the coordinates are those of a window.
    homography = rescaling(source.camera.size, (1, 1)) @ crop.homography @ rescaling((1, 1), new.size)
    homography = homography @ np.linalg.matrix_power(_QUARTER_TURN, turns)
    window = Window(homography, crop.rotation, new.log_focal - source.camera.log_focal, barrel)
    aspect = new.height / new.width if turns % 2 else new.width / new.height
    facts = Facts(aspect, crop.camera.numbers, source.barrel + barrel, 0, source.trust, source.is_sharp)
    window, facts = jax.tree.map(np.float32, (window, facts))
    return Sample(source.picture, window, facts._replace(kind=np.int32(turns if source.is_room else NOT_A_ROOM)))


def cut(sample: Sample, side: int) -> Picture:
    """At the network's own sizes. In place of ids, the classes and the finishes have each one's share of a cell."""
    source, window = sample.picture, sample.window
    pixels, _ = _places(sample, side)
    fine, fine_deeper = _places(sample, side // VISIBLE_STRIDE)
    coarse, coarse_deeper = _places(sample, side // ROOM_STRIDE)

    room = RoomTargets(*(_bilinear(each, coarse) for each in source.room))
    surfaces = SurfaceTargets(*(_bilinear(each, fine) for each in source.surfaces))
    return Picture(
        image=_bilinear(source.image, pixels),
        room=room._replace(normals=_turned(room.normals, window.rotation), depth=room.depth + coarse_deeper),
        surfaces=surfaces._replace(
            normals=_turned(surfaces.normals, window.rotation), depth=surfaces.depth + fine_deeper
        ),
        classes=ClassTargets(
            classes=_shares(_nearest(source.classes.classes, pixels), ANY_FURNITURE),
            finishes=_shares(_nearest(source.classes.finishes, pixels), len(Finish)),
            weight=_bilinear(source.classes.weight, fine),
        ),
    )


def _places(sample: Sample, cells: int) -> tuple[Float[Array, "2 cells cells"], Float[Array, "cells cells"]]:
    """Where each cell of the view is in the source, and what the view adds to a log depth there."""
    window, aspect = sample.window, sample.facts.aspect
    steps = (jnp.arange(cells) + 0.5) / cells - 0.5
    x, y = jnp.meshgrid(steps, steps)
    radius_squared = 4 * ((aspect * x) ** 2 + y**2) / (1 + aspect**2)
    undistort = (1 - window.barrel) / (1 - window.barrel * radius_squared)
    x, y, depth_ratio = (row[0] * x * undistort + row[1] * y * undistort + row[2] for row in window.homography)
    return jnp.stack([x, y]) / depth_ratio, -jnp.log(depth_ratio) - window.log_zoom


def _bilinear(values: Array, places: Array) -> Array:
    side = len(values)
    at = ((places + 0.5) * side - 0.5).clip(0, side - 1)
    left, top = corner = at.astype(int).clip(0, side - 2)
    across, down = (at - corner)[..., None]
    flat = values.reshape(side * side, -1)

    def along_row(row: Array) -> Array:
        first, second = (flat[row * side + column].astype(jnp.float32) for column in (left, left + 1))
        return first + across * (second - first)

    blended = (1 - down) * along_row(top) + down * along_row(top + 1)
    return blended.reshape(*left.shape, *values.shape[2:])


def _nearest(values: Array, places: Array) -> Array:
    column, row = ((places + 0.5) * len(values)).astype(int).clip(0, len(values) - 1)
    return values[row, column]


def _turned(normals: Array, rotation: Array) -> Array:
    """Written out, since an accelerator would round a matrix product."""
    return (normals[..., None] * rotation).sum(-2)


def _shares(ids: Array, count: int) -> Float[Array, "cells cells count"]:
    corners = [ids[down::2, right::2] for down in (0, 1) for right in (0, 1)]
    return sum(jax.nn.one_hot(each.astype(int) - 1, count) for each in corners) / 4  # type: ignore[return-value]
