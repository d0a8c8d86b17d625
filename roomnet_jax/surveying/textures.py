"""A whole room's surfaces, each with its pictures laid on it. What no picture shows is plain."""

from collections.abc import Iterator

import cv2
import numpy as np
import shapely
from jaxtyping import Float

from roomnet_jax.export.glb import Face
from roomnet_jax.geometry.camera import rescaling
from roomnet_jax.geometry.directions import plane_axes
from roomnet_jax.io.photos import Photo, size_of
from roomnet_jax.surveying.panoramas import Panorama
from roomnet_jax.surveying.room import WholeRoom

_DENSITY, _LONGEST = 256, 1536  # pixels to a camera height, and to a side
_COARSE = 6
"""Which picture shows a place is decided for squares of this many pixels."""
_PLAIN = 200


def faces(room: WholeRoom, panorama: Panorama | None, metres_per_unit: float) -> Iterator[Face]:
    """In metres, with the floor at y = 0."""
    for name, normal, outline in _surfaces(room):
        axes = plane_axes(normal)
        places = outline @ axes.T
        low, extent = places.min(0), np.ptp(places, axis=0)
        width, height = np.ceil(extent * min(_DENSITY, _LONGEST / extent.max())).astype(int).tolist()
        steps = axes * (extent / (width, height))[:, None]
        to_world = np.c_[steps.T, low @ axes + steps.sum(0) / 2 + normal * (outline[0] @ normal)]

        triangles = shapely.orient_polygons(
            shapely.constrained_delaunay_triangles(shapely.Polygon(places)), exterior_cw=True
        )
        corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
        points = corners @ axes + normal * (outline[0] @ normal) + (0, 1, 0)
        texture = _texture(room, panorama, to_world, normal, (width, height))
        indices = np.arange(len(points)).reshape(-1, 3)
        yield Face(name, points * metres_per_unit, indices, normal, (corners - low) / extent, texture)


def _surfaces(room: WholeRoom) -> Iterator[tuple[str, np.ndarray, Float[np.ndarray, "points 3"]]]:
    """An open plan's floor and ceiling end on the lines from its last corners to the camera."""
    plan = room.corners if room.is_closed else np.vstack([room.corners, (0, 0)])
    if shapely.Polygon(plan).is_valid:
        yield "floor", np.array([0.0, 1, 0]), np.insert(plan, 1, -1, axis=1)
        yield "ceiling", np.array([0.0, -1, 0]), np.insert(plan, 1, room.ceiling, axis=1)
    for wall, length in enumerate(room.lengths):
        corners = room.on_wall(wall, length * np.array([0, 1, 1, 0]), room.height * np.array([1, 1, 0, 0]))
        yield f"wall_{wall + 1}", room.normal(wall), corners


def _texture(
    room: WholeRoom, panorama: Panorama | None, to_world: np.ndarray, normal: np.ndarray, size: tuple[int, int]
) -> Photo:
    """`to_world` takes the texture's pixels (x, y, 1) to their points."""
    coarse = max(2, size[0] // _COARSE), max(2, size[1] // _COARSE)
    points = _points(to_world @ rescaling(coarse, size), coarse)
    if panorama:
        layers = [(panorama.colours(_points(to_world, size)), _shown(room, np.zeros(3), points, normal))]
    else:
        layers = list(_layers(room, to_world, points, normal, size))

    total = np.zeros(coarse[::-1], np.float32)
    texture: np.ndarray = np.full((*size[::-1], 3), _PLAIN, np.uint8)
    for colours, weight in layers:
        total += weight
        share = cv2.resize(weight / np.maximum(total, 1e-30), size)
        texture = cv2.blendLinear(colours, texture, share, 1 - share)
    return texture


def _layers(
    room: WholeRoom, to_world: np.ndarray, points: np.ndarray, normal: np.ndarray, size: tuple[int, int]
) -> Iterator[tuple[Photo, np.ndarray]]:
    """Each photo's colours, and its weight. That falls steeply towards its border, so that seams are narrow."""
    for view in room.views:
        camera = view.camera
        inside = camera.from_border(camera.pixels_and_depths(points - view.position)[0]) / min(camera.size)
        weight = (inside.clip(0) ** 8).astype(np.float32)
        if weight.any():
            from_eye = to_world - np.outer(view.position, (0, 0, 1))
            to_photo = rescaling(camera.size, size_of(view.photo)) @ np.linalg.inv(camera.pixel_to_ray) @ from_eye
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            colours = cv2.warpPerspective(view.photo, to_photo, size, None, flags, cv2.BORDER_REPLICATE)
            yield colours, weight * _shown(room, view.position, points, normal)


def _shown(room: WholeRoom, eye: np.ndarray, points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """It reaches a little beyond what shows, so that no plain rim is left along the floor's edge."""
    shows = room.shows(eye, points) & ((eye - points[0, 0]) @ normal > 0)
    return cv2.dilate(shows.astype(np.float32), np.ones((5, 5), np.uint8))


def _points(to_world: np.ndarray, size: tuple[int, int]) -> Float[np.ndarray, "height width 3"]:
    across, down, start = to_world.T.astype(np.float32)
    return (start + np.outer(np.arange(size[1], dtype=np.float32), down))[:, None] + np.outer(
        np.arange(size[0], dtype=np.float32), across
    )
