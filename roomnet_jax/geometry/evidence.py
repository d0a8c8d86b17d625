"""What a model says about a photo. Every model gives this, so nothing after it asks which model it came from."""

import dataclasses
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.maps import BLUR, RoomMaps

Grid = Float[np.ndarray, "rows columns"]
"""It covers the whole photo, at a size of its own."""


class CameraEstimate(NamedTuple):
    """Five numbers each: the log focal length, the principal point's offset right and down, the pitch and the roll.

    Lengths are fractions of the picture's diagonal.
    """

    mean: Float[np.ndarray, "5"]
    error: Float[np.ndarray, "5"]
    """The mean absolute error that the model expects."""


class Impression(NamedTuple):
    """Of the picture as a whole."""

    turns: Float[np.ndarray, "4"]
    """The chance that it is a room which needs 0, 1, 2 or 3 anticlockwise quarter turns to stand upright."""
    barrel: float
    """0 for a lens that keeps lines straight, and above 0.5 for a fisheye."""
    embedding: Float[np.ndarray, " features"]


@dataclasses.dataclass(frozen=True, eq=False)
class Evidence:
    """Whatever a model does not know is None or empty. Depths are log(metres / focal length in diagonals)."""

    # The room as if it were empty.
    room: RoomMaps | None = None
    blur: float = BLUR
    """Of the edges in `room`, in cells."""
    room_depth: Grid | None = None
    layouts: dict[str, Layout] = dataclasses.field(default_factory=dict)
    """From keypoints, by the name of their decoder. They are in the pixels of the picture that the model was given."""
    type_chances: Float[np.ndarray, "11"] | None = None

    # What is visible.
    normals: Normals | None = None
    depth: Grid | None = None
    classes: Float[np.ndarray, "rows columns 16"] | None = None
    furniture: Grid | None = None
    """The chance that something hides the room's own surface."""
    finished: dict[str, Normals] = dataclasses.field(default_factory=dict)
    """Maps that go into the result as they are, by name."""

    mirror_disagreement: float = 0
    """The mean distance between the empty room's normals for the photo and those for its mirror image."""
    camera: CameraEstimate | None = None
    impression: Impression | None = None
    embedding: Float[np.ndarray, " features"] | None = None
    """The mean of a frozen encoder's features."""


class Model(Protocol):
    @property
    def decoders(self) -> tuple[str, ...]:
        """The ways to get a layout from its evidence. The first is its default."""

    def __call__(self, photo: UInt8[np.ndarray, "height width 3"], mirror: bool = False) -> Evidence:
        """`mirror` asks for the mean over the photo and its mirror image, from a model that would not take it."""
