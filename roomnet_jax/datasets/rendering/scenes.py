"""Random furnished rooms, for the ray tracer. Lengths are in metres, with the camera at the origin."""

import colorsys
import dataclasses
from collections.abc import Iterator

import numpy as np
from jaxtyping import Float

from roomnet_jax.datasets.cameras import clear_type, random_camera
from roomnet_jax.geometry.room import FACE_NORMALS, Face, Room
from roomnet_jax.geometry.room_types import ROOM_TYPES, Surface

Vector = Float[np.ndarray, "3"]
Span = tuple[float, float]
Part = tuple[Span, Span, Span, Vector]
"""A box's spans along its wall, above the floor and out from the wall, then its colour."""

# A few points of a picture, as fractions of its size. They rule out most views far sooner than the polygons do.
_GLIMPSE = np.array([(x, y, 1) for x in np.linspace(0, 1, 9) for y in np.linspace(0, 1, 5)])
_WHITE = np.array([0.85, 0.84, 0.8])


@dataclasses.dataclass(frozen=True, eq=False)
class Box:
    low: Vector
    high: Vector
    colour: Vector
    """Linear RGB. A value above 1 glows."""
    is_furniture: bool


@dataclasses.dataclass(frozen=True, eq=False)
class Scene:
    room: Room
    boxes: list[Box]
    face_colours: Float[np.ndarray, "6 3"]
    floor_tile: Span
    """The size of a plank or a tile."""
    lamp: Vector


def bounds(room: Room) -> tuple[Vector, Vector]:
    """The room's lowest and highest corner."""
    floor, ceiling, left, front, right, back = room.distances
    return -np.array([left, floor, front]), np.array([right, ceiling, back])


def random_room(room_type: int, long_side: int, rng: np.random.Generator) -> Room:
    """A view of this type in which every surface has at least 2% of the picture."""
    shown = {surface for edge in ROOM_TYPES[room_type].edges for surface in (edge.left, edge.right)}
    wanted = Surface.FLOOR in shown, Surface.CEILING in shown, len(shown)
    while True:
        width, depth, height, eye = rng.uniform((2.2, 2.5, 2.4, 1.2), (5.5, 6, 3.1, 1.7))
        if room_type == 7:  # Only a narrow, shallow room shows three walls and nothing else.
            width, depth = 0.6 * width, 0.6 * depth
        left, front = width * rng.uniform(0.25, 0.75), depth * rng.uniform(0.5, 0.9)
        camera = random_camera(rng, long_side)
        pitch = rng.uniform(0, 0.45) if room_type in (2, 3, 8) else camera.pitch
        camera = dataclasses.replace(camera, yaw=camera.yaw / 4, pitch=pitch)
        room = Room(camera, (eye, height - eye, left, front, width - left, depth - front))
        glimpsed = set((_GLIMPSE * (*camera.size, 1) @ room.inverse_depths().T).argmax(1).tolist())
        if (Face.FLOOR in glimpsed, Face.CEILING in glimpsed, len(glimpsed)) != wanted:
            continue
        if clear_type(room) == room_type:
            return room


def furnish(room: Room, rng: np.random.Generator) -> Scene:
    low, high = bounds(room)
    wood = _colour(rng, hue=(0.05, 0.1), saturation=(0.45, 0.8), value=(0.15, 0.6))
    boxes: list[Box] = []
    for wall in (Face.FRONT, Face.LEFT, Face.RIGHT):
        out = FACE_NORMALS[wall]
        along = np.cross([0, 1, 0], out)
        corner = np.where(along + out >= 0, low, high)
        for piece, is_furniture in _along_wall(float(np.abs(along) @ (high - low)), wood, rng):
            ends = [corner + np.array(part[:3]).T @ [along, [0, 1, 0], out] for part in piece]
            new = [Box(e.min(0), e.max(0), part[3], is_furniture) for e, part in zip(ends, piece, strict=True)]
            if not (is_furniture and any(_is_in_the_way(box, boxes) for box in new)):
                boxes += new

    paint = _colour(rng, saturation=(0, 0.4), value=(0.5, 0.9))
    walls = [paint if rng.random() < 0.85 else _colour(rng) for _ in range(4)]
    planks = rng.random() < 0.6
    floor = wood * rng.uniform(0.8, 1.3) if planks else _colour(rng, saturation=(0, 0.3))
    tile = (rng.uniform(0.1, 0.2), 1.4) if planks else (rng.uniform(0.3, 0.6),) * 2
    lamp = low + (high - low) * rng.uniform((0.3, 0.75, 0.35), (0.7, 0.85, 0.8))
    return Scene(room, boxes, np.array([floor, _WHITE, *walls]), tile, lamp)


def _colour(
    rng: np.random.Generator, hue: Span = (0, 1), saturation: Span = (0.2, 0.75), value: Span = (0.15, 0.7)
) -> Vector:
    return np.array(colorsys.hsv_to_rgb(*(rng.uniform(*span) for span in (hue, saturation, value))))


def _is_in_the_way(box: Box, others: list[Box]) -> bool:
    hides_camera = bool((box.low[::2] < 0.7).all() and (box.high[::2] > -0.7).all())
    return hides_camera or any(
        other.is_furniture and (box.low < other.high).all() and (other.low < box.high).all() for other in others
    )


def _along_wall(length: float, wood: Vector, rng: np.random.Generator) -> Iterator[tuple[list[Part], bool]]:
    """The pieces on one wall, each with whether it is furniture. The others are flat, so the labels stay exact."""
    yield [((0, length), (0, 0.1), (0, 0.001), _WHITE)], False
    start = rng.uniform(0.1, 0.7)
    while (end := start + rng.uniform(0.8, 1.8)) < length - 0.05:
        kind = rng.choice(["bed", "sofa", "table", "chest", "shelves", "door", "nothing"])
        if kind == "door":
            yield _framed((start, start + 0.8), (0, 2.05), _WHITE, wood), False
        elif kind != "nothing":
            yield list(_furniture(kind, start, end, wood, rng)), True
        if kind not in ("door", "shelves") and rng.random() < 0.75:
            window = rng.random() < 0.45
            heights = (1.0, 2.1) if window else (1.3, rng.uniform(1.7, 2))
            colours = (_WHITE, np.array([1.05, 1.2, 1.4])) if window else (wood / 2, _colour(rng))
            yield _framed((start + 0.1, end - 0.1), heights, *colours), False
        start = end + rng.uniform(0.1, 0.6)


def _framed(along: Span, up: Span, frame: Vector, inside: Vector) -> list[Part]:
    inner = (along[0] + 0.06, along[1] - 0.06), (up[0] + 0.06, up[1] - 0.06)
    return [(along, up, (0, 0.002), frame), (*inner, (0, 0.003), inside)]


def _furniture(kind: str, start: float, end: float, wood: Vector, rng: np.random.Generator) -> Iterator[Part]:
    whole, cloth = (start, end), _colour(rng)
    if kind == "bed":
        yield whole, (0, 0.95), (0, 0.08), wood
        yield whole, (0.08, 0.3), (0.08, 2), wood
        yield (start + 0.02, end - 0.02), (0.3, 0.52), (0.08, 1.98), cloth
        yield (start + 0.15, end - 0.15), (0.52, 0.62), (0.12, 0.5), _WHITE
    elif kind == "sofa":
        yield whole, (0.05, 0.85), (0.03, 0.25), cloth
        yield whole, (0.05, 0.43), (0.25, 0.85), cloth * 1.15
        for arm in (start - 0.01, end - 0.15):
            yield (arm, arm + 0.16), (0.05, 0.62), (0.03, 0.88), cloth
    elif kind == "table":
        yield whole, (0.7, 0.75), (0.03, 0.75), wood
        yield (start + 0.2, start + 0.45), (0.75, rng.uniform(0.8, 1.1)), (0.15, 0.35), cloth
        for leg, out in ((leg, out) for leg in (start + 0.03, end - 0.09) for out in (0.06, 0.66)):
            yield (leg, leg + 0.06), (0, 0.7), (out, out + 0.06), wood
    elif kind == "chest":
        top = rng.uniform(0.6, 1)
        yield whole, (0, top), (0, 0.45), wood
        for bottom in np.arange(3) * top / 3:
            yield (start + 0.04, end - 0.04), (bottom + 0.03, bottom + top / 3 - 0.02), (0.45, 0.47), wood * 1.4
    else:
        for side in (start, end - 0.03):
            yield (side, side + 0.03), (0, 1.83), (0, 0.32), wood
        for shelf in np.arange(5) * 0.45:
            yield whole, (shelf, shelf + 0.03), (0, 0.32), wood
            books = rng.uniform(start + 0.03, end - 0.45)
            yield (books, books + 0.4), (shelf + 0.03, shelf + rng.uniform(0.15, 0.3)), (0.03, 0.25), _colour(rng)
