"""Augmentation: other views of an example, with every label carried over."""

import dataclasses
import functools
from typing import Any

import cv2
import grain
import numpy as np

from roomnet_jax import colours
from roomnet_jax.datasets.cameras import random_aspect
from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera, cell_centres, rescale
from roomnet_jax.geometry.layout import MIRRORED_IDS
from roomnet_jax.geometry.room import Room
from roomnet_jax.photos import Photo

_LABEL_SIZE = 160
_SMALLEST_CROP = 0.42  # of the photo's area, where the crop's shape allows


def all_views(examples: grain.MapDataset[Example], count: int) -> grain.MapDataset[Example]:
    """`count` views of each example. They depend on the example's position alone, so their features can be cached."""
    read = functools.lru_cache(maxsize=4)(examples.__getitem__)  # One example's views are often made in a row.

    def make(index: int) -> Example:
        position, number = divmod(index, count)
        example = read(position)
        assert example is not None
        # A single view is mirrored for every other example.
        return view(example, number if count > 1 else position % 2, np.random.default_rng([position, number]))

    return grain.MapDataset.range(len(examples) * count).map(make)


def view(example: Example, number: int, rng: np.random.Generator) -> Example:
    """Views 0 and 1 are the whole photo, and later ones are random crops. Odd views are mirrored."""
    if number >= 2:
        example = reframe(example, random_crop(example.camera, rng)) if example.camera else example
        example = dataclasses.replace(example, image=_recolour(example.image, rng))
    return mirror(example) if number % 2 else example


def mirror(example: Example) -> Example:
    return Example(
        example.name,
        example.image[:, ::-1],
        example.camera.mirrored() if example.camera else None,
        example.room.mirrored() if example.room else None,
        example.layout.mirrored() if example.layout else None,
        MIRRORED_IDS[example.surfaces[:, ::-1]],
        example.furniture[:, ::-1],
        example.normals[:, ::-1] * np.array([-1, 1, 1], np.float32),
        example.depth[:, ::-1],
        example.classes[:, ::-1],
    )


def reframe(example: Example, camera: Camera) -> Example:
    """What another camera at the same spot sees. Its view must lie within the photo."""
    old = example.camera
    assert old is not None
    to_old = np.linalg.solve(old.pixel_to_ray, camera.pixel_to_ray)
    flags, border = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    image = cv2.warpPerspective(example.image, to_old, camera.size, flags=flags, borderMode=border)
    cells = cell_centres(*camera.size, _LABEL_SIZE, _LABEL_SIZE) @ to_old.T

    def warp(labels: Any) -> Any:
        size = labels.shape[1::-1]
        nearest = np.round(rescale(cells[..., :2] / cells[..., 2:], old.size, size)).clip(0, np.subtract(size, 1))
        return labels[nearest[..., 1].astype(int), nearest[..., 0].astype(int)]

    room, names = None, np.arange(len(MIRRORED_IDS), dtype=np.uint8)
    if example.room:
        # A wall's name depends on how many are in view.
        room = Room(camera, example.room.distances)
        renamed = {face: surface for surface, face in room.faces().items()}
        names[:] = 0
        for surface, face in example.room.faces().items():
            names[surface] = renamed.get(face, 0)
    normals = warp(example.normals) @ np.float32(old.rotation.T @ camera.rotation)
    maps = names[warp(example.surfaces)], warp(example.furniture), normals, warp(example.depth) / cells[..., 2]
    return Example(example.name, image, camera, room, room.layout() if room else None, *maps, warp(example.classes))


def random_crop(camera: Camera, rng: np.random.Generator) -> Camera:
    """Mostly the camera turns to aim at the crop, as a photographer would; else the crop is off-centre."""
    size = np.array(camera.size)
    shape = np.array([random_aspect(rng), 1])
    crop = shape * (size / shape).min()
    crop *= rng.uniform(min(np.sqrt(_SMALLEST_CROP * size.prod() / crop.prod()), 1), 1)
    place = rng.uniform(-1, 1, 2) if rng.random() < 0.8 else np.array([rng.uniform(-1, 1), -1])  # Often floorless.
    centre = (size - 1) / 2 + place * (size - crop) / 2
    x, y, z = camera.pixel_to_ray @ (*centre, 1)
    aims, roll = rng.random() < 0.75, camera.roll + np.radians(rng.normal(0, 2))
    while True:
        width, height = np.round(crop).astype(int).tolist()
        middle = (width - 1) / 2, (height - 1) / 2
        if aims:
            new = Camera(width, height, camera.focal, *middle, np.arctan2(-x, -z), np.arctan2(y, np.hypot(x, z)), roll)
        else:
            cx, cy = np.add(middle, (camera.cx, camera.cy)) - centre
            new = dataclasses.replace(camera, width=width, height=height, cx=cx, cy=cy)
        corners = np.linalg.solve(
            camera.pixel_to_ray, new.pixel_to_ray @ np.c_[polygons.frame(width, height), np.ones(4)].T
        )
        if (np.abs((corners[:2] / corners[2]).T - (size - 1) / 2) < 0.51 * size).all():
            return new
        crop *= 0.96


def _recolour(image: Photo, rng: np.random.Generator) -> Photo:
    if rng.random() < 0.12:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return colours.regraded(image, np.exp(rng.normal(0, 0.2)), rng.normal(1, 0.04, 3))
