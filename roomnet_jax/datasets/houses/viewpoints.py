"""Where a listing's photographer, or someone with a phone, stands and aims."""

import dataclasses

import cv2
import numpy as np

from roomnet_jax.datasets.cameras import random_aspect
from roomnet_jax.datasets.houses.building.room import CELLS_PER_METRE, Room
from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.geometry.camera import Camera


def random_viewpoint(room: Room, long_side: int) -> tuple[np.ndarray, Camera] | None:
    """The eye's place in the world, and its camera. None if there is nowhere to stand."""
    dice = room.dice
    is_listing = dice.chance(0.55)
    places = _places(room, clearance=0.1)
    if not len(places):
        return None
    # A photographer backs into a corner.
    odds = np.linalg.norm(places - room.size / 2, axis=1) ** (7 if is_listing else 2) + 1e-6
    x, z = dice.rng.choice(places, p=odds / odds.sum())
    height = dice.rng.normal(1.4, 0.16) if dice.chance(0.85) else dice.between(0.8, 1.85)
    eye = np.array([x, min(height, room.ceiling_at(x, z) - 0.25), z])

    camera = _listing_camera(dice, long_side) if is_listing else _phone_camera(dice, long_side)
    yaw = np.arctan2(*((x, z) - room.size / 2)) + dice.rng.normal(0, 0.25 if is_listing else 0.6)
    if dice.chance(0.12):  # Square on to a wall.
        yaw = np.round(yaw / (np.pi / 2)) * np.pi / 2 + dice.rng.normal(0, 0.03)
    if dice.chance(0.35 if is_listing else 0.05):  # With its verticals straightened.
        shifted = camera.cy + dice.rng.normal(-0.04, 0.07) * camera.height
        camera = dataclasses.replace(camera, cy=shifted, pitch=camera.pitch / 10, roll=0)
    return eye, dataclasses.replace(camera, yaw=yaw)


def random_turn(room: Room, long_side: int) -> list[tuple[np.ndarray, Camera]]:
    """Someone near the middle turns once round, and their phone circles them. Empty if there is nowhere to stand."""
    dice = room.dice
    places = _places(room, clearance=0.3)
    if not len(places):
        return []
    odds = np.exp(-np.square((places - room.size / 2) / (0.15 * room.size)).sum(1) / 2) + 1e-12
    x, z = dice.rng.choice(places, p=odds / odds.sum())
    middle, reach = np.array([x, dice.between(1.3, 1.6), z]), dice.between(0.1, 0.3)
    lens = _camera(long_side, dice.pick(4 / 3, 4 / 3, 3 / 4), dice.pick(69, 75, 80, 100), dice.rng.normal(-5, 4), 0)

    count = int(np.ceil(2 * np.pi / (dice.between(0.5, 0.65) * lens.horizontal_fov)))
    yaws = dice.between(0, 2 * np.pi) + np.arange(count) * 2 * np.pi / count
    viewpoints = []
    for yaw, pitch, roll in np.c_[yaws, np.full(count, lens.pitch), np.zeros(count)] + dice.rng.normal(
        0, 0.035, (count, 3)
    ):
        eye = middle - reach * np.array([np.sin(yaw), 0, np.cos(yaw)]) + dice.rng.normal(0, (0.04, 0.02, 0.04))
        viewpoints.append((eye, dataclasses.replace(lens, yaw=yaw, pitch=pitch, roll=roll)))
    return viewpoints


def _places(room: Room, clearance: float) -> np.ndarray:
    """Each (x, z) that has this many metres of free floor round it."""
    side = 2 * round(clearance * CELLS_PER_METRE) + 1
    clear = cv2.erode(room.standing_room.astype(np.uint8), np.ones((side, side), np.uint8), borderValue=[0])
    return (np.argwhere(clear)[:, ::-1] + 0.5) / CELLS_PER_METRE


def _listing_camera(dice: Dice, long_side: int) -> Camera:
    aspect = dice.pick(3 / 2, 3 / 2, 4 / 3, random_aspect(dice.rng))
    fov = dice.rng.triangular(68, 94, 116)
    return _camera(long_side, aspect, fov, pitch=dice.rng.normal(-3, 4.5), roll=dice.rng.normal(0, 0.7))


def _phone_camera(dice: Dice, long_side: int) -> Camera:
    fov = dice.rng.triangular(50, 70, 105) if dice.chance(0.9) else dice.between(30, 55)
    pitch = dice.rng.normal(-9, 8) if dice.chance(0.85) else dice.between(-30, 25)
    roll = dice.rng.normal(0, 2) if dice.chance(0.85) else dice.between(-38, 38)
    return _camera(long_side, random_aspect(dice.rng), fov, pitch, roll)


def _camera(long_side: int, aspect: float, fov: float, pitch: float, roll: float) -> Camera:
    """The angles are in degrees, and `fov` is along the longer side."""
    width, height = round(long_side * min(aspect, 1)), round(long_side / max(aspect, 1))
    focal = long_side / 2 / np.tan(np.radians(fov) / 2)
    return Camera(width, height, focal, (width - 1) / 2, (height - 1) / 2, 0, *np.radians([pitch, roll]))
