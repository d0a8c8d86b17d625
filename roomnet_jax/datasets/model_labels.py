"""The store of model-labelled photos. Each is one file, which holds the photo and a teacher's maps of it."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from PIL import Image

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room
from roomnet_jax.io import files, photos
from roomnet_jax.io.photos import Photo

SUFFIX = ".safetensors"
KEPT_SIZE = 448
"""The longer side of a stored photo."""


class ModelLabelled(NamedTuple):
    photo: Photo
    maps: dict[str, np.ndarray]
    """Some of the scene network's outputs, by their names."""


def find(folder: Path, fewest: int = 1) -> list[Path]:
    """Their names are digests, so any part is a random sample."""
    paths = sorted(folder.glob(f"[!.]*{SUFFIX}"))
    if len(paths) < fewest:
        advice = f"Write them with: python -m roomnet_jax.label_normals PHOTOS --out {folder}"
        raise RoomNetError(f"{folder} holds {len(paths)} model-labelled photos, and needs at least {fewest}. {advice}")
    return paths


def write(path: Path, photo: Photo, maps: dict[str, np.ndarray]) -> None:
    arrays = {name: np.ascontiguousarray(each, np.float16) for name, each in maps.items()}
    jpeg = np.frombuffer(photos.to_jpeg(photos.shrink(photo, KEPT_SIZE), 92), np.uint8)
    with files.replacing(path) as partial:
        safetensors.numpy.save_file(arrays | {"jpeg": jpeg}, partial)


def read(path: Path, names: tuple[str, ...]) -> ModelLabelled:
    try:
        arrays = safetensors.numpy.load_file(path)
        photo = np.asarray(Image.open(io.BytesIO(arrays["jpeg"].tobytes())))
        return ModelLabelled(photo, {name: arrays[name].astype(np.float32) for name in names})
    except (safetensors.SafetensorError, KeyError, OSError) as error:
        raise RoomNetError(f"{path} is damaged, or is not a model-labelled photo. Remove it.") from error


def box_numbers(room: Room) -> np.ndarray:
    return np.r_[room.camera.numbers, room.camera.yaw, room.distances]


def read_box(path: Path) -> Example:
    """The photo, with the box that was fitted to it."""
    photo, maps = read(path, ("box",))
    numbers, [yaw], distances = np.split(maps["box"], [5, 6])
    camera = Camera.of_numbers(photos.size_of(photo), numbers, float(yaw))
    return Example.of_room(path.stem, photo, Room(camera, tuple(distances.tolist())))
