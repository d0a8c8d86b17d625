"""What a model says about a photo. Each kind of evidence has all of its fields."""

import dataclasses
from typing import Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.maps import RoomMaps

Grid = Float[np.ndarray, "rows columns"]
"""It covers the whole photo, at a size of its own."""


class CameraEstimate(NamedTuple):
    """Five numbers each, as in `Camera.numbers`."""

    mean: Float[np.ndarray, "5"]
    error: Float[np.ndarray, "5"]
    """The mean absolute error that the model expects."""


class PictureSummary(NamedTuple):
    """Of the picture as a whole."""

    turns: Float[np.ndarray, "4"]
    """The chance that it is a room which needs 0, 1, 2 or 3 anticlockwise quarter turns to stand upright."""
    barrel: float
    """0 for a lens that keeps lines straight, and above 0.5 for a fisheye."""
    embedding: Float[np.ndarray, " features"]


@dataclasses.dataclass(frozen=True, eq=False)
class KeypointEvidence:
    """A RoomNet's."""

    layouts: dict[str, Layout]
    """By the name of their decoder. They are in the pixels of the picture that the model was given."""


@dataclasses.dataclass(frozen=True, eq=False)
class DenseEvidence:
    """Maps of the room as if it were empty, and of what is visible."""

    room: RoomMaps
    blur: float
    """Of the edges in `room`, in cells."""
    normals: Normals
    furniture: Grid
    """The chance that something hides the room's own surface."""


@dataclasses.dataclass(frozen=True, eq=False)
class SceneEvidence(DenseEvidence):
    """The scene network's. Depths are log(metres / focal length in diagonals)."""

    room_depth: Grid
    depth: Grid
    classes: Float[np.ndarray, "rows columns 16"]
    finishes: Float[np.ndarray, "rows columns 3"] | None
    """None from a network that has not learnt them."""
    camera: CameraEstimate
    summary: PictureSummary
    mirror_disagreement: float
    """The mean distance between the empty room's normals for the photo and those for its mirror image."""

    def metres_per_unit(self, depth_offset: Any) -> Any:
        """Of a room whose log depths these exceed by `depth_offset`.

        It uses the network's own focal length, whatever a fit's is. Its errors in that and in the depth partly cancel.
        """
        return np.exp(depth_offset + self.camera.mean[0])


Evidence = KeypointEvidence | DenseEvidence


class Model(Protocol):
    @property
    def decoders(self) -> tuple[str, ...]:
        """The ways to get a layout from its evidence. The first is its default."""

    def __call__(self, photo: UInt8[np.ndarray, "height width 3"], mirror: bool = False) -> Evidence:
        """`mirror` asks for the mean over the photo and its mirror image, from a model that would not take it."""
