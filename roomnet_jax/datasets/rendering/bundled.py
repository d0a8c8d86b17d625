"""The room that `roomnet predict --example` uses."""

import dataclasses

import numpy as np

from roomnet_jax.datasets.example import FURNITURE, ROOM, Example
from roomnet_jax.datasets.rendering.ray_tracer import render
from roomnet_jax.datasets.rendering.scenes import furnish
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room
from roomnet_jax.io.photos import resize

_SEED = 8


def bundled_example(width: int = 640) -> Example:
    """It is in no split of the rendered set. It is traced at 1280×960, which smooths its edges at 640."""
    angles = np.radians([82, -9, -7, 0.5])
    room = Room(Camera.centred(width, width * 3 // 4, *angles), (1.5, 1.15, 1.7, 4.4, 2.3, 0.8))
    rng = np.random.default_rng(_SEED)
    picture = render(furnish(dataclasses.replace(room, camera=Camera.centred(1280, 960, *angles)), rng), rng)
    furniture = np.where(picture.is_furniture, FURNITURE, ROOM).astype(np.uint8)
    return Example.of_room(
        "example", resize(picture.image, room.camera.size), room, normals=picture.normals, furniture=furniture
    )
