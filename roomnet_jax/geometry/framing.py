"""Where the upright photo lies in the picture that was given. The work is done on that view, and then put back."""

import dataclasses

import numpy as np
from jaxtyping import Float

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.polygons import Points


@dataclasses.dataclass(frozen=True)
class Region:
    """A rectangle of pixels, by its top left one."""

    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return np.s_[self.y : self.y + self.height, self.x : self.x + self.width]


@dataclasses.dataclass(frozen=True)
class Framing:
    size: tuple[int, int]
    """Of the picture as given."""
    region: Region | None = None
    """The photo, where something surrounds it."""
    turns: int = 0
    """The anticlockwise quarter turns that stand the photo upright."""

    @property
    def inside(self) -> Region:
        return self.region or Region(0, 0, *self.size)

    @property
    def view_size(self) -> tuple[int, int]:
        width, height = self.inside.width, self.inside.height
        return (height, width) if self.turns % 2 else (width, height)

    @property
    def _rotation(self) -> Float[np.ndarray, "2 2"]:
        return np.linalg.matrix_power(np.array([[0.0, -1], [1, 0]]), self.turns)

    @property
    def _centres(self) -> tuple[Points, Points]:
        inside = self.inside
        in_picture = np.array([inside.x + (inside.width - 1) / 2, inside.y + (inside.height - 1) / 2])
        return (np.array(self.view_size) - 1) / 2, in_picture

    def scaled(self, size: tuple[int, int]) -> Framing:
        """For a copy of the picture at another (width, height)."""
        if not (region := self.region):
            return dataclasses.replace(self, size=size)
        corners = np.array([(region.x, region.y), (region.x + region.width, region.y + region.height)])
        (left, top), (right, bottom) = np.round(corners * size / self.size).astype(int).tolist()
        return Framing(size, Region(left, top, right - left, bottom - top), self.turns)

    def for_copy(self, size: tuple[int, int]) -> Framing:
        """As `scaled`, for a picture that a user gives."""
        (width, height), (own_width, own_height) = size, self.size
        if abs(width / own_width * own_height - height) > 2:
            raise RoomNetError(
                f"A picture of {width}×{height} is not in the shape of the {own_width}×{own_height} photo."
            )
        return self.scaled(size)

    def view(self, picture: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(picture[self.inside.slices], self.turns))

    def to_view(self, points: Points) -> Points:
        in_view, in_picture = self._centres
        return (points - in_picture) @ self._rotation + in_view

    def layout_in_view(self, layout: Layout) -> Layout:
        return layout.moved(self.to_view, self.view_size)

    def points(self, points: Points) -> Points:
        """This and the methods below go from the view to the picture as given."""
        in_view, in_picture = self._centres
        return (points - in_view) @ self._rotation.T + in_picture

    def picture(self, pixels: np.ndarray) -> np.ndarray:
        """With 0 outside the photo."""
        turned = np.rot90(pixels, -self.turns)
        if not self.region:
            return np.ascontiguousarray(turned)
        whole = np.zeros((*self.size[::-1], *pixels.shape[2:]), pixels.dtype)
        whole[self.region.slices] = turned
        return whole

    def directions(self, normals: Normals) -> Normals:
        """The vectors turn, and stay in their places."""
        if not self.turns:
            return normals
        return np.concatenate([normals[..., :2] @ self._rotation.astype(normals.dtype), normals[..., 2:]], axis=-1)

    def layout(self, layout: Layout) -> Layout:
        return layout.moved(self.points, self.size)

    def camera(self, camera: Camera) -> Camera:
        cx, cy = self.points(np.array([camera.cx, camera.cy])).tolist()
        roll = (camera.roll + self.turns * np.pi / 2 + np.pi) % (2 * np.pi) - np.pi
        return Camera(*self.size, camera.focal, cx, cy, camera.yaw, camera.pitch, roll if self.turns else camera.roll)

    def horizontal_fov(self, camera: Camera) -> float:
        """Across the photo as it was given, without what surrounds it."""
        placed = self.camera(camera)
        return dataclasses.replace(placed, width=self.inside.width, cx=placed.cx - self.inside.x).horizontal_fov
