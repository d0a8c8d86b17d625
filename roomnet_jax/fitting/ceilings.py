"""Finds a sloping ceiling, as one plane or two."""

import cv2
import numpy as np

from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera, cell_centres, rotation_matrix
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.shell import NOWHERE, Planes

_LEAST_SLOPE = np.radians(3.5)
"""The network hedges: it tilts a real slope by far less than its true angle, and a level ceiling by under 2°."""
_ERROR_PER_ROLL = 0.35
"""The more a photo is rolled, the less sure the network is of which way is up."""
_LEAST_AREA = 0.025  # of the picture
_DOWNHILL = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])


def slopes(evidence: SceneEvidence) -> bool:
    """By the model's own normals and camera, so that it is known before the fit."""
    pitch, roll = evidence.camera.mean[3:]
    up = rotation_matrix(0, pitch, roll)[1]
    least = max(_LEAST_SLOPE, _ERROR_PER_ROLL * abs(roll))
    is_tilted = directions.unit(evidence.room.normals) @ up > -np.cos(least)
    is_ceiling = _sure_ceiling(evidence)
    return bool((is_tilted & is_ceiling).mean() > max(_LEAST_AREA, 0.3 * is_ceiling.mean()))


def without_ceiling(evidence: SceneEvidence) -> np.ndarray:
    """A weight for each cell that leaves out the ceiling and the walls' tops, which would tilt a box's camera."""
    ceiling = (evidence.room.classes[..., 2] > 0.1).astype(np.uint8)
    return 1.0 - cv2.dilate(ceiling, np.ones((len(ceiling) // 16 * 2 + 1,) * 2, np.uint8))


def fit_planes(evidence: SceneEvidence, camera: Camera, eaves: np.ndarray, depth_offset: float) -> Planes:
    """Two rows of `Planes`. `eaves` are points where the walls meet the ceiling, measured from the camera.

    Each plane is level, or falls along one of the room's axes.
    """
    is_ceiling = _sure_ceiling(evidence)
    normals = directions.unit(evidence.room.normals)[is_ceiling] @ camera.rotation.T
    rays = cell_centres(*camera.size, *is_ceiling.shape[::-1])[is_ceiling] @ camera.pixel_to_ray.T
    points = rays * np.exp(evidence.room_depth[is_ceiling] - depth_offset)[:, None]

    leaning = normals @ _DOWNHILL.T
    ways = np.where(leaning.max(1) > np.sin(_LEAST_SLOPE * 0.7), leaning.argmax(1), len(_DOWNHILL))
    areas = np.bincount(ways) / is_ceiling.size
    planes = []
    largest, *others = np.argsort(-areas)
    for way in [largest, *(second for second in others[:1] if areas[second] > _LEAST_AREA / 2)]:
        normal = np.array([0.0, -1, 0])
        if way < len(_DOWNHILL):
            normal = directions.unit(
                normal + np.median(leaning[ways == way, way] / -normals[ways == way, 1]) * _DOWNHILL[way]
            )
        planes.append((*normal, np.median(points[ways == way] @ -normal)))
    return np.array([*_on_eaves(np.array(planes), eaves), NOWHERE][:2])


def _on_eaves(planes: Planes, eaves: np.ndarray) -> Planes:
    """The edge along the walls tells a plane's height and slope more exactly than the depth does."""
    planes = planes.copy()
    owner = (eaves @ -planes[:, :3].T / planes[:, 3]).argmax(1)
    for number, (*normal, distance) in enumerate(planes):
        own, across = eaves[owner == number], directions.unit(np.array(normal) * (1, 0, 1))
        if len(own) < 6:
            continue
        # height = slope × run + rise, with the slope drawn towards that of the normals.
        slope = np.hypot(normal[0], normal[2]) / -normal[1]
        design, stiffness = np.c_[own @ across, np.ones(len(own))], 0.15 * distance * len(own) ** 0.5
        slope, rise = np.linalg.lstsq(np.r_[design, [[stiffness, 0]]], np.r_[own[:, 1], stiffness * slope])[0]
        if rise > 0:
            planes[number] = np.r_[slope * across - (0, 1, 0), rise] / np.hypot(slope, 1)
    return planes


def _sure_ceiling(evidence: SceneEvidence) -> np.ndarray:
    return evidence.room.classes[..., 2] > 0.95
