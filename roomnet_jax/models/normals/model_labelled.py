"""Photos whose normals come from the scene network, as sources for the published networks."""

from pathlib import Path

from roomnet_jax.datasets import model_labels
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.io import photos
from roomnet_jax.models.normals.crops import Source

_MAPS = ("normals", "room_normals", "camera")
_HELD_BACK = 10  # One photo in this many is for the fusion network alone.


def find(folder: Path, held_back: bool) -> list[Path]:
    """Those for the fusion network, or the others."""
    paths = model_labels.find(folder, _HELD_BACK)
    return [path for number, path in enumerate(paths) if (number % _HELD_BACK == 0) == held_back]


def read(path: Path) -> Source:
    photo, maps = model_labels.read(path, _MAPS)
    log_focal = maps["camera"] * (1, 0, 0, 0, 0)
    camera = Camera.of_numbers(photos.size_of(photo), log_focal)
    return Source(camera, photo, directions.unit(maps["normals"]), maps["room_normals"])
