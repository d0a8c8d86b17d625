"""The result for one photo: the keys of `layout.json`, with calls into measuring, editing and export."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from jaxtyping import Bool, Float

from roomnet_jax.editing import flooring, paint, staging
from roomnet_jax.editing.masks import Finishes, Masks
from roomnet_jax.editing.touch_ups import TouchUp
from roomnet_jax.errors import RoomNetError
from roomnet_jax.export import coco, pictures, plan
from roomnet_jax.formats.layout_json import ImageInfo, LayoutRecord, ModelInfo, RoomSize
from roomnet_jax.formats.reasons import ALARMS, ESTIMATED, NO_ROOM, REASONS
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.reconstruction import Reconstruction
from roomnet_jax.io.photos import Photo, Source
from roomnet_jax.measuring import distances, flat, surfaces, walls
from roomnet_jax.measuring.given import Given
from roomnet_jax.measuring.scale import UNKNOWN, choose_scale, missing_surfaces
from roomnet_jax.measuring.surfaces import Choice
from roomnet_jax.measuring.world import World


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Result(LayoutRecord):
    """Pictures have the size of the photo, and are None if the model does not give them."""

    reconstruction: Reconstruction = dataclasses.field(repr=False)
    world: World | None = dataclasses.field(repr=False)
    """None where there is no 3D room."""

    @property
    def photo(self) -> Photo:
        return self.reconstruction.photo

    @property
    def layout(self) -> Layout:
        return self.reconstruction.framing.layout(self.reconstruction.layout)

    @functools.cached_property
    def normals(self) -> Normals | None:
        """A unit vector for each pixel."""
        return pictures.normals(self.reconstruction)

    @functools.cached_property
    def depth(self) -> Float[np.ndarray, "height width"] | None:
        """Metres along the camera's axis to what is visible, and 0 for unknown."""
        return pictures.depth(self.reconstruction, self.world.unit if self.world and self.scale != UNKNOWN else 0)

    @functools.cached_property
    def classes(self) -> Ids | None:
        """The pixels of `classes.png`."""
        return pictures.classes(self.reconstruction)

    @functools.cached_property
    def finishes(self) -> Ids | None:
        """The pixels of `finishes.png`."""
        return pictures.finishes(self.reconstruction, self.classes)

    @functools.cached_property
    def visible(self) -> Bool[np.ndarray, "height width"] | None:
        """Where the room's own surface shows."""
        return pictures.own_surface(self.reconstruction, self.classes)

    def picture(self, name: str = "normals") -> Photo:
        """The pixels of `normals.png`, or of `map_NAME.png`."""
        return pictures.normal_picture(self.reconstruction, name)

    def surface_ids(self) -> Ids:
        """The pixels of `surfaces.png`."""
        return pictures.surface_ids(self.reconstruction)

    def wall_ids(self) -> Ids:
        """The pixels of `walls.png`."""
        return self.reconstruction.framing.picture(self._in_3d().shell.wall_ids())

    def mask(self, surface: str | int) -> Bool[np.ndarray, "height width"]:
        """The pixels of a surface, or of the wall with this id, as if the room were empty."""
        if isinstance(surface, str):
            return pictures.surface_mask(self.reconstruction, surface)
        return self.wall_ids() == surfaces.plane_of_wall(self._in_3d().shell, surface) - 1

    def overlay(self, onto: Photo | None = None) -> Photo:
        """The pixels of `overlay.jpg`. `onto` is the photo at another size."""
        return pictures.overlay(self.reconstruction, self.photo if onto is None else onto, self.warnings)

    # Measuring.

    def rescaled(
        self,
        *,
        camera_height: float | None = None,
        room_height: float | None = None,
        wall_distance: float | None = None,
        distance: Any = None,
    ) -> Result:
        """The same room with its metres resting on another length, or with none on the picture."""
        given = Given(camera_height, room_height, wall_distance, distance)
        return make_result(self.reconstruction, given, self.image.path, self.model)

    def point(self, pixel: npt.ArrayLike, visible: bool = False) -> Float[np.ndarray, "*pixels 3"]:
        """In metres, the point of the empty room under a pixel (x, y), or under each of an array of them.

        With `visible`, it is the point of whatever the pixel shows, furniture included.
        """
        return distances.point(self._in_3d(), pixel, visible)

    def distance(self, first: npt.ArrayLike, second: npt.ArrayLike, visible: bool = False) -> Any:
        """In metres, between the points under two pixels."""
        return distances.distance(self._in_3d(), first, second, visible)

    def distance_range(self, first: npt.ArrayLike, second: npt.ArrayLike, visible: bool = False) -> Any:
        """The (low, high) that holds the true distance nine times in ten. Arrays of pixels give an array of each."""
        return distances.distance_range(self._in_3d(), first, second, visible)

    def homography(self, surface: str | int, pixels_per_metre: float | None = None) -> Float[np.ndarray, "3 3"]:
        """From the photo's pixels to those of `straightened`."""
        return np.linalg.inv(flat.of_surface(self._in_3d(), surface, pixels_per_metre).to_photo)

    def straightened(self, surface: str | int, pixels_per_metre: float | None = None) -> Photo:
        """A surface, or the wall with this id, seen square on. It is black where the photo does not show it."""
        return flat.of_surface(self._in_3d(), surface, pixels_per_metre).cut_from(self.photo)

    # Editing. Each returns a new picture. `onto` is the photo or an edited one, at any size.

    def repaint(
        self,
        colour: paint.Colour,
        walls: Choice | None = None,
        onto: Source | None = None,
        *,
        finishes: Finishes = "paint",
        touch_ups: Sequence[TouchUp] = (),
    ) -> Photo:
        """Paints the walls with these ids or names, or all of them. `colour` is a name, "#rrggbb" or (r, g, b)."""
        return paint.repaint(self._masks, onto, colour, walls, finishes, touch_ups)

    def retexture(
        self,
        texture: Source,
        width: float,
        surface: Choice = "floor",
        angle: float = 0,
        onto: Source | None = None,
        *,
        touch_ups: Sequence[TouchUp] = (),
    ) -> Photo:
        """Tiles the floor or walls with a picture that is `width` metres wide, turned by `angle` degrees."""
        return flooring.retexture(self._masks, onto, texture, width, surface, angle, touch_ups)

    def place(self, layer: Source, depth: npt.ArrayLike, onto: Source | None = None) -> Photo:
        """Lays an RGBA rendering over the photo. Only what is nearer than its `depth`, in metres, hides it."""
        return staging.place(self._masks, onto, layer, depth)

    def stand(self, cutout: Source, pixel: npt.ArrayLike | None, width: float, onto: Source | None = None) -> Photo:
        """Stands a picture of something `width` metres wide on the floor at a pixel, facing the camera."""
        return self.furnish([(cutout, pixel, width)], onto)

    def furnish(self, pieces: Sequence[tuple[Source, Any, float]], onto: Source | None = None) -> Photo:
        """Stands each (cutout, pixel, width), so that the nearer hide the farther."""
        return staging.furnish(self._masks, onto, [staging.Piece(*each) for each in pieces])

    @functools.cached_property
    def _masks(self) -> Masks:
        return Masks(self._in_3d())

    # Files.

    def to_glb(self) -> bytes:
        """The content of `room.glb`."""
        from roomnet_jax.export import glb  # Here, since trimesh is slow to import.

        return glb.to_glb(self._in_3d())

    def to_svg(self, units: str = "metres") -> str:
        """The text of `plan.svg`. `units` may be "feet"."""
        notes = [ALARMS[code] for code in self.warnings if code in ALARMS][:1]
        notes += [ESTIMATED] * (self.scale == "picture")
        return plan.to_svg(self.walls or (), self.floor, self._in_3d().camera, notes, units)

    def to_coco(self) -> dict[str, Any]:
        """The floor, the ceiling, each wall and each opening, as COCO polygons."""
        return coco.to_coco([coco.Image.of(self)])

    def _in_3d(self) -> World:
        if self.world:
            return self.world
        why = [REASONS[code] for code in self.warnings if code in NO_ROOM]
        why = why or ["Its decoder fits none: use the decoder called box."]
        raise RoomNetError(f"This result has no 3D room. {why[0]}")


def make_result(found: Reconstruction, given: Given, path: str | None, model: ModelInfo | None) -> Result:
    """Puts a reconstruction on a scale, and measures it."""
    if set(found.warnings) & set(NO_ROOM):
        return _result(found, None, found.warnings, path, model)
    missing = missing_surfaces(found.layout, given)
    if not found.room:
        return _result(found, None, found.warnings + missing, path, model)
    return result_in(World(found, found.room, choose_scale(found, found.room, given), missing), path, model)


def result_in(world: World, path: str | None, model: ModelInfo | None) -> Result:
    applies = {
        "not_a_box": not world.shell.is_box,
        "sloped_ceiling": world.shell.is_sloped,
        "unusual_size": world.has_unusual_size(),
    }
    warnings = *world.found.warnings, *world.missing, *(code for code in applies if applies[code])
    return _result(world.found, world, warnings, path, model)


def _result(
    found: Reconstruction, world: World | None, warnings: tuple[str, ...], path: str | None, model: ModelInfo | None
) -> Result:
    layout = found.framing.layout(found.layout)
    return Result(
        model=model,
        image=ImageInfo(path, *layout.size, found.framing.region),
        type=layout.type,
        keypoints=layout.keypoints,
        surfaces={surface.name.lower(): polygon for surface, polygon in layout.surfaces.items()},
        confidence=found.confidence,
        warnings=warnings,
        reasons=tuple(REASONS[code] for code in warnings),
        reconstruction=found,
        world=world,
        **(_sizes(world) if world else _NO_SIZES),
    )


_NO_SIZES: dict[str, Any] = {"planes": None, "camera": None, "scale": UNKNOWN, "scale_wall": None, "room": RoomSize()}


def _sizes(world: World) -> dict[str, Any]:
    return {
        "planes": world.box_planes(),
        "camera": world.camera,
        "scale": world.scale.name,
        "scale_wall": world.scale.wall.name.lower() if world.scale.wall else None,
        "room": world.size(),
        "walls": walls.measure_walls(world),
        "floor": walls.measure_floor(world),
        "ceiling": walls.measure_ceiling(world),
        "picture_scale": world.picture_scale(),
    }
