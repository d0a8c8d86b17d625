"""A stand-in for LSUN that anyone can make: views of boxes, as many as LSUN's and in its shares of the room types."""

import collections
import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from roomnet_jax.datasets import example
from roomnet_jax.datasets.cameras import clear_type
from roomnet_jax.datasets.sources.houses import Houses, HousesConfig, photographer, write_room
from roomnet_jax.datasets.sources.panoramas import box_rooms, choose_view
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import photos

_PERCENTS = np.array([16.3, 4.2, 0.05, 0.7, 25.1, 45.2, 1.9, 0.1, 0.1, 5.3, 1.2])
LSUN_SHARES = _PERCENTS / _PERCENTS.sum()
"""Of each room type, in LSUN's training photos."""
_MOST_MISSES = 20_000  # views in a row. A few panoramas may have no view of the rarest types.


@dataclasses.dataclass(eq=False)
class BoxesConfig(HousesConfig):
    """The rooms and `views` are the rendered houses'. Views of panoramas make up each split's number of photos."""

    side: int = 320
    training_rooms: int = 400
    validation_rooms: int = 100
    views: int = 6
    training_photos: int = 4000
    validation_photos: int = 1000


class Boxes(Houses, skip_registration=True):  # type: ignore[call-arg]
    """Rendered houses where a box explains the view, and views of panoramas, with exact types and keypoints."""

    BUILDER_CONFIGS: ClassVar[list[HousesConfig]] = [
        BoxesConfig(name="default"),
        BoxesConfig(name="small", side=192),
        BoxesConfig(
            name="tiny",
            side=64,
            training_rooms=3,
            validation_rooms=1,
            views=2,
            textures=1,
            training_photos=20,
            validation_photos=6,
        ),
    ]
    NEEDS = (("**/*.sh3f", "img", "label_cor"),)
    MANUAL_DOWNLOAD_INSTRUCTIONS = "The source is the panoramas' folder, with the furniture put in it: see data/boxes."

    def features(self) -> tfds.features.FeaturesDict:
        return example.features(with_classes=True)

    def records(self, source: Path, split: str) -> Iterator[dict[str, Any]]:
        config = self.builder_config
        wanted = type_counts(config.training_photos if split == "train" else config.validation_photos)
        for record in self._rendered_records(_render_room, source, split):
            if wanted[record["type"]]:
                wanted[record["type"]] -= 1
                yield record
        yield from map(example.encode, _panorama_views(source, split, wanted, round(1.25 * config.side)))


def type_counts(total: int) -> collections.Counter[int]:
    """The nearest whole numbers to LSUN's shares that add up to `total`."""
    exact = LSUN_SHARES * total
    counts = exact.astype(int)
    counts[np.argsort(counts - exact)[: total - counts.sum()]] += 1
    return collections.Counter(dict(enumerate(counts.tolist())))


def _render_room(source: Path, side: int, textures: int, views: int, path: Path) -> None:
    """A room follows from its file's name alone. It is none of the rooms of `houses`."""
    name = f"house-{path.stem}"
    seed = list(name.encode())
    types = np.random.default_rng(seed[::-1]).choice(len(LSUN_SHARES), views, p=LSUN_SHARES).tolist()
    write_room(path, list(photographer(source, side, textures).photograph_types(name, seed, types)))


def _panorama_views(
    source: Path, split: str, wanted: collections.Counter[int], long_side: int
) -> Iterator[example.Example]:
    """Each room in turn gets a random view, which is kept if its type is still wanted."""
    boxes = list(box_rooms(source, split))
    if not boxes:
        raise RoomNetError(f"{source} has no panorama of a box for the {split} split. One room in ten validates.")
    rng, misses = np.random.default_rng(list(split.encode())), 0
    for number, box in enumerate(itertools.cycle(boxes)):
        if not wanted.total() or misses > _MOST_MISSES:
            return
        room = choose_view(box.distances, long_side, rng)
        room_type = clear_type(room)
        if room_type is None or not wanted[room_type]:
            misses += 1
            continue
        wanted[room_type], misses = wanted[room_type] - 1, 0
        photo = box.photo(room.camera)
        yield example.Example.of_room(
            f"{box.name}_{number}", photo, room.facing_front(), jpeg=photos.to_jpeg(photo, 95)
        )
