"""Pictures that no box explains, to teach and to test the confidence. Each comes with the name of its source."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from roomnet_jax.datasets.cameras import random_aspect, random_camera
from roomnet_jax.datasets.panoramas import cut_view, find_panoramas, read_corners
from roomnet_jax.formats import photos
from roomnet_jax.formats.finding import find_photos
from roomnet_jax.formats.photos import Photo

Named = Iterator[tuple[str, Photo]]


def in_folder(folder: Path) -> Named:
    return ((each.photo.stem, photos.read_photo(each.photo)) for each in find_photos([folder])[0])


def blanks(count: int) -> Named:
    """One colour, with or without a gradient and noise."""
    for index in range(count):
        rng = np.random.default_rng(index)
        size = round(300 * random_aspect(rng)), 300
        colour = rng.uniform(-40, 295, rng.choice([1, 3])) + rng.choice([0, 25]) * rng.normal(size=(2, 2, 1))
        picture = cv2.resize(colour * np.ones(3), size) + rng.choice([0, 2, 40]) * rng.normal(size=(*size[::-1], 3))
        yield f"blank {index}", picture.clip(0, 255).astype(np.uint8)


def panoramas(source: Path, count: int) -> Named:
    """Whole ones, and the bands of 180° or more that a phone sweeps, in turn."""
    paths = find_panoramas(source)
    for index, path in enumerate(paths[:: max(1, len(paths) // count)][:count]):
        rng, picture = np.random.default_rng(index), photos.read_photo(path)
        height, width = picture.shape[:2]
        picture = np.roll(picture, rng.integers(width), axis=1)
        margin, span = round(height * rng.uniform(0.25, 0.33)), round(width * rng.uniform(0.5, 1))
        yield path.stem, picture[margin:-margin, :span] if index % 2 else picture


def not_boxes(source: Path, views: int) -> Named:
    """Views that hold three or more of a room's upright corners, where a box would show two at most."""
    for index, path in enumerate(find_panoramas(source)):
        corners = read_corners(source, path.stem)[1::2]
        if len(corners) <= 4:
            continue
        rng, picture, found = np.random.default_rng(index), photos.read_photo(path), 0
        longitudes = ((corners[:, 0] + 0.5) / picture.shape[1] - 0.5) * 2 * np.pi
        for _ in range(100 * views):
            camera = random_camera(rng, 400)
            camera = dataclasses.replace(camera, cx=(camera.width - 1) / 2, cy=(camera.height - 1) / 2)
            bearings = np.abs((longitudes + camera.yaw + np.pi) % (2 * np.pi) - np.pi)
            if np.sum(bearings < 0.43 * camera.horizontal_fov) >= 3 and (found := found + 1) <= views:
                yield path.stem, cut_view(picture, camera)
