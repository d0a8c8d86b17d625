"""Finds free space for a piece of furniture. Each frame is at the middle of the space's back."""

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.frames import WORLD, Frame, around, moved
from roomnet_jax.datasets.houses.furnishing.clutter import scatter
from roomnet_jax.datasets.houses.models import Size


def against_wall(room: Room, width: float, height: float, depth: float, gap: float = 0.03) -> Frame | None:
    for _ in range(4):
        spot = room.spot(width, (0, height))
        if spot and room.claim(spot.wall.frame, spot.x, (0, depth + gap)):
            spot.wall.taken.append((spot.x, (0, height)))
            return moved(spot.wall.frame, sum(spot.x) / 2, 0, gap)
    return None


def on_floor(room: Room, width: float, depth: float, is_square: bool = True) -> Frame | None:
    """What stands square to the walls keeps to the middle of the room, and anything else to its sides."""
    dice = room.dice
    centrality = 3 if is_square else 0.7
    for _ in range(15):
        x, z = room.size * dice.rng.beta(centrality, centrality, 2)
        yaw = dice.pick(0, 1, 2, 3) * np.pi / 2 if is_square else dice.between(0, 2 * np.pi)
        frame = moved(WORLD, x, 0, z, yaw)
        if room.claim(frame, around(0, width / 2), (0, depth)):
            return frame
    return None


def stand(room: Room, role: str, is_free_standing: bool = False, least: Size = (0, 0, 0)) -> Frame | None:
    """Puts a model of the library wherever there is space."""
    if not (piece := room.models.choose(role, least)):
        return None
    width, height, depth = piece.size
    if is_free_standing:
        frame = on_floor(room, width, depth, is_square=role == "sofa")
    else:
        frame = against_wall(room, width, height, depth)
    if frame is not None:
        piece.put(room.scene, frame)
        if role == "storage" and height < 1.5:
            scatter(room, frame, around(0, width / 2), height, (0, depth))
    return frame
