"""Random views of a panorama or a photo, with every label that it has carried over."""

import dataclasses
from typing import Any, NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.datasets import panorama_views
from roomnet_jax.datasets.cameras import barrel_pixels
from roomnet_jax.datasets.floor_plans import Panorama
from roomnet_jax.datasets.panorama_views import Reshaping
from roomnet_jax.datasets.views import random_crop
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.maps import plane_maps
from roomnet_jax.scene.shape import EDGE_BLUR, NOT_A_ROOM, ROOM_STRIDE, VISIBLE_STRIDE
from roomnet_jax.scene.training.sources import ANY_FURNITURE, PhotoSource, Trust

_PANORAMA_TRUST = Trust(lens=1, tilt=1, room_metres=0.3, metres=0.3)
# NYUv2's "other" includes whatever nobody labelled, walls among it. Openings are rare, and matter most.
_CLASS_WEIGHTS = {Class.OTHER: 0.35, Class.DOOR: 1.5, Class.WINDOW: 1.5, Class.MIRROR: 1.5}
_ONE_HOT = np.eye(ANY_FURNITURE + 1, dtype=np.float16)[:, 1:-1] * np.array(
    [_CLASS_WEIGHTS.get(c, 1) for c in Class], np.float16
)
_TURNED = 0.025  # of the views
_MIRROR = np.array([-1, 1, 1], np.float16)

Maps = dict[str, np.ndarray]


class View(NamedTuple):
    """The maps are named as in `SceneModel.outputs`. Each `*_known` is a weight from 0 to 1 for every cell."""

    image: Any
    aspect: Any
    camera: Any
    barrel: Any
    kind: Any
    trust: Trust
    maps: Maps


def of_panorama(panorama: Panorama, side: int, rng: np.random.Generator) -> View:
    slope = rng.uniform(0.15, 0.55) * (rng.random() < 0.13)
    barrel = rng.uniform(0.05, 0.7) * (rng.random() < 0.06)
    fov = rng.uniform(72, 112) if slope else rng.triangular(45, 76, 116)
    fov = rng.normal(80 + 80 * barrel, 7) if barrel else fov
    pitch = rng.normal(3 if slope else -6, 8) if rng.random() < 0.85 else rng.uniform(-35, 28)
    roll = rng.normal(0, 1.7 if rng.random() < 0.85 else 6)
    camera = panorama_views.random_view(panorama, rng, *np.radians([fov, pitch, roll]))
    if rng.random() < 0.22:  # Cropped, or with its verticals straightened as in a listing.
        right, down = rng.normal((0, 0.03 if slope else -0.03), (0.045, 0.06)) * np.hypot(*camera.size)
        tilt = rng.choice([0, 0.1, 1])
        shifted = {"cx": camera.cx + right, "cy": camera.cy + down}
        camera = dataclasses.replace(camera, **shifted, pitch=tilt * camera.pitch, roll=tilt * camera.roll)

    heading = ((1, 0), (0, 1), (-1, 0), (0, -1))[rng.integers(4)]
    reshaping = Reshaping(tuple(np.exp(rng.normal(0, 0.13, 2))), slope, heading, np.clip(rng.uniform(-0.7, 2), 0, 1))
    image, ids, planes = panorama_views.look(panorama, rays(camera, side, barrel), reshaping)
    maps = _room_maps(ids, planes, camera, barrel)
    return _finished(image, maps, camera, barrel, _PANORAMA_TRUST, rng)


def of_photo(source: PhotoSource, side: int, rng: np.random.Generator) -> View:
    old = source.camera
    camera = old if rng.random() < 0.22 else random_crop(old, rng)
    barrel = rng.uniform(0.05, 0.45) * (rng.random() < 0.025)
    rotation = np.float32(old.rotation.T @ camera.rotation)
    zoom = _log_focal(camera) - _log_focal(old)

    def cut(stride: int) -> tuple[Any, np.ndarray]:
        """A function that reads a map of the source at the view's cells, and what the view adds to a log depth."""
        x, y, nearer = cv2.split(cv2.transform(rays(camera, side // stride, barrel), np.linalg.inv(old.pixel_to_ray)))
        across, down = (x / nearer + 0.5) / old.width, (y / nearer + 0.5) / old.height

        def read(values: np.ndarray, how: int = cv2.INTER_LINEAR) -> np.ndarray:
            columns, rows = across * values.shape[1] - 0.5, down * values.shape[0] - 0.5
            values = values.astype(np.float32) if values.dtype == np.float16 else values
            return cv2.remap(values, columns, rows, how, borderMode=cv2.BORDER_REPLICATE)

        return read, -np.log(nearer) - zoom

    (pixels, _), (cells, deeper) = cut(1), cut(VISIBLE_STRIDE)
    maps: Maps = {}
    if taught := source.taught():
        coarse, coarse_deeper = cut(ROOM_STRIDE)
        maps |= {name: coarse(taught[name]) for name in ("room_classes", "room_edges")}
        maps["room_normals"] = coarse(taught["room_normals"]) @ rotation
        maps["room_depth"] = coarse(taught["room_depth"]) + coarse_deeper
        maps["normals"] = directions.unit(cells(taught["normals"]) @ rotation)
        maps["depth"] = cells(taught["depth"]) + deeper
        maps["classes"] = np.dstack([cells(part) for part in np.split(taught["classes"], 4, -1)]) / np.float32(255)
        maps |= {"room_known": np.ones_like(coarse_deeper)} | dict.fromkeys(
            ("normals_known", "depth_known"), 0 * deeper + 1
        )

    # What people labelled or a sensor measured wins over the teacher.
    if source.planes is not None:
        maps |= _room_maps(pixels(source.plane_ids, cv2.INTER_NEAREST), source.planes, camera, barrel)
    if source.depth.any():
        depth = cells(source.depth, cv2.INTER_NEAREST)
        maps["depth"], maps["depth_known"] = np.log(np.maximum(depth, 0.1)) - _log_focal(old) + deeper, depth > 0
        maps["normals"] = directions.unit(cells(source.normals) @ rotation)
        maps["normals_known"] = cells(source.normals, cv2.INTER_NEAREST).any(-1)
    if source.classes.any():
        classes = cells(source.classes, cv2.INTER_NEAREST)
        maps["classes"], maps["furniture"] = _ONE_HOT[classes], classes == ANY_FURNITURE
    view = _finished(pixels(source.image), maps, camera, barrel, source.trust, rng)
    return view if source.is_room else view._replace(kind=np.int32(NOT_A_ROOM))


def rays(camera: Camera, side: int, barrel: float = 0) -> Float[np.ndarray, "side side 3"]:
    """In the world, at depth 1, for the picture squashed to a square. `barrel` is as in the network's `Outputs`."""
    return cv2.transform(barrel_pixels(camera.size, (side, side), barrel), camera.pixel_to_ray)


def _log_focal(camera: Camera) -> float:
    return float(np.log(camera.focal / np.hypot(*camera.size)))


def _room_maps(ids: np.ndarray, planes: np.ndarray, camera: Camera, barrel: float) -> Maps:
    """The empty room's targets, from the plane under each pixel."""
    grid = len(ids) // ROOM_STRIDE
    room = plane_maps(ids, planes[:, :3] @ camera.rotation, grid, EDGE_BLUR)
    under = planes[ids[ROOM_STRIDE // 2 :: ROOM_STRIDE, ROOM_STRIDE // 2 :: ROOM_STRIDE]]
    approach = -(under[..., :3] * rays(camera, grid, barrel)).sum(-1)
    return {
        "room_classes": room.classes,
        "room_edges": room.edges,
        "room_normals": room.normals,
        "room_depth": np.log((under[..., 3] / np.maximum(approach, 1e-3)).clip(0.2, 30)) - _log_focal(camera),
        "room_known": room.classes.sum(-1),
    }


def _finished(image: Any, maps: Maps, camera: Camera, barrel: float, trust: Trust, rng: np.random.Generator) -> View:
    """Fills in the maps that are not known, mirrors half of the views, and turns a few on their side or head."""
    coarse, fine = ((len(image) // stride,) * 2 for stride in (ROOM_STRIDE, VISIBLE_STRIDE))
    shapes = dict.fromkeys(("room_classes", "room_edges", "room_normals"), (*coarse, 3))
    shapes |= {"normals": (*fine, 3), "classes": (*fine, len(Class))}
    flat = {"room_depth": coarse, "room_known": coarse} | dict.fromkeys(
        ("depth", "depth_known", "normals_known", "furniture"), fine
    )
    maps = {name: np.float16(maps.get(name, np.zeros(shape, bool))) for name, shape in (shapes | flat).items()}  # type: ignore[misc]

    if rng.random() < 0.5:
        image, camera = image[:, ::-1], camera.mirrored()
        maps = {
            name: each[:, ::-1] * _MIRROR if name.endswith("normals") else each[:, ::-1] for name, each in maps.items()
        }
    # A turned view teaches only its kind, so its maps can stay as they are.
    turns = int(rng.integers(1, 4)) if rng.random() < _TURNED else 0
    aspect = (camera.width / camera.height) ** (-1 if turns % 2 else 1)

    offset = (np.array([camera.cx, camera.cy]) - (np.array(camera.size) - 1) / 2) / np.hypot(*camera.size)
    numbers = np.array([_log_focal(camera), *offset, camera.pitch, camera.roll], np.float32)
    trust = Trust(*map(np.float32, trust))
    return View(np.rot90(image, turns), np.float32(aspect), numbers, np.float32(barrel), np.int32(turns), trust, maps)
