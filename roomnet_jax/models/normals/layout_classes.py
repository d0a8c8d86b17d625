"""The global network's layout classes: k-medoids over views of the training rooms, each as a small map of normals."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.room import Room
from roomnet_jax.models.normals.networks import COARSE

Layouts = Float[np.ndarray, "layouts 20 20 3"]


def learn_layouts(rooms: Sequence[Room], views: int, classes: int) -> Layouts:
    """The views are 4:3 and about as wide and as tilted as a Kinect's."""
    if not rooms or views < classes:
        raise RoomNetError(f"{classes} layout classes need a data set with boxes, and at least as many views of them.")
    rng, maps = np.random.default_rng(0), []
    for view in range(views):
        angles = np.radians([rng.uniform(55, 72), rng.uniform(-180, 180), rng.normal(-11, 8), rng.normal(0, 2)])
        room = dataclasses.replace(rooms[view % len(rooms)], camera=Camera.centred(640, 480, *angles))
        maps.append(directions.resize(room.normal_map((2 * COARSE, 2 * COARSE)), (COARSE, COARSE)))
    return np.array(maps)[k_medoids(_distances(np.array(maps), np.array(maps)), classes, rng)]


def nearest_layout(layouts: Layouts, normals: Normals) -> int:
    rows = layouts.reshape(len(layouts), -1)
    target = directions.resize(normals, (COARSE, COARSE)).ravel()
    # The squared distance, less the part that all layouts share. This runs for every training sample.
    distances = np.einsum("ij,ij->i", rows, rows) - 2 * np.einsum("ij,j->i", rows, target)
    return int(distances.argmin())


def k_medoids(
    distances: Float[np.ndarray, "points points"], count: int, rng: np.random.Generator
) -> Int[np.ndarray, " count"]:
    """Starts as k-means++ does, then moves each medoid to the middle of its cluster until none moves."""
    medoids = rng.integers(len(distances), size=count)
    nearest = distances[medoids[0]].astype(float)
    for index in range(1, count):
        chances = nearest**2 + 1e-12
        medoids[index] = rng.choice(len(distances), p=chances / chances.sum())
        nearest = np.minimum(nearest, distances[medoids[index]])
    for _ in range(100):
        before, clusters = medoids.copy(), distances[medoids].argmin(0)
        for index in np.unique(clusters):
            members = np.flatnonzero(clusters == index)
            medoids[index] = members[distances[np.ix_(members, members)].sum(1).argmin()]
        if (medoids == before).all():
            break
    return medoids


def _distances(first: Layouts, second: Layouts) -> Float[np.ndarray, "first second"]:
    a, b = first.reshape(len(first), -1), second.reshape(len(second), -1)
    return np.sqrt(np.maximum(np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T, 0))
