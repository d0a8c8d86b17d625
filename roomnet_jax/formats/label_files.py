"""Reads `layout.json` and `surfaces.png` back, as anyone's prediction or as a label."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float
from PIL import Image

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.layout_json import FORMAT_VERSION, read_object
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room_types import ROOM_TYPES, Surface
from roomnet_jax.io.photos import opened

MAX_JSON_BYTES = 500 * 10**6  # One may hold a photo, or a whole data set's polygons.
UNKNOWN = 255  # in a mask, as in Pascal VOC
_FARTHEST = 10**6  # pixels

Reader = Callable[[Path, tuple[int, int]], np.ndarray]
"""It reads a map for a photo of this (width, height)."""


def read_json(path: Path) -> dict[str, Any]:
    return read_object(path, MAX_JSON_BYTES)


def read_layout(path: Path, size: tuple[int, int], polygons_only: bool = False) -> Layout:
    """The layout for a photo of this (width, height). `type` and `keypoints` win over `surfaces`."""
    content = read_json(path)
    if polygons_only:
        content |= {"type": None, "keypoints": None}
    try:
        return _layout(content, size)
    except RoomNetError as error:
        raise RoomNetError(f"{path}: {error}") from None


def _layout(content: dict[str, Any], size: tuple[int, int]) -> Layout:
    if content.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise RoomNetError(f"format_version is {content['format_version']!r}, and this release reads {FORMAT_VERSION}")
    if isinstance(image := content.get("image"), dict):
        check_size((image.get("width", size[0]), image.get("height", size[1])), size)

    room_type, keypoints = content.get("type"), content.get("keypoints")
    if room_type is not None or keypoints is not None:
        if isinstance(room_type, bool) or room_type is None or room_type not in range(len(ROOM_TYPES)):
            raise RoomNetError(f"type must be a whole number from 0 to 10, not {json.dumps(room_type)}")
        points, expected = _points(keypoints, "keypoints"), ROOM_TYPES[int(room_type)].size
        if len(points) != expected:
            raise RoomNetError(f"type {room_type} has {expected} keypoints, not {len(points)}")
        return Layout.from_keypoints(*size, int(room_type), points)

    names = {surface.name.lower(): surface for surface in Surface}
    surfaces = content.get("surfaces")
    if not isinstance(surfaces, dict) or not any(surfaces.values()) or not surfaces.keys() <= names.keys():
        raise RoomNetError(f"it needs type and keypoints, or surfaces named {', '.join(names)}")
    return Layout(*size, {names[name]: _points(polygon, name) for name, polygon in surfaces.items() if polygon})


def check_size(stated: tuple[Any, Any], size: tuple[int, int]) -> None:
    if stated != size:
        raise RoomNetError(f"it is for a photo of {stated[0]!r}×{stated[1]!r}, and the photo is {size[0]}×{size[1]}")


def _points(value: Any, name: str) -> Points:
    problem = RoomNetError(f"{name} must be a list of [x, y] pairs of numbers")
    try:
        points = np.array(value, float)
    except TypeError, ValueError, OverflowError:
        raise problem from None
    if points.shape[1:] != (2,) or not (np.abs(points) < _FARTHEST).all():
        raise problem
    return points


def read_mask(path: Path, size: tuple[int, int]) -> Ids:
    """A picture of region ids for a photo of this (width, height): grey, palette, or RGB with equal channels."""
    with opened(path) as image:
        check_size(image.size, size)
        return _ids(image)


def read_depth(path: Path, size: tuple[int, int]) -> Float[np.ndarray, "height width"]:
    """In metres, from a picture of millimetres for a photo of this (width, height)."""
    with opened(path) as image:
        if image.size != size or not image.mode.startswith("I"):
            raise RoomNetError(f"a depth map is 16-bit grey, and has the photo's size of {size[0]}×{size[1]}")
        return np.asarray(image, np.float32) / 1000


def _ids(image: Image.Image) -> Ids:
    if image.mode == "P":
        colours = np.reshape(image.getpalette() or [], (-1, 3))[np.asarray(image)]
        # An editor that saves a grey mask with a palette keeps the greys, and renumbers the entries.
        is_grey_ids = (colours == colours[..., :1]).all() and np.isin(colours, [0, *Surface, UNKNOWN]).all()
        return colours[..., 0].astype(np.uint8) if is_grey_ids else np.asarray(image)
    pixels = np.atleast_3d(np.asarray(image))[..., : 3 if image.mode.startswith("RGB") else 1]
    if (pixels != pixels[..., :1]).any() or pixels.max() > 255:
        raise RoomNetError("a mask holds one small id for each pixel, and this is a colour or 16-bit picture")
    return pixels[..., 0].astype(np.uint8)
