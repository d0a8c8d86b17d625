"""Tells a 360° panorama from a photo, stands it level, and cuts it into views."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera, rotation_matrix
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.panoramas import sample
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.surveying.least_squares import Term, Unknowns
from roomnet_jax.surveying.poses import line_misses
from roomnet_jax.surveying.views import View

WORKING_WIDTH = 4096
VIEWS = 8
_FOV, _SIDE = np.radians(105), 640
_LEVEL = np.radians(6)
"""The views of a panorama that is tilted by more are cut again."""
_JOINS_UP = 1.2
_TOLERANCES = np.geomspace(8, 1.5, 8).tolist()

Network = Callable[[Photo], SceneEvidence]
Rotation = Float[np.ndarray, "3 3"]


class Panorama(NamedTuple):
    image: Photo
    rotation: Rotation
    """From the room's axes to the panorama's."""

    def colours(self, rays: Float[np.ndarray, "rows columns 3"]) -> Photo:
        return sample(self.image, cv2.transform(rays.astype(np.float32), self.rotation))


def has_panoramas_shape(size: tuple[int, int]) -> bool:
    return abs(size[0] / size[1] - 2) < 0.02


def goes_all_round(picture: Photo) -> bool:
    """Some phones take ordinary photos in a panorama's shape.

    A panorama's right side carries on into its left. Its top row is all one point, and so is its bottom row, though
    that often holds a logo.
    """
    small = cv2.resize(picture, (128, 256), interpolation=cv2.INTER_AREA).astype(np.float32)
    spreads = small.std(1).mean(1)
    top, bottom = spreads[[0, -1]] / (spreads.mean() + 1e-3)
    far_apart = np.median(np.abs(small - np.roll(small, 32, axis=1)).mean(2))
    seam = np.median(np.abs(small[:, 0] - small[:, -1]).mean(1)) / (far_apart + 1)
    return bool(top + min(bottom, 0.5) + seam < _JOINS_UP)


def views_of(image: Photo, network: Network) -> tuple[Panorama, list[View]]:
    """They are turned to the room's axes, with the middle of the panorama within 45° of the world's -z."""
    sharpest = photos.shrink(image, round(np.pi * _SIDE / np.tan(_FOV / 2) * 1.3))

    def ring(numbers: range, rotation: Rotation) -> list[View]:
        cameras = (Camera.centred(_SIDE, _SIDE, _FOV, 2 * np.pi * number / VIEWS) for number in numbers)
        return [_cut(sharpest, camera.turned_to(rotation @ camera.rotation), network) for camera in cameras]

    views = ring(range(0, VIEWS, 2), np.eye(3))
    level = _level(views)
    if level[1, 1] < np.cos(_LEVEL):
        views = ring(range(VIEWS), level)
    else:
        views += ring(range(1, VIEWS, 2), np.eye(3))
    rotation = _square_to_room(views, _level(views))
    turned = (view.camera.turned_to(rotation.T @ view.camera.rotation) for view in views)
    views = [dataclasses.replace(view, camera=camera) for view, camera in zip(views, turned, strict=True)]
    return Panorama(image, rotation), views


def _cut(image: Photo, camera: Camera, network: Network) -> View:
    photo = sample(image, camera.rays())
    return View.at_usual_height(photo, network(photo), find_segments(photo), camera)


def _level(views: list[View]) -> Rotation:
    """From a level frame to the panorama's, by the network's own pitch and roll for each view."""
    ups = [view.camera.rotation @ rotation_matrix(0, *view.evidence.camera.mean[3:])[1] for view in views]
    x, y, z = directions.unit(np.median(ups, axis=0))
    return rotation_matrix(0, np.arctan2(z, y), -np.arcsin(x))


def _square_to_room(views: list[View], level: Rotation) -> Rotation:
    """The walls' normals give the room's heading, and then its straight lines give all three angles exactly."""
    normals = np.concatenate([view.evidence.room.normals.reshape(-1, 3) @ view.camera.rotation.T for view in views])
    x, _, z = (normals @ level).T
    start = level @ rotation_matrix(np.angle(np.sum((z + 1j * x) ** 4)) / 4, 0, 0)

    ends = [view.camera.rays_through(view.segments) @ start for view in views]
    first, second = np.concatenate(ends).swapaxes(0, 1)

    def misses(angles: np.ndarray) -> np.ndarray:
        turn = rotation_matrix(*angles[:, 0])
        return line_misses(first @ turn, second @ turn)

    unknowns = Unknowns()
    angles = unknowns.add(np.zeros(3), np.radians(2))
    unknowns.solve([Term(np.tile(angles, (len(first), 1)), misses)], _TOLERANCES)
    return start @ rotation_matrix(*unknowns.values)
