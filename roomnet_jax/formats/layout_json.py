"""`layout.json`: its records, and their text. docs/outputs.md describes each key.

A key with a default is one that an earlier release did not write.
"""

import dataclasses
import json
import re
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from jaxtyping import Float

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.framing import Region

FORMAT_VERSION = 1
NAME = "layout.json"
_LARGEST = 10**7  # bytes

Range = tuple[float, float]
"""It holds the truth nine times in ten."""
Polygon = Float[np.ndarray, "points 2"]


@dataclasses.dataclass(frozen=True)
class ModelInfo:
    version: str
    """Of the package."""
    weights: str
    """`shipped`, or the name of the run's folder."""
    sha256: str
    """The start of the digest of the model's file."""


@dataclasses.dataclass(frozen=True)
class ImageInfo:
    path: str | None
    width: int
    height: int
    region: Region | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class Plane:
    """The points p of the world with normal·p + offset = 0. The normal points into the room."""

    normal: Float[np.ndarray, "3"]
    offset: float
    polygon: Float[np.ndarray, "points 3"]


@dataclasses.dataclass(frozen=True, eq=False)
class CameraInfo:
    K: Float[np.ndarray, "3 3"]
    world_to_camera: Float[np.ndarray, "4 4"]
    horizontal_fov_deg: float
    pitch_deg: float
    roll_deg: float
    yaw_deg: float
    height_m: float | None
    height_range_m: Range | None = None
    fov_source: str = "picture"

    @property
    def projection(self) -> Float[np.ndarray, "3 4"]:
        """From a point (x, y, z, 1) of the world to its pixel (x, y, 1), times its depth."""
        return self.K @ self.world_to_camera[:3]

    @property
    def position(self) -> Float[np.ndarray, "3"]:
        return -self.world_to_camera[:3, 3] @ self.world_to_camera[:3, :3]

    def project(self, points: Float[np.ndarray, "points 3"]) -> Polygon:
        projected = np.c_[points, np.ones(len(points))] @ self.projection.T
        return projected[:, :2] / projected[:, 2:]


@dataclasses.dataclass(frozen=True)
class RoomSize:
    height_m: float | None = None
    height_range_m: Range | None = None
    width_m: float | None = None
    width_range_m: Range | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class Opening:
    kind: str
    corners: Float[np.ndarray, "4 3"]
    """In the world: top left, top right, bottom right, bottom left."""
    polygon: Polygon
    """The same corners in the photo."""
    width_m: float | None
    width_range_m: Range | None
    height_m: float | None
    height_range_m: Range | None
    whole: bool
    """False if it reaches the edge of the picture, and may be larger."""


@dataclasses.dataclass(frozen=True, eq=False)
class Wall:
    """Its sizes are those of the part in view. Furniture in front of it takes nothing from them."""

    id: int
    surface: str
    polygon: Polygon
    plane: Plane
    width_m: float | None
    width_range_m: Range | None
    area_m2: float | None
    area_range_m2: Range | None
    net_area_m2: float | None
    net_area_range_m2: Range | None
    left_end: str
    right_end: str
    openings: tuple[Opening, ...]


@dataclasses.dataclass(frozen=True, eq=False)
class Level:
    """The floor or the ceiling, as convex pieces."""

    polygons: tuple[Polygon, ...]
    pieces: tuple[Plane, ...]
    area_in_view_m2: float | None
    area_in_view_range_m2: Range | None


@dataclasses.dataclass(frozen=True)
class PictureScale:
    """The scale that the picture alone suggests."""

    factor: float
    """Times the file's lengths, it gives metres."""
    spread: float
    """The standard deviation of its logarithm."""


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class LayoutRecord:
    """There is no 3D room for a picture that is no room, nor from a keypoint decoder."""

    model: ModelInfo | None = None
    image: ImageInfo
    type: int | None
    keypoints: Float[np.ndarray, "points 2"] | None
    surfaces: dict[str, Polygon]
    planes: dict[str, Plane] | None
    camera: CameraInfo | None
    scale: str
    scale_wall: str | None
    room: RoomSize
    confidence: float | None
    warnings: tuple[str, ...]
    reasons: tuple[str, ...]
    walls: tuple[Wall, ...] | None = None
    floor: Level | None = None
    ceiling: Level | None = None
    picture_scale: PictureScale | None = None

    def to_dict(self) -> dict[str, Any]:
        """The content of `layout.json`."""
        return to_dict(self, LayoutRecord, FORMAT_VERSION)

    def to_json(self) -> str:
        """The text of `layout.json`."""
        return to_text(self.to_dict())


def to_dict(record: Any, kind: Any, version: int) -> dict[str, Any]:
    """A record's fields, as far as the dataclass `kind` has them."""
    keys = {field.name: getattr(record, field.name) for field in dataclasses.fields(kind)}
    content = msgspec.to_builtins({"format_version": version} | keys, enc_hook=lambda array: array.tolist())
    return json.loads(json.dumps(content))  # With lists for its tuples.


def to_text(content: dict[str, Any]) -> str:
    """Each point is on one line, so that it is easy to correct."""
    text = json.dumps(content, indent=2, allow_nan=False)
    return re.sub(r"\[\n[-+\d.e,\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text) + "\n"


def read(path: Path) -> LayoutRecord:
    content = read_object(path, _LARGEST)
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise RoomNetError(f"{path} was written by a newer roomnet-jax. Upgrade to open it.")
    try:
        return msgspec.convert(content, LayoutRecord, strict=False, dec_hook=_array)
    except msgspec.ValidationError as error:
        raise RoomNetError(f"{path} is damaged, or is not a result of roomnet predict ({error}).") from error


def read_object(path: Path, most_bytes: int) -> dict[str, Any]:
    """Any JSON object, in UTF-8 or UTF-16."""
    if path.stat().st_size > most_bytes:
        raise RoomNetError(f"{path}: larger than the limit of {most_bytes // 10**6} MB")
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise RoomNetError(f"{path}: not valid JSON ({error})") from error
    if not isinstance(content, dict):
        raise RoomNetError(f"{path}: not a JSON object")
    return content


def _array(_: type, value: Any) -> np.ndarray | None:
    """msgspec checks its shape against the field's."""
    if value is None:
        return None
    array = np.array(value, float)
    if not np.isfinite(array).all():
        raise ValueError("Expected finite numbers")
    return array
