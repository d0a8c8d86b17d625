"""A reconstruction's pictures. They have the size of the photo as it was given, and lie on it."""

import cv2
import numpy as np
from jaxtyping import Bool, Float

from roomnet_jax.errors import RoomNetError
from roomnet_jax.export.overlay import draw_overlay, with_banner
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.formats.reasons import DOUBTS
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.classes import OWN_SURFACE, Class, is_any
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.reconstruction import Reconstruction
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.measuring import surfaces

Mask = Bool[np.ndarray, "height width"]


def normals(found: Reconstruction) -> Normals | None:
    if found.maps.normals is None:
        return None
    turned = found.framing.directions(found.maps.normals)
    return directions.unit(_enlarged(found, turned, found.maps.interpolate_normals))


def normal_picture(found: Reconstruction, name: str) -> Photo:
    """Of the normals, or of one of the maps that they were made from."""
    values = found.maps.normals if name == "normals" else found.maps.stages.get(name)
    if values is None:
        raise RoomNetError(f"This model gives no map called {name}.")
    colours = to_picture(2 * values - 1 if name == "edges" else found.framing.directions(values))
    return _enlarged(found, colours, interpolate=name == "normals" and found.maps.interpolate_normals)


def depth(found: Reconstruction, unit: float) -> Float[np.ndarray, "height width"] | None:
    """With each of the room's own units as `unit`."""
    return None if found.maps.depth is None else _enlarged(found, found.maps.depth * np.float32(unit), True)


def classes(found: Reconstruction) -> Ids | None:
    return None if found.maps.classes is None else _enlarged_ids(found, found.maps.classes)


def finishes(found: Reconstruction, classes: Ids | None) -> Ids | None:
    """`classes` are at full size."""
    if found.maps.finishes is None or classes is None:
        return None
    return _enlarged_ids(found, found.maps.finishes) * (classes == Class.WALL)


def own_surface(found: Reconstruction, classes: Ids | None) -> Mask | None:
    """`classes` are at full size."""
    if classes is not None:
        return is_any(classes, OWN_SURFACE)
    if found.maps.own_surface is None:
        return None
    return _enlarged_ids(found, found.maps.own_surface.view(np.uint8)).view(bool)


def surface_ids(found: Reconstruction) -> Ids:
    return found.framing.picture(found.room.shell.surface_ids() if found.room else found.layout.draw())


def surface_mask(found: Reconstruction, name: str) -> Mask:
    drawn = [surface.name.lower() for surface in found.layout.surfaces]
    surfaces.in_view(name, surfaces.planes_by_name(found.room.shell) if found.room else drawn)
    return surface_ids(found) == Surface[name.upper()]


def overlay(found: Reconstruction, picture: Photo, warnings: tuple[str, ...]) -> Photo:
    """`picture` is the photo, at any size."""
    framing = found.framing.scaled(photos.size_of(picture))
    shell = found.room.shell if found.room else None
    if shell and (shell.is_sloped or not shell.is_box):
        ids, outlines = shell.wall_ids(framing.view_size), shell.polygons_of(*shell.walls)
    else:
        ids, outlines = found.layout.draw(framing.view_size), list(found.layout.surfaces.values())
    outlines = [rescale(each, found.layout.size, framing.view_size) for each in outlines]
    drawn = draw_overlay(framing.view(picture), ids, outlines)
    doubts = [DOUBTS[code] for code in warnings if code in DOUBTS]
    return framing.picture(with_banner(drawn, doubts[0]) if doubts else drawn)


def _enlarged(found: Reconstruction, values: np.ndarray, interpolate: bool) -> np.ndarray:
    interpolation = cv2.INTER_LINEAR if interpolate else cv2.INTER_NEAREST_EXACT
    return found.framing.picture(cv2.resize(values, found.framing.view_size, interpolation=interpolation))


def _enlarged_ids(found: Reconstruction, ids: Ids) -> Ids:
    """The median smooths the steps that repeating each pixel leaves."""
    enlarged = photos.resize_ids(ids, found.framing.view_size)
    return found.framing.picture(enlarged if enlarged.shape == ids.shape else cv2.medianBlur(enlarged, 5))
