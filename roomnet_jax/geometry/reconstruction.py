"""All that was found in a photo. Nothing here depends on the scale, and all of it is in the upright view's frame."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, UInt8

from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import Shell

WORKING_SIZE = 1600
"""A photo is worked on at up to this many pixels a side."""

PerBox = Float[np.ndarray, " boxes"]
"""A number for each of `FittedRoom.boxes`."""


@dataclasses.dataclass(frozen=True, eq=False)
class VisibleMaps:
    """Each covers the view at a size of its own. A map that the model does not give is None."""

    normals: Normals | None = None
    own_surface: Bool[np.ndarray, "height width"] | None = None
    """Where nothing hides the room's own surface."""
    classes: UInt8[np.ndarray, "height width"] | None = None
    finishes: UInt8[np.ndarray, "height width"] | None = None
    """They mean something only where the class is wall."""
    depth: Float[np.ndarray, "height width"] | None = None
    """Along the camera's axis, in the room's own units. 0 is unknown."""
    stages: dict[str, Normals] = dataclasses.field(default_factory=dict)
    """The maps that the normals were made from, by name."""
    interpolate_normals: bool = True
    """False for normals that must keep their values when they are enlarged."""

    def with_normals(self, maps: dict[str, Normals]) -> VisibleMaps:
        """With another model's finished `normals`, and the maps that it made them from."""
        stages = {name: each for name, each in maps.items() if name != "normals"}
        return dataclasses.replace(self, normals=maps["normals"], stages=stages, interpolate_normals=False)


class FoundOpening(NamedTuple):
    plane: int
    """Its wall."""
    kind: Class
    corners: Float[np.ndarray, "4 2"]
    """Along the wall's `plane_axes`: top left, top right, bottom right, bottom left."""
    whole: bool
    """False if the picture's edge cuts it."""


class ScaleEstimate(NamedTuple):
    metres_per_unit: PerBox
    spread: float
    """The standard deviation of that number's logarithm."""


@dataclasses.dataclass(frozen=True, eq=False)
class FittedRoom:
    shell: Shell
    boxes: tuple[Room, ...]
    """The nearest box, and then its `Fit.deviations`."""
    fov_source: str = "picture"
    openings: tuple[FoundOpening, ...] = ()
    picture_scale: ScaleEstimate | None = None
    """What the picture alone tells of its size, if anything."""

    @property
    def distances(self) -> Float[np.ndarray, "boxes 6"]:
        return np.array([box.distances for box in self.boxes])

    def deviated(self, points: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, "boxes points 3"]:
        """Where points would be for each of the `boxes`, if each kept its pixel and its share of the way to the box."""
        pixels = self.boxes[0].camera.project(points)
        on_boxes = np.array([box.points(pixels) for box in self.boxes])
        shares = np.linalg.norm(points, axis=1) / np.linalg.norm(on_boxes[0], axis=1)
        return on_boxes * shares[:, None]

    def length(self, ends: Float[np.ndarray, "2 3"]) -> PerBox:
        deviated = self.deviated(ends)
        return np.linalg.norm(deviated[:, 1] - deviated[:, 0], axis=-1)


@dataclasses.dataclass(frozen=True, eq=False)
class Reconstruction:
    photo: UInt8[np.ndarray, "height width 3"]
    """As it was given."""
    framing: Framing
    view: UInt8[np.ndarray, "_ _ 3"]
    """The upright photo inside it, at the working size."""
    layout: Layout
    room: FittedRoom | None
    """None from a keypoint decoder."""
    maps: VisibleMaps
    confidence: float | None = None
    warnings: tuple[str, ...] = ()
    """Those that do not follow from the fields above."""
    refiner: Path | None = None
    """The file of the one that edits use, in place of the shipped one."""
