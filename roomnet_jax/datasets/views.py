"""Augmentation: other views of an example, with every label carried over."""

import dataclasses
import functools

import cv2
import grain
import numpy as np

from roomnet_jax.datasets.crops import Crop, random_crop
from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.layout import MIRRORED_IDS
from roomnet_jax.geometry.room import Room
from roomnet_jax.io import colours
from roomnet_jax.io.photos import Photo

_LABEL_SIZE = 160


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
        example = dataclasses.replace(example, image=recolour(example.image, rng))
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
    assert example.camera is not None
    crop = Crop(example.camera, camera)
    cells = _LABEL_SIZE, _LABEL_SIZE

    def warp(ids: np.ndarray) -> np.ndarray:
        return crop.warp(ids, cells, cv2.INTER_NEAREST)

    room, names = None, np.arange(len(MIRRORED_IDS), dtype=np.uint8)
    if example.room:
        # A wall's name depends on how many are in view.
        room = Room(camera, example.room.distances)
        renamed = {face: surface for surface, face in room.faces().items()}
        names[:] = 0
        for surface, face in example.room.faces().items():
            names[surface] = renamed.get(face, 0)
    return Example(
        example.name,
        crop.warp(example.image, camera.size, cv2.INTER_CUBIC),
        camera,
        room,
        room.layout() if room else None,
        surfaces=names[warp(example.surfaces)],
        furniture=warp(example.furniture),
        normals=crop.normals(example.normals, cells, cv2.INTER_NEAREST),
        depth=crop.depth(example.depth, cells),
        classes=warp(example.classes),
    )


def recolour(image: Photo, rng: np.random.Generator) -> Photo:
    if rng.random() < 0.12:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return colours.regraded(image, np.exp(rng.normal(0, 0.2)), rng.normal(1, 0.04, 3))
