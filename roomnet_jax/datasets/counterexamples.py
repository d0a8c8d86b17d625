"""Pictures that are no ordinary photo of a room, for the confidence. Each comes with the name of its source."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from roomnet_jax.datasets.cameras import barrel_pixels, random_aspect
from roomnet_jax.datasets.sources.panoramas import find_panoramas, sample
from roomnet_jax.formats.photo_search import find_photos
from roomnet_jax.geometry.camera import rotation_matrix
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo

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


def squashed(rooms: Iterable[tuple[str, Photo]]) -> Named:
    return ((name, photos.resize(photo, (len(photo),) * 2)) for name, photo in rooms)


def cropped_square(rooms: Iterable[tuple[str, Photo]]) -> Named:
    """What `squashed` has to be told from."""
    for name, photo in rooms:
        left = (photo.shape[1] - len(photo)) // 2
        yield name, photo[:, left : left + len(photo)]


def distorted(rooms: Iterable[tuple[str, Photo]], source: Path, count: int) -> Named:
    """The rooms with barrel distortion, and then views of panoramas through an equidistant fisheye."""
    rng = np.random.default_rng(0)
    for name, photo in rooms:
        width, height = photos.size_of(photo)
        pixels = barrel_pixels((width, height), (width, height), rng.uniform(0.2, 0.5))
        yield name, cv2.remap(photo, pixels, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    paths, (x, y) = find_panoramas(source), np.meshgrid(np.linspace(-0.5, 0.5, 640), np.linspace(0.375, -0.375, 480))
    for path in paths[:: max(1, len(paths) // count)][:count]:
        radius = np.hypot(x, y)
        angle = radius * np.radians(rng.uniform(100, 170))
        rays = np.dstack([x / radius * np.sin(angle), y / radius * np.sin(angle), -np.cos(angle)])
        turn = rotation_matrix(rng.uniform(-np.pi, np.pi), rng.normal(-0.1, 0.1), 0)
        yield path.stem, sample(photos.read_photo(path), rays @ turn.T)
