"""A camera and a box as eleven numbers, drawn softly so that the picture can be differentiated.

The first five are those of `CameraEstimate`. Then come the yaw, and the log distances of five faces. Lengths in the
picture are fractions of its diagonal, measured from its centre. Cells come last in every array, which XLA vectorises
several times better.
"""

import functools

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera, ray_matrix, rotation_matrix
from roomnet_jax.geometry.maps import room_maps
from roomnet_jax.geometry.room import FACE_NORMALS, Face, Room

Parameters = Float[Array | np.ndarray, "11"]
FOCAL, CENTRE_X, CENTRE_Y, PITCH, ROLL, YAW, DISTANCES = range(7)
CENTRE = slice(CENTRE_X, CENTRE_Y + 1)
_SMALLEST_FACE = 0.001  # of the picture; less is below what the maps resolve


def rotation(parameters: Parameters) -> Float[Array, "3 3"]:
    return rotation_matrix(parameters[YAW], parameters[PITCH], parameters[ROLL], jnp)


def inverse_depths(parameters: Parameters) -> Float[Array, "5 3"]:
    """As `Room.inverse_depths`."""
    rays = rotation(parameters) @ ray_matrix(
        jnp.exp(parameters[FOCAL]), parameters[CENTRE_X], parameters[CENTRE_Y], jnp
    )
    return -FACE_NORMALS[: Face.BACK] @ rays * jnp.exp(-parameters[DISTANCES:, None])


def shares(
    parameters: Parameters, points: Float[Array, "2 cells"], softness: Float[Array, "2"]
) -> Float[Array, "5 cells"]:
    """Each face's share of each cell, from the cell's signed distance to the edges between faces."""
    planes = inverse_depths(parameters)
    edges = planes - planes[(np.arange(1, 5)[:, None] + np.arange(5)) % 5]
    edges /= jnp.sqrt(jnp.sum((edges[..., :2] * softness) ** 2, -1, keepdims=True) + 1e-12)
    a, b, c, d = (_at(edge, points) for edge in edges)
    # Some face is always at 0 or more, so the exponentials need a cap and no shift.
    odds = jnp.exp(jnp.minimum(jnp.minimum(a, b), jnp.minimum(c, d)).clip(-30, 30))
    return odds / sum(odds)


def maps(parameters: Parameters, faces: Float[Array, "5 cells"]) -> Float[Array, "9 cells"]:
    """The channels of `RoomMaps`."""
    rendered = room_maps(faces.T, FACE_NORMALS[: Face.BACK] @ rotation(parameters), jnp)
    return jnp.concatenate([each.T for each in rendered])


def log_depth(parameters: Parameters, points: Float[Array, "2 cells"]) -> Float[Array, " cells"]:
    # The derivative of `.max(0)` counts the values that equal it, which is 0 where XLA rounds them another way.
    nearness = functools.reduce(jnp.maximum, _at(inverse_depths(parameters), points))
    return -jnp.log(jnp.maximum(nearness, 1e-3))


def _at(lines: Float[Array, "lines 3"], points: Float[Array, "2 cells"]) -> Float[Array, "lines cells"]:
    return lines[:, :1] * points[0] + lines[:, 1:2] * points[1] + lines[:, 2:]


def to_room(parameters: Parameters, size: tuple[int, int]) -> Room:
    """With all five faces, and at any yaw."""
    values = np.asarray(parameters, float)
    camera = Camera.of_numbers(size, values[:YAW], yaw=float(values[YAW]))
    return Room(camera, (*np.exp(values[DISTANCES:]).tolist(), np.inf))


def seen_faces(room: Room) -> set[int]:
    """The faces that are in view, and large enough to be sure of."""
    width, height = room.camera.size
    areas = {face: polygons.area(each) / (width * height) for face, each in room.face_polygons().items()}
    large = {face for face, area in areas.items() if area > _SMALLEST_FACE}
    # The end of a corridor stays, however small: without it the other faces would run on for ever.
    return large if _least_inverse_depth(room.keeping(large)) > _least_inverse_depth(room) / 2 else set(areas)


def _least_inverse_depth(room: Room) -> float:
    planes = room.inverse_depths()
    return min((each @ planes[face, :2] + planes[face, 2]).min() for face, each in room.face_polygons().items())
