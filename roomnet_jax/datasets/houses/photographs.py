"""A random room's photographs, as examples with every label."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from roomnet_jax.datasets.cameras import clear_type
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
_TRIES_FOR_TYPES = 60  # viewpoints in each room
_MOST_PICTURES = 1200

Viewpoint = tuple[np.ndarray, Camera]
"""The eye's place in the world, and its camera."""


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
        room = self._load(seed, kind)
        for number in range(count):
            if viewpoint := next(filter(self._is_clear, self._viewpoints(room, _TRIES)), None):
                yield self._take(f"{name}_{number}", room, viewpoint)

    def photograph_types(self, name: str, seed: list[int], types: Sequence[int]) -> Iterator[Example]:
        """A view of each of these room types, as far as the room with this seed has places where a box explains one."""
        room, wanted = self._load(seed), list(types)
        for _ in range(_TRIES_FOR_TYPES):
            for viewpoint in self._viewpoints(room, 1):
                camera, plan = _facing_front(room, *viewpoint)
                box = plan.box(camera)
                if box and (room_type := clear_type(box)) in wanted and self._is_clear(viewpoint):
                    wanted.remove(room_type)
                    yield self._take(f"{name}_{len(wanted)}", room, viewpoint)
            if not wanted:
                return

    def turn(self, name: str, seed: list[int]) -> Iterator[Example]:
        """The photos of someone who turns once round in the room with this seed. A cramped room may give none."""
        room = self._load(seed)
        weather = _weather(room)
        for number, viewpoint in enumerate(random_turn(room, round(1.6 * self._side))):
            yield _example(f"{name}_{number}", room, *viewpoint, self._renderer.render(*viewpoint, self._side, weather))

    def _load(self, seed: list[int], kind: str = "") -> Room:
        room = furnished_room(Dice(np.random.default_rng(seed)), self._library, self._textures, kind)
        self._renderer.load(room.scene)
        return room

    def _viewpoints(self, room: Room, tries: int) -> Iterator[Viewpoint]:
        long_side = round(self._side * room.dice.between(1, 1.9))
        return filter(None, (random_viewpoint(room, long_side) for _ in range(tries)))

    def _is_clear(self, viewpoint: Viewpoint) -> bool:
        """Whether it is not pressed against anything."""
        depth = self._renderer.render(*viewpoint, 8, Weather()).depth
        return bool(depth.all() and np.mean(depth < 0.55) < 0.12 and np.median(depth) > 1.1)

    def _take(self, name: str, room: Room, viewpoint: Viewpoint) -> Example:
        noise = int(room.dice.rng.integers(1 << 30))
        return _example(name, room, *viewpoint, self._renderer.render(*viewpoint, self._side, _weather(room), noise))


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
    camera, plan = _facing_front(room, eye, camera)
    jpeg = exposure.develop(rendering.light, camera.size, room.dice)
    return Example.of_plan(
        name,
        photos.read(jpeg).pixels,
        camera,
        plan,
        furniture=np.where(np.isin(rendering.classes, OWN_SURFACE), ROOM, FURNITURE).astype(np.uint8),
        normals=rendering.normals,
        depth=rendering.depth,
        classes=rendering.classes,
        finishes=rendering.finishes,
        jpeg=jpeg,
    )


def _facing_front(room: Room, eye: np.ndarray, camera: Camera) -> tuple[Camera, Plan]:
    """The world turns by right angles, until the camera faces its front wall."""
    turn = round(camera.yaw / (np.pi / 2)) * np.pi / 2
    return dataclasses.replace(camera, yaw=camera.yaw - turn), _plan(room, eye, rotation_matrix(turn, 0, 0))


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
