"""The result for one photo. Its fields are the keys of `layout.json`, which docs/outputs.md describes."""

import dataclasses
import functools
import json
import numbers
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import numpy.typing as npt
from jaxtyping import Bool, Float, UInt8

from roomnet_jax import photos
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import directions, polygons
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.classes import OWN_SURFACE
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.framing import Region
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import SECOND_CEILING
from roomnet_jax.photos import Photo
from roomnet_jax.results import coco, plan, world
from roomnet_jax.results import scale as scales
from roomnet_jax.results.findings import Findings
from roomnet_jax.results.flat import Flat, flatten
from roomnet_jax.results.known import Known
from roomnet_jax.results.normal_pictures import to_picture
from roomnet_jax.results.overlay import draw_overlay, with_banner
from roomnet_jax.results.reasons import DOUBTS, NO_ROOM, REASONS
from roomnet_jax.results.scale import UNKNOWN, Range, Scale
from roomnet_jax.results.visible import is_any
from roomnet_jax.results.walls import Level, Surveyor, Wall
from roomnet_jax.results.world import CameraInfo, Plane, RoomSize

if TYPE_CHECKING:
    from roomnet_jax.results.editing import Colour, Editor

FORMAT_VERSION = 1
_LONGEST_FLAT = 8192

Ids = UInt8[np.ndarray, "height width"]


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
    region: Region | None


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """Pictures have the size of the photo. They and the walls are worked out when they are first used.

    There is no 3D room for a picture that is no room, nor from a keypoint decoder.
    """

    model: ModelInfo | None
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
    findings: Findings = dataclasses.field(repr=False)
    _scale: Scale | None = dataclasses.field(repr=False)

    @classmethod
    def of(cls, found: Findings, known: Known | None = None, model: ModelInfo | None = None) -> "Result":
        known, layout = known or Known(), found.framing.layout(found.layout)
        warnings, scale, placed = found.warnings, None, world.World()
        if not set(warnings) & set(NO_ROOM):
            warnings += scales.lacking(found.layout, known)
            if found.boxes:
                warnings += ("not_a_box",) * (not found.shell.is_box) + ("sloped_ceiling",) * found.shell.is_sloped
                scale = scales.choose(found, known)
                placed = world.place(found, scale, has_floor="no_floor" not in warnings)
        return cls(
            model=model,
            image=ImageInfo(found.path, *layout.size, found.framing.region),
            type=layout.type,
            keypoints=layout.keypoints,
            surfaces={surface.name.lower(): polygon for surface, polygon in layout.surfaces.items()},
            **placed._asdict(),
            confidence=found.confidence,
            warnings=warnings,
            reasons=tuple(REASONS[code] for code in warnings),
            findings=found,
            _scale=scale,
        )

    def rescaled(
        self,
        *,
        camera_height: float | None = None,
        room_height: float | None = None,
        wall_distance: float | None = None,
        distance: Any = None,
    ) -> "Result":
        """The same room with its metres resting on another length, or with none on the picture."""
        known = Known(camera_height, room_height, wall_distance, distance)
        return dataclasses.replace(Result.of(self.findings, known, self.model), image=self.image)

    # The true room, of any shape.

    @functools.cached_property
    def walls(self) -> tuple[Wall, ...] | None:
        return self._surveyor.walls() if self.planes else None

    @functools.cached_property
    def floor(self) -> Level | None:
        return self._surveyor.floor() if self.planes else None

    @functools.cached_property
    def ceiling(self) -> Level | None:
        return self._surveyor.ceiling() if self.planes else None

    # Pictures.

    @property
    def photo(self) -> Photo:
        return self.findings.photo

    @property
    def layout(self) -> Layout:
        return self.findings.framing.layout(self.findings.layout)

    @functools.cached_property
    def normals(self) -> Normals | None:
        """A unit vector for each pixel, or None if the model gives no normals."""
        if (normals := self.findings.visible.normals) is None:
            return None
        return directions.unit(self._enlarged(self.findings.framing.directions(normals), self._smoothness))

    @functools.cached_property
    def depth(self) -> Float[np.ndarray, "height width"] | None:
        """Metres along the camera's axis to what is visible, and 0 for unknown. None if the model gives no depth."""
        if not self.findings.visible.has_depth:
            return None
        if not self.metres_per_unit or (depth := self.findings.visible.depth) is None:
            return np.zeros(self.photo.shape[:2], np.float32)
        return self._enlarged(depth * np.float32(self.metres_per_unit), cv2.INTER_LINEAR)

    @functools.cached_property
    def classes(self) -> Ids | None:
        """The pixels of `classes.png`, or None if the model gives no classes."""
        classes = self.findings.visible.classes
        return None if classes is None else self._enlarged_ids(classes)

    @functools.cached_property
    def visible(self) -> Bool[np.ndarray, "height width"] | None:
        """Where the room's own surface shows, or None if the model does not find furniture."""
        if self.classes is not None:
            return is_any(self.classes, OWN_SURFACE)
        own_surface = self.findings.visible.own_surface
        return None if own_surface is None else self._enlarged_ids(own_surface.view(np.uint8)).view(bool)

    @functools.cached_property
    def maps(self) -> dict[str, Normals]:
        """`normals`, and the maps that they were made from. Each covers the upright photo at a size of its own."""
        return self.findings.visible.maps()

    def picture(self, name: str = "normals") -> Photo:
        """The pixels of `normals.png`, or of another of the `maps`."""
        values = self.findings.visible.normals if name == "normals" else self.maps.get(name)
        if values is None:
            raise RoomNetError(f"This model gives no map called {name}.")
        colours = to_picture(2 * values - 1 if name == "edges" else self.findings.framing.directions(values))
        return self._enlarged(colours, self._smoothness if name == "normals" else cv2.INTER_NEAREST_EXACT)

    def surface_ids(self) -> Ids:
        """The pixels of `surfaces.png`."""
        found = self.findings
        return found.framing.picture(found.shell.surface_ids() if found.boxes else found.layout.draw())

    def wall_ids(self) -> Ids:
        """The pixels of `walls.png`."""
        self._in_3d()
        return self.findings.framing.picture(self.findings.shell.wall_ids())

    def mask(self, surface: str | int) -> Bool[np.ndarray, "height width"]:
        """The pixels of a surface, or of the wall with this id, as if the room were empty."""
        if not isinstance(surface, str):
            return self.wall_ids() == self._wall(surface).id
        return self.surface_ids() == Surface[self._in_view(surface, self._drawn_names()).upper()]

    def overlay(self, onto: Photo | None = None) -> Photo:
        """The pixels of `overlay.jpg`. `onto` is the photo at another size."""
        found, picture = self.findings, self.photo if onto is None else onto
        framing = found.framing.scaled(photos.size_of(picture))
        if not found.boxes or (found.shell.is_box and not found.shell.is_sloped):
            ids, outlines = found.layout.draw(framing.view_size), list(found.layout.surfaces.values())
        else:
            ids, outlines = found.shell.wall_ids(framing.view_size), found.shell.polygons_of(*found.shell.walls)
        outlines = [rescale(each, found.layout.size, framing.view_size) for each in outlines]
        picture = draw_overlay(framing.view(picture), ids, outlines)
        doubts = [DOUBTS[code] for code in self.warnings if code in DOUBTS]
        return framing.picture(with_banner(picture, doubts[0]) if doubts else picture)

    # Measuring.

    @property
    def metres_per_unit(self) -> float | None:
        """Of the lengths in `findings`, or None if the scale is unknown."""
        return float(self._scale.metres_per_unit[0]) if self._scale and self.scale != UNKNOWN else None

    def point(self, pixel: npt.ArrayLike, visible: bool = False) -> Float[np.ndarray, "*pixels 3"]:
        """In metres, the point of the empty room under a pixel (x, y), or under each of an array of them.

        With `visible`, it is the point of whatever the pixel shows, furniture included.
        """
        scale, camera = self._in_metres()
        return camera.position + scale.metres_per_unit[0] * self.findings.points(pixel, visible)

    def distance(self, first: npt.ArrayLike, second: npt.ArrayLike, visible: bool = False) -> Any:
        """In metres, between the points under two pixels."""
        return np.linalg.norm(self.point(first, visible) - self.point(second, visible), axis=-1)

    def distance_range(self, first: npt.ArrayLike, second: npt.ArrayLike, visible: bool = False) -> Range | None:
        """The range that holds the true distance between two pixels nine times in ten."""
        scale, _ = self._in_metres()
        ends = self.findings.points([first, second], visible).reshape(-1, 3)[:2]  # type: ignore[arg-type]
        return scale.measure(scales.length(self.findings, ends)).range

    def homography(self, surface: str | int, pixels_per_metre: float | None = None) -> Float[np.ndarray, "3 3"]:
        """From the photo's pixels to those of `straightened`."""
        return np.linalg.inv(self._flat(surface, pixels_per_metre).to_photo)

    def straightened(self, surface: str | int, pixels_per_metre: float | None = None) -> Photo:
        """A surface, or the wall with this id, seen square on. It is black where the photo does not show it."""
        flat = self._flat(surface, pixels_per_metre)
        return flat.warp(self.photo, self.layout.size) * polygons.fill(flat.outline, *flat.size)[..., None]

    # Editing. Each returns a new picture. `onto` is the photo or an edited one, at any size.

    def repaint(
        self, colour: "Colour", walls: Iterable[int | str] | int | str | None = None, onto: Photo | None = None
    ) -> Photo:
        """Paints the walls with these ids or names, or all of them. `colour` is a name, "#rrggbb" or (r, g, b)."""
        return self._editor(onto).repaint(colour, self._plane_ids(walls))

    def retexture(
        self,
        texture: photos.Source,
        width: float,
        surface: Iterable[int | str] | int | str = "floor",
        angle: float = 0,
        onto: Photo | None = None,
    ) -> Photo:
        """Tiles the floor or walls with a picture that is `width` metres wide, turned by `angle` degrees."""
        self._in_metres()
        return self._editor(onto).retexture(texture, width, self._plane_ids(surface), angle)

    def place(self, layer: photos.Source, depth: npt.ArrayLike, onto: Photo | None = None) -> Photo:
        """Lays an RGBA rendering over the photo. Only what is nearer than its `depth`, in metres, hides it."""
        self._in_metres()
        return self._editor(onto).place(layer, depth)

    def stand(self, cutout: photos.Source, pixel: npt.ArrayLike, width: float, onto: Photo | None = None) -> Photo:
        """Stands an RGBA picture of something `width` metres wide on the floor at a pixel, facing the camera."""
        self._in_metres()
        return self._editor(onto).stand(cutout, self.findings.points(pixel, visible=False), width)

    # Files.

    def to_glb(self) -> bytes:
        """The content of `room.glb`."""
        from roomnet_jax.results.glb import to_glb  # Here, since trimesh is slow to import.

        _, camera = self._in_3d()
        shell, meshes = self.findings.shell, {}  # type: ignore[var-annotated]
        for piece in shell.pieces:
            name = "ceiling_2" if piece.plane == SECOND_CEILING else Surface(shell.names[piece.plane]).name.lower()
            name = f"wall_{piece.plane - 1}" if piece.plane in shell.walls and not shell.is_box else name
            meshes.setdefault(name, []).append(self._surveyor.plane(piece))
        return to_glb(self.photo, meshes, camera)

    def to_svg(self) -> str:
        """The text of `plan.svg`."""
        return plan.to_svg(self.walls or (), self.floor, self._in_3d()[1])

    def to_coco(self) -> dict[str, Any]:
        """The floor, the ceiling, each wall and each opening, as COCO polygons."""
        return coco.to_coco([self.to_dict()])

    def to_dict(self) -> dict[str, Any]:
        """The content of `layout.json`."""
        keys = *(field.name for field in dataclasses.fields(self) if field.repr), "walls", "floor", "ceiling"
        return {"format_version": FORMAT_VERSION} | {key: _plain(getattr(self, key)) for key in keys}

    def to_json(self) -> str:
        """The text of `layout.json`, with each point on one line so that it is easy to correct."""
        text = json.dumps(self.to_dict(), indent=2, allow_nan=False)
        return re.sub(r"\[\n[-+\d.e,\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text) + "\n"

    @property
    def _surveyor(self) -> Surveyor:
        scale, camera = self._in_3d()
        return Surveyor(self.findings, scale, camera.position)

    def _editor(self, onto: Photo | None) -> "Editor":
        from roomnet_jax.results.editing import Editor

        scale, _ = self._in_3d()
        return Editor(
            self.findings, float(scale.metres_per_unit[0]), self.photo if onto is None else photos.read(onto).pixels
        )

    @property
    def _smoothness(self) -> int:
        """A model's finished normals keep their values."""
        return cv2.INTER_NEAREST_EXACT if self.findings.visible.evidence.finished else cv2.INTER_LINEAR

    def _enlarged(self, values: np.ndarray, interpolation: int) -> np.ndarray:
        framing = self.findings.framing
        return framing.picture(cv2.resize(values, framing.view_size, interpolation=interpolation))

    def _enlarged_ids(self, ids: Ids) -> Ids:
        """The median smooths the steps that repeating each pixel leaves."""
        framing = self.findings.framing
        enlarged = photos.resize_ids(ids, framing.view_size)
        return framing.picture(enlarged if enlarged.shape == ids.shape else cv2.medianBlur(enlarged, 5))

    def _drawn_names(self) -> dict[str, list[int]]:
        """Each name in `surfaces.png`, with its planes."""
        if not self.findings.boxes:
            return {name: [] for name in self.surfaces}
        shell, names = self.findings.shell, {}  # type: ignore[var-annotated]
        for plane in sorted({piece.plane for piece in shell.pieces}):
            names.setdefault(Surface(shell.names[plane]).name.lower(), []).append(plane)
        return names

    def _plane_ids(self, wanted: Any) -> list[int]:
        self._in_3d()
        if wanted is None:
            return list(self.findings.shell.walls)
        names, planes = self._drawn_names(), []
        for each in [wanted] if isinstance(wanted, str | numbers.Number) else wanted:
            planes += names[self._in_view(each, names)] if isinstance(each, str) else [self._wall(each).id + 1]
        return planes

    def _wall(self, number: Any) -> Wall:
        self._in_3d()
        by_id = {wall.id: wall for wall in self.walls or ()}
        if number not in by_id:
            raise RoomNetError(f"The photo shows no wall {number}. Its walls are: {', '.join(map(str, by_id))}.")
        return by_id[number]

    def _in_view(self, surface: str, names: Iterable[str]) -> str:
        if surface not in names:
            raise RoomNetError(f"The photo shows no {surface}. It shows: {', '.join(names)}.")
        return surface

    def _in_3d(self) -> tuple[Scale, CameraInfo]:
        if not self._scale or not self.camera:
            why = [REASONS[code] for code in self.warnings if code in NO_ROOM]
            why = why or ["Its decoder fits none: use the decoder called box."]
            raise RoomNetError(f"This result has no 3D room. {why[0]}")
        return self._scale, self.camera

    def _in_metres(self) -> tuple[Scale, CameraInfo]:
        placed = self._in_3d()
        if self.scale == UNKNOWN:
            why = " ".join(REASONS[code] for code in self.warnings if code.startswith("no_"))
            other = "camera_height" if "no_floor" not in self.warnings else "wall_distance"
            raise RoomNetError(f"The scale is unknown. {why} Give another length, such as {other}.")
        return placed

    def _flat(self, surface: str | int, density: float | None) -> Flat:
        _, camera = self._in_3d() if density is None else self._in_metres()
        if density is not None and not (isinstance(density, numbers.Real) and 0 < density < 1e6):
            raise RoomNetError(f"pixels_per_metre is a number above 0, not {density!r}.")
        assert self.planes is not None
        plane = (
            self.planes[self._in_view(surface, self.planes)] if isinstance(surface, str) else self._wall(surface).plane
        )
        flat = flatten(plane, camera, _LONGEST_FLAT, density)
        if flat.size[0] * flat.size[1] > photos.MAX_MEGAPIXELS * 10**6:
            raise RoomNetError(f"That would be {flat.size[0]}×{flat.size[1]} pixels. Ask for fewer pixels_per_metre.")
        return flat


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
