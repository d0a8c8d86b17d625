"""The result for one photo. Its fields are the keys of `layout.json`, which docs/outputs.md describes."""

import dataclasses
import functools
import json
import numbers
import re
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
from jaxtyping import Bool, Float, UInt8

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import photos, world
from roomnet_jax.formats.flat import Flat, flatten
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.formats.overlay import draw_overlay, with_banner
from roomnet_jax.formats.photos import Photo
from roomnet_jax.formats.reasons import DOUBTS, NO_ROOM, REASONS
from roomnet_jax.formats.world import UNKNOWN, CameraInfo, Plane, RoomSize
from roomnet_jax.geometry import masks, polygons
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.known import Known
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.room_types import Surface

FORMAT_VERSION = 1
_LONGEST_FLAT = 8192
_NO_BOX = "This result has no 3D room, since its decoder fits none. Use the decoder called box."


@dataclasses.dataclass(frozen=True)
class ImageInfo:
    path: str | None
    width: int
    height: int


@dataclasses.dataclass(frozen=True, eq=False)
class Findings:
    """What the model found in a photo. Nothing here depends on the scale."""

    photo: Photo
    path: str | None
    layout: Layout
    room: Room | None = None
    fov_source: str = "picture"
    confidence: float | None = None
    doubt: str | None = None
    furniture: Float[np.ndarray, "rows columns"] | None = None
    make_maps: Callable[[], dict[str, Normals]] = dict
    """The normals take longer than the layout, so they wait until they are asked for."""

    @functools.cached_property
    def maps(self) -> dict[str, Normals]:
        return self.make_maps()

    def __getstate__(self) -> dict[str, Any]:
        """A copy for another process takes the maps, and leaves the model."""
        return vars(self) | {"maps": self.maps, "make_maps": dict}


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """`planes` and `camera` are None unless the decoder fitted a box."""

    image: ImageInfo
    type: int | None
    keypoints: Points | None
    surfaces: dict[str, Points]
    planes: dict[str, Plane] | None
    camera: CameraInfo | None
    scale: str
    scale_wall: str | None
    room: RoomSize
    confidence: float | None
    warnings: tuple[str, ...]
    reasons: tuple[str, ...]
    _found: Findings = dataclasses.field(repr=False)

    @classmethod
    def of(cls, found: Findings, known: Known | None = None) -> "Result":
        known, layout, is_room = known or Known(), found.layout, found.doubt not in NO_ROOM
        warnings = ((found.doubt,) if found.doubt else ()) + (world.lacking(layout, known) if is_room else ())
        placed = world.place(found.room, layout, known, found.fov_source, is_room) if found.room else world.World()
        surfaces = {surface.name.lower(): polygon for surface, polygon in layout.surfaces.items()}
        image, reasons = ImageInfo(found.path, *layout.size), tuple(REASONS[code] for code in warnings)
        return cls(image, layout.type, layout.keypoints, surfaces, *placed, found.confidence, warnings, reasons, found)

    def rescaled(
        self,
        *,
        camera_height: float | None = None,
        room_height: float | None = None,
        wall_distance: float | None = None,
    ) -> "Result":
        """The same room with its metres resting on another length."""
        return dataclasses.replace(
            Result.of(self._found, Known(camera_height, room_height, wall_distance)), image=self.image
        )

    @property
    def photo(self) -> Photo:
        return self._found.photo

    @property
    def layout(self) -> Layout:
        return self._found.layout

    @property
    def maps(self) -> dict[str, Normals]:
        """`normals`, and the maps that they were fused from. Each covers the whole photo at a size of its own."""
        return self._found.maps

    @functools.cached_property
    def normals(self) -> Normals | None:
        """A unit vector for each pixel of the photo, or None if the model gives no normals."""
        return self._at_full_size(self.maps["normals"]) if self.maps else None

    @functools.cached_property
    def visible(self) -> Bool[np.ndarray, "height width"] | None:
        """Where the room's own surface shows, or None if the model does not find furniture."""
        furniture = self._found.furniture
        return None if furniture is None else ~masks.follow_edges(furniture, self.photo)

    def point(self, pixel: npt.ArrayLike) -> Float[np.ndarray, "*pixels 3"]:
        """In metres, the point of the empty room under a pixel (x, y), or under each of an array of them."""
        planes, camera = self._in_metres()
        try:
            pixels = np.asarray(pixel, float)
        except (TypeError, ValueError):
            pixels = np.zeros(0)
        if pixels.shape[-1:] != (2,):
            raise RoomNetError("A pixel is a pair of numbers, (x, y).")
        size = np.array(self.layout.size)
        if len(outside := pixels[~(np.abs(pixels - (size - 1) / 2) <= size / 2 + 0.5).all(-1)]):
            raise RoomNetError(f"(x, y) = {tuple(outside[0].tolist())} is outside the {size[0]}×{size[1]} photo.")
        return world.points_under(pixels, planes, camera)

    def distance(self, first: npt.ArrayLike, second: npt.ArrayLike) -> Any:
        """In metres, between the points under two pixels."""
        return np.linalg.norm(self.point(first) - self.point(second), axis=-1)

    def mask(self, surface: str) -> Bool[np.ndarray, "height width"]:
        """A surface's pixels, as if the room were empty."""
        return self.surface_ids() == Surface[self._in_view(surface).upper()]

    def homography(self, surface: str, pixels_per_metre: float | None = None) -> Float[np.ndarray, "3 3"]:
        """From the photo's pixels to those of `straightened`."""
        return np.linalg.inv(self._flat(surface, pixels_per_metre).to_photo)

    def straightened(self, surface: str, pixels_per_metre: float | None = None) -> Photo:
        """A surface seen square on. It is black where the photo does not show that surface."""
        flat = self._flat(surface, pixels_per_metre)
        return flat.warp(self.photo, self.layout.size) * polygons.fill(flat.outline, *flat.size)[..., None]

    def picture(self, name: str = "normals") -> Photo:
        """The pixels of `normals.png`, or of another of the `maps`."""
        values = self.maps[name]
        return self._at_full_size(to_picture(2 * values - 1 if name == "edges" else values))

    def surface_ids(self) -> UInt8[np.ndarray, "height width"]:
        """The pixels of `surfaces.png`."""
        return self.layout.draw()

    def overlay(self) -> Photo:
        """The pixels of `overlay.jpg`."""
        picture, doubt = draw_overlay(self.photo, self.layout), self._found.doubt
        return with_banner(picture, DOUBTS[doubt]) if doubt else picture

    def to_glb(self) -> bytes:
        """The content of `room.glb`."""
        from roomnet_jax.formats.glb import to_glb  # Here, since trimesh is slow to import.

        return to_glb(self.photo, *self._in_3d())

    def to_dict(self) -> dict[str, Any]:
        """The content of `layout.json`."""
        keys = (field.name for field in dataclasses.fields(self) if field.repr)
        return {"format_version": FORMAT_VERSION} | {key: _plain(getattr(self, key)) for key in keys}

    def to_json(self) -> str:
        """The text of `layout.json`, with each point on one line so that it is easy to correct."""
        text = json.dumps(self.to_dict(), indent=2, allow_nan=False)
        return re.sub(r"\[\n[-+\d.e,\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text) + "\n"

    def _at_full_size(self, values: np.ndarray) -> np.ndarray:
        # Interpolation would shorten the vectors along edges.
        return cv2.resize(values, self.layout.size, interpolation=cv2.INTER_NEAREST_EXACT)

    def _in_view(self, surface: str) -> str:
        if surface not in self.surfaces:
            raise RoomNetError(f"The photo shows no {surface}. It shows: {', '.join(self.surfaces)}.")
        return surface

    def _in_3d(self) -> tuple[dict[str, Plane], CameraInfo]:
        if not self.planes or not self.camera:
            raise RoomNetError(_NO_BOX)
        return self.planes, self.camera

    def _in_metres(self) -> tuple[dict[str, Plane], CameraInfo]:
        placed = self._in_3d()
        if self.scale == UNKNOWN:
            why = " ".join(REASONS[code] for code in self.warnings if code in NO_ROOM or code not in DOUBTS)
            other = "camera_height" if "no_floor" not in self.warnings else "wall_distance"
            advice = "" if self._found.doubt in NO_ROOM else f" Give another length, such as {other}."
            raise RoomNetError(f"The scale is unknown. {why}{advice}")
        return placed

    def _flat(self, surface: str, density: float | None) -> Flat:
        planes, camera = self._in_3d() if density is None else self._in_metres()
        if density is not None and not (isinstance(density, numbers.Real) and 0 < density < 1e6):
            raise RoomNetError(f"pixels_per_metre is a number above 0, not {density!r}.")
        flat = flatten(planes[self._in_view(surface)], camera, _LONGEST_FLAT, density)
        if flat.size[0] * flat.size[1] > photos.MAX_MEGAPIXELS * 10**6:
            raise RoomNetError(f"That would be {flat.size[0]}×{flat.size[1]} pixels. Ask for fewer pixels_per_metre.")
        return flat


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return np.asarray(value).tolist() if isinstance(value, np.ndarray | np.generic | tuple) else value
