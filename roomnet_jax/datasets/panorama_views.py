"""What a camera sees in a panorama's room, with the plane under every pixel. The room may be reshaped on the way."""

import dataclasses
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.datasets.cameras import random_aspect
from roomnet_jax.datasets.floor_plans import Panorama
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.panoramas import sample
from roomnet_jax.geometry.plans import Plan
from roomnet_jax.geometry.shell import Planes, Shell
from roomnet_jax.io.photos import Photo

_BAND = 0.3  # metres; the top of the walls, which is stretched up to meet a sloping ceiling


@dataclasses.dataclass(frozen=True)
class Reshaping:
    stretch: tuple[float, float] = (1, 1)
    """Along x and z."""
    slope: float = 0
    """Of the ceiling, which rises along `heading` to a ridge."""
    heading: tuple[int, int] = (1, 0)
    ridge: float = 1
    """0 puts the ridge in the middle of the room, and 1 at its far side."""


class Seen(NamedTuple):
    image: Photo
    ids: UInt8[np.ndarray, "rows columns"]
    planes: Planes


def random_view(panorama: Panorama, rng: np.random.Generator, fov: float, pitch: float, roll: float) -> Camera:
    """`fov` is along the longer side. People aim across a room, so most views look at a corner, and often a far one."""
    odds = np.linalg.norm(panorama.corners, axis=1) ** 1.5
    x, z = rng.choice(panorama.corners, p=odds / odds.sum())
    yaw = np.arctan2(-x, -z) + rng.normal(0, 0.35 if rng.random() < 0.75 else 3)
    aspect = random_aspect(rng)
    width, height = round(640 * min(aspect, 1)), round(640 / max(aspect, 1))
    return Camera(width, height, 320 / np.tan(fov / 2), (width - 1) / 2, (height - 1) / 2, yaw, pitch, roll)


class ExactView(NamedTuple):
    room: str
    image: Photo
    truth: Shell
    """It is a box if one box can explain the view."""


def exact_views(
    panoramas: Iterable[Panorama],
    count: int,
    fovs: tuple[float, float] = (55, 100),
    principal_height: float | None = None,
) -> Iterator[ExactView]:
    """The same views on every call. With a `principal_height`, as a share of the picture's, they are level."""
    for panorama in panoramas:
        rng = np.random.default_rng(zlib.crc32(panorama.name.encode()))
        plan = Plan.level(panorama.corners, panorama.floor, panorama.ceiling)
        for _ in range(count):
            angles = np.radians([rng.uniform(*fovs), rng.normal(-6, 7), rng.normal(0, 1.5)])
            camera = Camera.centred(640, 480, angles[0], random_view(panorama, rng, *angles).yaw, *angles[1:])
            if principal_height:
                camera = dataclasses.replace(camera, cy=480 * principal_height - 0.5, pitch=0, roll=0)
            yield ExactView(panorama.name, look(panorama, camera.rays()).image, plan.shell(camera))


def look(panorama: Panorama, rays: Float[np.ndarray, "rows columns 3"], reshaping: Reshaping | None = None) -> Seen:
    shape = reshaping or Reshaping()
    corners = panorama.corners * shape.stretch
    plan = Plan.level(corners, panorama.floor, panorama.ceiling)
    if shape.slope:
        plan = Plan(corners, panorama.floor, _roof(corners, panorama.ceiling, shape))
    ids, reach = plan.cast(rays)

    x, y, z = cv2.split(rays.astype(np.float32) * reach[..., None])
    if shape.slope:
        top = np.minimum(*((a * x + c * z + d) / -b for a, b, c, d in plan.ceiling))
        band = panorama.ceiling - _BAND
        y = np.where(y > band, band + (y - band) * _BAND / np.maximum(top - band, _BAND), y)
    to_panorama = panorama.rotation / (shape.stretch[0], 1, shape.stretch[1])
    points = cv2.transform(np.dstack([x, y, z]).astype(np.float32), to_panorama)
    return Seen(sample(panorama.image, points), ids, plan.planes)


def _roof(corners: np.ndarray, eaves: float, shape: Reshaping) -> Float[np.ndarray, "2 4"]:
    reach = corners @ shape.heading
    start, end = reach.min(), reach.max() + shape.ridge * np.ptp(reach)
    slope = min(shape.slope, 3.5 / (end - start))
    dx, dz = slope * np.array(shape.heading)
    return np.array([[dx, -1, dz, eaves - slope * start], [-dx, -1, -dz, eaves + slope * end]]) / np.hypot(slope, 1)
