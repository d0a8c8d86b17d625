"""Short strips of a photo that straddle a room's edges, turned so that the edge runs down their middle."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, Int, UInt8

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.room import Face, Room

DIAGONAL = 800
"""By default, strips are measured in pixels of the photo at this diagonal: 640×480."""
COLUMNS = 64
LENGTH, ROWS = 64, 16
"""A strip's length along its edge, and the rows that it is averaged into."""


class Places(NamedTuple):
    """Points spread evenly along a room's edges, in the photo's own pixels."""

    middles: Float[np.ndarray, "places 2"]
    across: Float[np.ndarray, "places 2"]
    """One column of a strip: a step across the edge, towards the first of its faces."""
    faces: Int[np.ndarray, "places 2"]
    spacing: float
    """In strip lengths."""
    diagonal: float
    """The photo's, in columns."""

    @property
    def kinds(self) -> Int[np.ndarray, " places"]:
        """0 for a floor's edge, 1 for a ceiling's, and 2 for one between walls."""
        return self.faces[:, 0].clip(max=Face.CEILING + 1)


def find_places(room: Room, count: int, diagonal: float = DIAGONAL) -> Places | None:
    """None for a room that shows no edge."""
    planes, seen = room.inverse_depths(), room.face_polygons()
    edges = [
        ((first, second), ends)
        for first, second in itertools.combinations(seen, 2)
        if len(ends := seen[first][polygons.is_shared(seen[first], seen[second])]) == 2
    ]
    if not edges:
        return None
    faces, ends = (np.array(each) for each in zip(*edges, strict=True))
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    along = (np.arange(count) + 0.5) / count * lengths.sum()
    edge = np.searchsorted(lengths.cumsum(), along)
    left = ((lengths.cumsum()[edge] - along) / lengths[edge])[:, None]
    pixel = np.hypot(*room.camera.size) / diagonal
    across = (planes[faces[:, 0]] - planes[faces[:, 1]])[:, :2]
    across *= pixel / np.linalg.norm(across, axis=1, keepdims=True)
    middles = left * ends[edge, 0] + (1 - left) * ends[edge, 1]
    return Places(middles, across[edge], faces[edge], float(lengths.sum() / count / pixel / LENGTH), diagonal)


def cut(
    picture: UInt8[np.ndarray, "height width *channels"],
    size: tuple[int, int],
    places: Places,
    columns: int,
    interpolation: int = cv2.INTER_LINEAR,
) -> UInt8[np.ndarray, "places rows columns *channels"]:
    """`picture` covers a photo of this (width, height). The strips have twice `ROWS` rows."""
    along = places.across[:, ::-1] * (1, -1)
    rows = (np.arange(2 * ROWS) - ROWS + 0.5) * LENGTH / (2 * ROWS)
    starts = rescale(places.middles[:, None] + rows[:, None] * along[:, None], size, picture.shape[1::-1])
    steps = places.across * np.divide(picture.shape[1::-1], size)
    offsets = np.arange(columns, dtype=np.float32) - (columns - 1) / 2
    x, y = (
        (np.float32(starts[..., axis, None]) + np.float32(steps[:, axis, None, None]) * offsets).reshape(-1, columns)
        for axis in (0, 1)
    )
    sampled = cv2.remap(picture, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE)
    return sampled.reshape(len(starts), -1, *sampled.shape[1:])


def cut_photo(
    photo: UInt8[np.ndarray, "height width 3"], size: tuple[int, int], places: Places, columns: int
) -> UInt8[np.ndarray, "places 16 columns 3"]:
    scale = places.diagonal / np.hypot(*photo.shape[:2])
    if scale < 1:
        smaller = [max(1, round(side * scale)) for side in photo.shape[1::-1]]
        photo = cv2.resize(photo, smaller, interpolation=cv2.INTER_AREA)
    strips = cut(photo, size, places, columns).astype(np.uint16)
    return ((strips[:, ::2] + strips[:, 1::2] + 1) // 2).astype(np.uint8)
