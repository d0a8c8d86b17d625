"""Doors and windows, as upright rectangles on their walls."""

import cv2
import numpy as np

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.classes import OWN_SURFACE, Class, is_any
from roomnet_jax.geometry.directions import plane_axes
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.reconstruction import FoundOpening
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.io import photos

_SIZE = 400  # cells along the picture's longer side
_SMALLEST = 0.002  # of the picture
_LEAST_SIZES = {Class.DOOR: (0.3, 1), Class.WINDOW: (0.2, 0.2)}
"""Width and height, over the camera's height. What is smaller is a cupboard or a stray patch."""
_FILLED = 0.55  # of the part of its rectangle that furniture does not hide
_ASKEW = np.radians(40)


def find_openings(maps, shell):
    if maps.classes is None or maps.normals is None:
        return ()
    return tuple(
        FoundOpening(w.plane, Class[k.upper()], c, bool(h))
        for w in shell.pieces
        if w.plane >= 4
        for k, c, h in on_wall(maps, shell, w, plane_axes(shell.planes[w.plane, :3]))
    )


def on_wall(visible, shell, wall, axes):
    width, height = (max(1, round(side * _SIZE / max(shell.camera.size))) for side in shell.camera.size)
    size, floor = (width, height), shell.planes[PlaneId.FLOOR, 3]
    classes, normals = (photos.resize_ids(each, size) for each in (visible.classes, visible.normals))
    rows, columns = np.nonzero(shell.plane_ids(size) == wall.plane)
    pixels = rescale(np.c_[columns, rows], size, shell.camera.size)
    places = shell.points(pixels, wall.plane) @ axes.T
    shows = is_any(classes, OWN_SURFACE)[rows, columns]
    at_border = polygons.depth_inside(polygons.frame(*size), np.c_[columns, rows]) < 2
    facing = normals[rows, columns] @ (shell.planes[wall.plane, :3] @ shell.camera.rotation)

    eye_height = floor if np.isfinite(floor) else shell.planes[wall.plane, 3] / 2
    for kind in (Class.DOOR, Class.WINDOW):
        mask = cv2.morphologyEx((classes == kind).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        # Closing joins the panes of one window.
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        labels = cv2.connectedComponents(mask)[1][rows, columns]
        taken: list[np.ndarray] = []
        for label in 1 + np.argsort(-np.bincount(labels, minlength=1)[1:]):
            own = labels == label
            if own.sum() < _SMALLEST * classes.size:
                break
            if kind == Class.DOOR and np.median(facing[own]) < np.cos(_ASKEW):  # It stands open, away from the wall.
                continue
            low, high = _extent(places[own])
            inside = ((places >= low) & (places <= high)).all(1)
            if own[inside].sum() < _FILLED * (inside & shows).sum() or any((other & inside).any() for other in taken):
                continue
            if kind == Class.DOOR and 0 < floor - high[1] < 0.6 * (floor - low[1]) < np.inf:
                high[1] = floor  # Furniture may hide its foot.
            size_in_eyes, whole = (high - low) / eye_height, not at_border[own].any()
            if (size_in_eyes > np.multiply(_LEAST_SIZES[kind], 1 if whole else 0.5)).all():
                taken.append(inside)
                yield kind.name.lower(), np.array([low, (high[0], low[1]), high, (low[0], high[1])]), whole


def _extent(places: Points) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the rectangle that points fill, with no heed to the few that stray."""
    low, high = np.percentile(places, [3, 97], axis=0)
    margin = (high - low) * 3 / 94
    return np.maximum(low - margin, places.min(0)), np.minimum(high + margin, places.max(0))
