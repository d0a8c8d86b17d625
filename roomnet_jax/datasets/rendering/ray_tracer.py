"""Renders a `Scene`: one lamp with shadows, ambient light that fades in corners, and procedural textures."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from roomnet_jax.datasets.rendering.scenes import Box, Scene, bounds
from roomnet_jax.geometry.room import FACE_NORMALS, Face
from roomnet_jax.io.photos import Photo

Vectors = Float[np.ndarray, "3 rays"]


class Picture(NamedTuple):
    image: Photo
    depth: Float[np.ndarray, "height width"]
    normals: Float[np.ndarray, "height width 3"]
    is_furniture: Bool[np.ndarray, "height width"]


def render(scene: Scene, rng: np.random.Generator) -> Picture:
    camera = scene.room.camera
    rays = np.ascontiguousarray(camera.rays().reshape(-1, 3).T, np.float32) + np.float32(1e-9)
    inverse_depths = -FACE_NORMALS @ rays / np.array(scene.room.distances)[:, None]
    face, depth = inverse_depths.argmax(0), 1 / inverse_depths.max(0)
    normals, colour = FACE_NORMALS[face], scene.face_colours[face]
    colour[face == Face.FLOOR] *= _floor_pattern((rays * depth)[:, face == Face.FLOOR], scene, rng)[:, None]

    is_furniture = np.zeros(len(face), bool)
    reciprocal = 1 / rays
    for box in scene.boxes:
        entries, entry = _enter(box, np.zeros(3), reciprocal)
        hit = np.flatnonzero(entry < depth)
        normals[hit] = -np.eye(3)[entries[:, hit].argmax(0)] * np.sign(rays[:, hit].T)
        depth[hit], colour[hit], is_furniture[hit] = entry[hit], box.colour, box.is_furniture

    points = rays * depth
    grain = sum(np.sin(rng.normal(0, scale, 3) @ points + scale) for scale in (2, 4, 9, 20, 45, 90))
    lit = colour * (_light(points, normals.T, scene, rng) * (1 + 0.012 * grain))[:, None] * rng.uniform(0.93, 1.07, 3)
    lit = np.where(colour.max(1, keepdims=True) > 1, colour, lit)
    image = 255 * (1 - np.exp(-1.7 * lit)) ** (1 / 1.8) + rng.normal(0, 1, lit.shape)
    shape = camera.height, camera.width
    return Picture(
        image.clip(0, 255).astype(np.uint8).reshape(*shape, 3),
        depth.reshape(shape),
        (normals @ camera.rotation).reshape(*shape, 3),
        is_furniture.reshape(shape),
    )


def _enter(box: Box, origin: np.ndarray, reciprocal: Vectors) -> tuple[Vectors, Float[np.ndarray, " rays"]]:
    """Where rays from `origin` enter each of a box's three slabs, and the box itself: at infinity for a miss."""
    first, second = ((corner - origin).astype(np.float32)[:, None] * reciprocal for corner in (box.low, box.high))
    entries = np.minimum(first, second)
    entry = entries.max(0)
    return entries, np.where((entry > 0) & (entry <= np.maximum(first, second).min(0)), entry, np.inf)


def _floor_pattern(points: Vectors, scene: Scene, rng: np.random.Generator) -> Float[np.ndarray, " rays"]:
    width, length = scene.floor_tile
    column, across = np.divmod(points[0] / width, 1)
    row, along = np.divmod(points[2] / length + 0.37 * column * (width != length), 1)
    shade = rng.uniform(0.85, 1.15, (16, 16))[column.astype(int) % 16, row.astype(int) % 16]
    return shade * np.where((across * width < 0.01) | (along * length < 0.01), 0.65, 1)


def _light(points: Vectors, normals: Vectors, scene: Scene, rng: np.random.Generator) -> Float[np.ndarray, " rays"]:
    furniture = [box for box in scene.boxes if box.is_furniture]
    from_lamp = (points - scene.lamp[:, None]).astype(np.float32) + np.float32(1e-9)
    reciprocal, distance = 1 / from_lamp, np.linalg.norm(from_lamp, axis=0)
    direct = np.maximum(-(normals * from_lamp).sum(0) / distance, 0) / (1 + 0.12 * distance**2)
    for box in furniture:
        direct[_enter(box, scene.lamp, reciprocal)[1] < 0.999] = 0

    low, high = (corner[:, None] for corner in bounds(scene.room))
    clearance = np.minimum(points - low, high - points) + 10 * np.abs(normals)
    ambient = np.prod(1 - 0.3 * np.exp(-clearance / 0.3), axis=0) * (1 + rng.uniform(-0.15, 0.15, 3) @ normals)
    return rng.uniform(0.35, 0.6) * ambient + rng.uniform(0.6, 1) * direct
