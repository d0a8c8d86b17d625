"""Photos whose normals come from the scene network. Each is one file, which holds the photo too."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from jaxtyping import Float
from PIL import Image

from roomnet_jax import files, photos
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.normals.crops import Source
from roomnet_jax.photos import Photo

SUFFIX = ".safetensors"
_HELD_BACK = 10  # One photo in this many is for the fusion network alone.


class Labels(NamedTuple):
    normals: Normals
    room_normals: Normals
    """Of the room as if it were empty."""
    camera: Float[np.ndarray, " 5"]
    """As the scene network gives it: first, the logarithm of the focal length in diagonals."""


def write(path: Path, photo: Photo, labels: Labels) -> None:
    jpeg = photos.to_jpeg(photo, 92)
    arrays = {name: np.ascontiguousarray(each, np.float16) for name, each in labels._asdict().items()}
    with files.replacing(path) as partial:
        safetensors.numpy.save_file(arrays | {"jpeg": np.frombuffer(jpeg, np.uint8)}, partial)


def find(folder: Path, held_back: bool) -> list[Path]:
    """Those for the fusion network, or the others. Their names are digests, so any part is a random sample."""
    paths = sorted(folder.glob(f"[!.]*{SUFFIX}"))
    if len(paths) < _HELD_BACK:
        advice = f"Write them with: python -m roomnet_jax.label_normals PHOTOS --out {folder}"
        raise RoomNetError(f"{folder} holds fewer than {_HELD_BACK} model-labelled photos. {advice}")
    return [path for number, path in enumerate(paths) if (number % _HELD_BACK == 0) == held_back]


def read(path: Path) -> Source:
    try:
        arrays = safetensors.numpy.load_file(path)
        photo = np.asarray(Image.open(io.BytesIO(arrays["jpeg"].tobytes())))
        labels = Labels(*(arrays[name].astype(np.float32) for name in Labels._fields))
    except (safetensors.SafetensorError, KeyError, OSError) as error:
        raise RoomNetError(f"{path} is damaged, or is not a model-labelled photo. Remove it.") from error
    width, height = photos.size_of(photo)
    focal = np.exp(labels.camera[0]) * np.hypot(width, height)
    camera = Camera(width, height, focal, (width - 1) / 2, (height - 1) / 2)
    return Source(camera, photo, directions.unit(labels.normals), labels.room_normals)
