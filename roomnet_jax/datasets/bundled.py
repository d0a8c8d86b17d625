"""The bundled example and the README's picture: python -m roomnet_jax.datasets.bundled, in a checkout."""

import dataclasses
from pathlib import Path

import numpy as np
from PIL import Image

from roomnet_jax.datasets.example import FURNITURE, ROOM, Example
from roomnet_jax.datasets.ray_tracer import render
from roomnet_jax.datasets.scenes import furnish
from roomnet_jax.formats.photos import resize
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room
from roomnet_jax.inference.predictor import Predictor

_SEED = 8


def bundled_example() -> Example:
    """It is in no split of the rendered set. It is traced at twice its size, to smooth its edges."""
    angles = np.radians([82, -9, -7, 0.5])
    room = Room(Camera.centred(640, 480, *angles), (1.5, 1.15, 1.7, 4.4, 2.3, 0.8))
    rng = np.random.default_rng(_SEED)
    picture = render(furnish(dataclasses.replace(room, camera=Camera.centred(1280, 960, *angles)), rng), rng)
    furniture = np.where(picture.is_furniture, FURNITURE, ROOM).astype(np.uint8)
    return Example.of_room(
        "example", resize(picture.image, room.camera.size), room, normals=picture.normals, furniture=furniture
    )


if __name__ == "__main__":
    path = Path("roomnet_jax/example.jpg")
    Image.fromarray(bundled_example().image).save(path, quality=92)
    result = Predictor.load()(path)
    Image.fromarray(np.hstack([result.photo, result.overlay()])).save("docs/example.jpg", quality=88)
