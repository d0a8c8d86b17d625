"""The files of a result, and their content."""

import functools
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from roomnet_jax.photos import to_jpeg
from roomnet_jax.results.result import Result

_MAPS = {name: f"map_{name}.png" for name in ("coarse", "layout", "aligned", "local", "edges")}
FILES = (
    *("layout.json", "surfaces.png", "overlay.jpg", "walls.png", "room.glb", "plan.svg"),
    *("normals.png", "visible.png", "classes.png", "depth.png", *_MAPS.values()),
)
"""Every file that a result may have."""


def contents(result: Result, all_maps: bool = False) -> dict[str, Callable[[], bytes]]:
    """For each file that this result has, a function that makes it."""
    visible = result.findings.visible
    pictures: dict[str, Callable[[], Any]] = {"surfaces.png": result.surface_ids}
    if visible.normals is not None:
        pictures["normals.png"] = result.picture
    if visible.own_surface is not None:
        pictures["visible.png"] = lambda: np.uint8(255) * result.visible  # type: ignore[operator]
    if visible.classes is not None:
        pictures["classes.png"] = lambda: result.classes
    if visible.has_depth:
        pictures["depth.png"] = lambda: cv2.multiply(result.depth, 1000, dtype=cv2.CV_16U)  # type: ignore[call-overload, arg-type]
    if all_maps:
        pictures |= {_MAPS[name]: functools.partial(result.picture, name) for name in result.maps.keys() & _MAPS}

    files = {"layout.json": lambda: result.to_json().encode(), "overlay.jpg": lambda: to_jpeg(result.overlay())}
    if result.planes:
        pictures["walls.png"] = result.wall_ids
        files |= {"room.glb": result.to_glb, "plan.svg": lambda: result.to_svg().encode()}
    return files | {name: functools.partial(_png, draw) for name, draw in pictures.items()}


def _png(draw: Callable[[], np.ndarray]) -> bytes:
    """OpenCV is about twice as fast as Pillow at this."""
    picture = draw()
    ordered = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(".png", ordered, (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP))[1].tobytes()
