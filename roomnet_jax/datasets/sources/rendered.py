"""Rooms that the project renders itself: no download, all 11 types, and exact labels."""

import dataclasses
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
import tensorflow_datasets as tfds

from roomnet_jax.datasets.example import FURNITURE, ROOM, Example
from roomnet_jax.datasets.rendering.ray_tracer import render
from roomnet_jax.datasets.rendering.scenes import furnish, random_room
from roomnet_jax.datasets.sources.builder import RoomBuilder
from roomnet_jax.geometry.room_types import ROOM_TYPES


@dataclasses.dataclass(eq=False)
class RenderedConfig(tfds.core.BuilderConfig):
    long_side: int = 320
    training_rooms: int = 440
    held_out_rooms: int = 44


class Rendered(RoomBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Textured, lit and furnished rooms, with exact layout, depth and normals."""

    BUILDER_CONFIGS: ClassVar[list[RenderedConfig]] = [
        RenderedConfig(name="default"),
        RenderedConfig(name="small", long_side=96, training_rooms=1320, held_out_rooms=110),
        RenderedConfig(name="tiny", long_side=64, training_rooms=22, held_out_rooms=11),
    ]

    def examples(self, source: Path, split: str) -> Iterator[Example]:
        config = self.builder_config
        for index in range(config.training_rooms if split == "train" else config.held_out_rooms):
            yield rendered_example(f"{split}_{index}", index % len(ROOM_TYPES), config.long_side)


def rendered_example(name: str, room_type: int, long_side: int) -> Example:
    """A room of the given type. The name is its random seed."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    room = random_room(room_type, long_side, rng)
    picture = render(furnish(room, rng), rng)
    furniture = np.where(picture.is_furniture, FURNITURE, ROOM).astype(np.uint8)
    return Example.of_room(name, picture.image, room, furniture=furniture, normals=picture.normals, depth=picture.depth)
