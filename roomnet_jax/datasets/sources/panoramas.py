"""Perspective views cut from panoramas of box-shaped rooms. Each has a known camera, so its labels are exact."""

import dataclasses
import warnings
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.optimize
from jaxtyping import Float

from roomnet_jax.datasets.cameras import random_camera
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.sources.builder import RoomBuilder, is_held_out
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import Camera, rotation_matrix
from roomnet_jax.geometry.panoramas import rays_at, sample
from roomnet_jax.geometry.room import Room
from roomnet_jax.io.photos import Photo, is_photo, read_photo

_VIEWS = {"train": 12, "validation": 4}
_VIEW_SIZE = 400
_CAMERA_HEIGHT = 1.5  # metres; assumed, since a panorama has no scale
_WORST_CORNER = np.radians(2.5)


class Panoramas(RoomBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Views of SUN360 panoramas, with the corners of Zhang et al. (2014) and Fernandez-Labrador et al. (2020)."""

    SPLITS = ("train", "validation")
    NEEDS = (("img", "label_cor"),)
    MANUAL_DOWNLOAD_INSTRUCTIONS = "The source is a folder in HorizonNet's format: img/NAME.jpg, label_cor/NAME.txt."

    def rooms(self, names: Sequence[str]) -> list[str]:
        return [name.rpartition("_")[0] for name in names]

    def examples(self, source: Path, split: str) -> Iterator[Example]:
        for box in box_rooms(source, split):
            rng = np.random.default_rng(zlib.crc32(box.name.encode()))
            for index in range(_VIEWS[split]):
                room = choose_view(box.distances, _VIEW_SIZE, rng)
                yield Example.of_room(f"{box.name}_{index}", box.photo(room.camera), room.facing_front())


class BoxRoom(NamedTuple):
    name: str
    panorama: Photo
    yaw: float
    """The box's, in the panorama."""
    distances: tuple[float, ...]

    def photo(self, camera: Camera) -> Photo:
        return sample(self.panorama, dataclasses.replace(camera, yaw=camera.yaw + self.yaw).rays())


def box_rooms(source: Path, split: str) -> Iterator[BoxRoom]:
    for path in find_panoramas(source):
        if is_held_out(path.stem, one_in=10) == (split == "validation"):
            panorama = read_photo(path)
            try:
                yield BoxRoom(path.stem, panorama, *_box_of(source, path.stem, panorama))
            except RoomNetError as error:
                warnings.warn(f"{path} is left out: {error}.", stacklevel=1)


def find_panoramas(source: Path) -> list[Path]:
    return sorted(filter(is_photo, (source / "img").glob("[!.]*")))


def _box_of(source: Path, name: str, panorama: Photo) -> tuple[float, tuple[float, ...]]:
    try:
        corners = read_corners(source, name).reshape(-1, 2)
    except (OSError, ValueError) as error:
        raise RoomNetError(f"label_cor/{name}.txt is missing, or is not one `x y` a line") from error
    if len(corners) != 8:
        raise RoomNetError(f"it has {len(corners)} points, and a box has 8")
    if not (box := fit_box((corners + 0.5) / panorama.shape[1::-1])):
        raise RoomNetError(f"no box passes within {np.degrees(_WORST_CORNER):.1f}° of its corners")
    return box


def read_corners(source: Path, name: str) -> Float[np.ndarray, "points 2"]:
    """In pixels, each ceiling point before its floor point."""
    return np.loadtxt(source / "label_cor" / f"{name}.txt", encoding="utf-8-sig")


def fit_box(corners: Float[np.ndarray, "8 2"]) -> tuple[float, tuple[float, ...]] | None:
    """The box's yaw in the panorama and its six distances, or None if the corners are not those of a box.

    The corners are fractions of the panorama's size, each ceiling point before its floor point.
    """
    rays = rays_at(corners)
    plan = rays[1::2] * _CAMERA_HEIGHT / -rays[1::2, 1:2]
    x, _, z = (plan - np.roll(plan, 1, axis=0)).T
    turn = np.angle(np.sum((z + 1j * x) ** 4)) / 4
    plan = np.repeat(plan @ rotation_matrix(turn, 0, 0), 2, axis=0)
    positive = np.c_[plan[:, 0] > 0, rays[:, 1] > 0, plan[:, 2] > 0]
    if len(np.unique(positive, axis=0)) < 8:
        return None

    def misses(guess: np.ndarray) -> np.ndarray:
        ceiling, left, front, right, back = np.exp(guess[1:])
        points = np.where(positive, (right, ceiling, back), (-left, -_CAMERA_HEIGHT, -front))
        return (points / np.linalg.norm(points, axis=1, keepdims=True) - rays @ rotation_matrix(guess[0], 0, 0)).ravel()

    low, high = -plan.min(0), plan.max(0)
    fit = scipy.optimize.least_squares(misses, [turn, *np.log([1.2, low[0], low[2], high[0], high[2]])])
    if np.linalg.norm(fit.fun.reshape(8, 3), axis=1).max() > _WORST_CORNER:
        return None
    return float(fit.x[0]), (_CAMERA_HEIGHT, *np.exp(fit.x[1:]).tolist())


def choose_view(distances: tuple[float, ...], long_side: int, rng: np.random.Generator) -> Room:
    """People aim across a room rather than at the nearest wall, so this is the deeper of two random views."""
    views: list[Room] = []
    while len(views) < 2:
        room = Room(random_camera(rng, long_side), distances)
        seen = room.face_polygons().keys()
        if len(seen) > 1 and len(seen - {0, 1}) < 4:
            views.append(room)
    return min(views, key=lambda room: (room.inverse_depths() @ (room.camera.cx, room.camera.cy, 1)).max())
