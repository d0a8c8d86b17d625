"""The true walls, floor and ceiling in the world's frame, with their sizes: what a decorator's quote needs."""

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.formats.layout_json import Level, Opening, Wall
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.directions import plane_axes
from roomnet_jax.geometry.reconstruction import FoundOpening, PerBox
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import Piece, PlaneId, Shell
from roomnet_jax.measuring.world import World

CORNER, PICTURE_EDGE, HIDDEN = "corner", "picture_edge", "hidden"


def measure_floor(world: World) -> Level | None:
    return _level(world, PlaneId.FLOOR)


def measure_ceiling(world: World) -> Level | None:
    return _level(world, PlaneId.CEILING, PlaneId.SECOND_CEILING)


def measure_walls(world: World) -> tuple[Wall, ...]:
    return tuple(_wall(world, piece) for piece in world.shell.pieces if piece.plane >= PlaneId.FIRST_WALL)


def _level(world: World, *planes: int) -> Level | None:
    if not (pieces := [piece for piece in world.shell.pieces if piece.plane in planes]):
        return None
    area = np.sum([_area(world, piece) for piece in pieces], axis=0)
    outlines = tuple(world.found.framing.points(piece.polygon) for piece in pieces)
    return Level(outlines, tuple(map(world.plane_of, pieces)), *world.scale.measure(area, dimensions=2))


def _wall(world: World, piece: Piece) -> Wall:
    shell, scale = world.shell, world.scale
    corners = shell.points(piece.polygon, piece.plane)
    outline = corners @ plane_axes(shell.planes[piece.plane, :3]).T
    along = outline[:, 0]
    ends_from_above = world.room.deviated(corners[[along.argmin(), along.argmax()]])[..., ::2]
    width = np.linalg.norm(ends_from_above[:, 1] - ends_from_above[:, 0], axis=-1)

    openings = [each for each in world.room.openings if each.plane == piece.plane]
    area = _area(world, piece)
    open_area = sum(_overlap(each.corners, outline) for each in openings)
    tolerance = 1e-6 * shell.planes[piece.plane, 3]
    return Wall(
        piece.plane - 1,
        Surface(shell.names[piece.plane]).name.lower(),
        world.found.framing.points(piece.polygon),
        world.plane_of(piece),
        *scale.measure(width),
        *scale.measure(area, dimensions=2),
        *scale.measure(area * max(1 - open_area / area[0], 0), dimensions=2),
        _end(shell, piece, np.isclose(along, along.min(), atol=tolerance), outwards=-1),
        _end(shell, piece, np.isclose(along, along.max(), atol=tolerance), outwards=1),
        tuple(_opening(world, each) for each in openings),
    )


def _end(shell: Shell, piece: Piece, is_at_end: np.ndarray, outwards: int) -> str:
    """A wall that stops on an upright line inside the picture has a corner there, unless a nearer one hides it."""
    middle = piece.polygon[is_at_end].mean(0)
    if is_at_end.sum() < 2 or polygons.depth_inside(polygons.frame(*shell.camera.size), middle) < 1e-3:
        return PICTURE_EDGE
    own = shell.points(middle, piece.plane)
    beyond = shell.points(np.add(middle, (0.01 * outwards, 0)))
    return HIDDEN if np.linalg.norm(beyond) < 0.9 * np.linalg.norm(own) else CORNER


def _opening(world: World, found: FoundOpening) -> Opening:
    corners = world.shell.on_plane(found.corners, found.plane)
    pixels = world.found.framing.points(world.shell.camera.project(corners))
    width = world.scale.measure(world.room.length(corners[[0, 1]]))
    height = world.scale.measure(world.room.length(corners[[1, 2]]))
    return Opening(found.kind.name.lower(), world.placed(corners), pixels, *width, *height, found.whole)


def _area(world: World, piece: Piece) -> PerBox:
    corners = world.room.deviated(world.shell.points(piece.polygon, piece.plane))
    return np.linalg.norm(np.cross(corners, np.roll(corners, 1, axis=1)).sum(1), axis=-1) / 2


def _overlap(first: Float[np.ndarray, "_ 2"], second: Float[np.ndarray, "_ 2"]) -> float:
    return cv2.intersectConvexConvex(first.astype(np.float32), second.astype(np.float32))[0]
