"""A random room's photographs, as examples with every label."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from roomnet_jax.datasets.example import FURNITURE, ROOM, Example
from roomnet_jax.datasets.houses import exposure
from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.datasets.houses.library import read_library
from roomnet_jax.datasets.houses.rendering import Renderer, Rendering, Weather
from roomnet_jax.datasets.houses.rooms import furnished_room
from roomnet_jax.datasets.houses.textures import SIDE, draw_bank
from roomnet_jax.datasets.houses.viewpoints import random_turn, random_viewpoint
from roomnet_jax.geometry.camera import Camera, rotation_matrix
from roomnet_jax.geometry.classes import OWN_SURFACE
from roomnet_jax.geometry.plans import Opening, Plan
from roomnet_jax.geometry.shell import NOWHERE
from roomnet_jax.io import photos

_TRIES = 6  # viewpoints for each photograph
_MOST_PICTURES = 1200


class Photographer:
    """`source` holds the furniture libraries, and may hold a folder `pictures`. The labels are `side` a side."""

    def __init__(self, source: Path, side: int, textures_of_each_kind: int) -> None:
        self._side = side
        self._library = read_library(source)
        paths = sorted(filter(photos.is_photo, (source / "pictures").rglob("[!.]*")))[:_MOST_PICTURES]
        pictures = [photos.shrink(photos.read_photo(path), 2 * SIDE) for path in paths]
        bank = draw_bank(self._library.textures, pictures, textures_of_each_kind)
        self._textures = bank.kinds
        self._renderer = Renderer(bank.textures)

    def photograph(self, name: str, seed: list[int], count: int, kind: str = "") -> Iterator[Example]:
        """Up to `count` views of the room with this seed. A cramped room may give fewer."""
        dice = Dice(np.random.default_rng(seed))
        room = furnished_room(dice, self._library, self._textures, kind)
        self._renderer.load(room.scene)
        for number in range(count):
            if viewpoint := self._clear_viewpoint(room):
                noise = int(dice.rng.integers(1 << 30))
                rendering = self._renderer.render(*viewpoint, self._side, _weather(room), noise)
                yield _example(f"{name}_{number}", room, *viewpoint, rendering)

    def turn(self, name: str, seed: list[int]) -> Iterator[Example]:
        """The photos of someone who turns once round in the room with this seed. A cramped room may give none."""
        dice = Dice(np.random.default_rng(seed))
        room = furnished_room(dice, self._library, self._textures)
        self._renderer.load(room.scene)
        weather = _weather(room)
        for number, viewpoint in enumerate(random_turn(room, round(1.6 * self._side))):
            yield _example(f"{name}_{number}", room, *viewpoint, self._renderer.render(*viewpoint, self._side, weather))

    def _clear_viewpoint(self, room: Room) -> tuple[np.ndarray, Camera] | None:
        """One that is not pressed against anything."""
        long_side = round(self._side * room.dice.between(1, 1.9))
        for _ in range(_TRIES):
            if viewpoint := random_viewpoint(room, long_side):
                depth = self._renderer.render(*viewpoint, 8, Weather()).depth
                if depth.all() and np.mean(depth < 0.55) < 0.12 and np.median(depth) > 1.1:
                    return viewpoint
        return None


def _weather(room: Room) -> Weather:
    dice = room.dice
    heading, rise = dice.between(0, 2 * np.pi), dice.between(0.25, 0.9)
    return Weather(
        to_sun=(np.cos(heading) * np.cos(rise), np.sin(rise), np.sin(heading) * np.cos(rise)),
        sunlight=dice.between(1, 5) if room.daylight > 0.9 and dice.chance(0.4) else 0,
        ambient=np.exp(dice.between(-2.8, -0.3)),
        flash=dice.between(0.3, 3) if dice.chance(0.25) else 0,
    )


def _example(name: str, room: Room, eye: np.ndarray, camera: Camera, rendering: Rendering) -> Example:
    # The world turns by right angles, until the camera faces its front wall.
    turn = round(camera.yaw / (np.pi / 2)) * np.pi / 2
    camera = dataclasses.replace(camera, yaw=camera.yaw - turn)
    jpeg = exposure.develop(rendering.light, camera.size, room.dice)
    return Example.of_plan(
        name,
        photos.read(jpeg).pixels,
        camera,
        _plan(room, eye, rotation_matrix(turn, 0, 0)),
        furniture=np.where(np.isin(rendering.classes, OWN_SURFACE), ROOM, FURNITURE).astype(np.uint8),
        normals=rendering.normals,
        depth=rendering.depth,
        classes=rendering.classes,
        finishes=rendering.finishes,
        jpeg=jpeg,
    )


def _plan(room: Room, eye: np.ndarray, rotation: np.ndarray) -> Plan:
    """Measured from the eye, along axes that are turned by `rotation`."""
    ceiling = np.array([NOWHERE, NOWHERE])
    for number, (along_x, along_z, height) in enumerate(room.roof):
        normal = np.array([along_x, -1, along_z])
        ceiling[number] = np.append(normal @ rotation, normal @ eye + height) / np.linalg.norm(normal)
    openings = tuple(
        Opening(number, hole.kind, *hole.x, *hole.y) for number, wall in enumerate(room.walls) for hole in wall.holes
    )
    return Plan((room.corners - eye[::2]) @ rotation[::2, ::2], float(eye[1]), ceiling, openings)
