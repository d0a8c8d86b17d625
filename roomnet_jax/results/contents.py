"""The files of a result, and their content."""

import functools
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from roomnet_jax.export.pictures import depth
from roomnet_jax.formats.result_folders import STAGE_FILES
from roomnet_jax.io.photos import to_jpeg
from roomnet_jax.measuring.scale import UNKNOWN
from roomnet_jax.results.result import Result

_DEEPEST = 65.535  # metres; the most that depth.png holds


def contents(result: Result, all_maps: bool = False) -> dict[str, Callable[[], bytes]]:
    """For each file that this result has, a function that makes it."""
    maps = result.reconstruction.maps
    pictures: dict[str, Callable[[], Any]] = {"surfaces.png": result.surface_ids}
    if maps.normals is not None:
        pictures["normals.png"] = result.picture
    if maps.own_surface is not None:
        pictures["visible.png"] = lambda: np.multiply(result.visible, np.uint8(255))  # type: ignore[arg-type]
    if maps.classes is not None:
        pictures["classes.png"] = lambda: result.classes
    if maps.finishes is not None:
        pictures["finishes.png"] = lambda: result.finishes
    if maps.depth is not None:
        pictures["depth.png"] = lambda: _thousandths(result.depth)
        if (world := result.world) and (result.scale == UNKNOWN or maps.depth.max() * world.unit > _DEEPEST):
            nearest = world.room.distances[0].min()
            pictures["relative_depth.png"] = lambda: _thousandths(depth(result.reconstruction, 1 / nearest))
    if all_maps:
        pictures |= {STAGE_FILES[name]: functools.partial(result.picture, name) for name in maps.stages}

    files = {"layout.json": lambda: result.to_json().encode(), "overlay.jpg": lambda: to_jpeg(result.overlay())}
    if result.planes:
        pictures["walls.png"] = result.wall_ids
        files |= {"room.glb": result.to_glb, "plan.svg": lambda: result.to_svg().encode()}
    return files | {name: functools.partial(_png, draw) for name, draw in pictures.items()}


def _thousandths(depth: Any) -> np.ndarray:
    return cv2.multiply(depth, 1000, dtype=cv2.CV_16U)  # type: ignore[call-overload]


def _png(draw: Callable[[], np.ndarray]) -> bytes:
    """OpenCV is about twice as fast as Pillow at this."""
    picture = draw()
    ordered = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(".png", ordered, (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP))[1].tobytes()
