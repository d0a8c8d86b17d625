"""The pinhole camera, and the project's one convention for it.

Pixel centres are whole numbers from 0, with x to the right and y down, so a picture spans -0.5 to its size less 0.5.
Camera space is glTF's: x right, y up, z towards the viewer. The world has y up, and the rotation from camera to
world is Ry(yaw)·Rx(pitch)·Rz(roll). Positive yaw turns left and positive pitch looks up. Angles are in radians.

The two matrix functions take `xp`, NumPy or `jax.numpy`, so that the fit differentiates the same geometry.
"""

import dataclasses
from types import ModuleType
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float

TO_OPENCV = np.diag([1.0, -1.0, -1.0])


def rotation_matrix(yaw: Any, pitch: Any, roll: Any, xp: ModuleType = np) -> Any:
    """The 3×3 rotation from camera to world."""
    (cy, cp, cr), (sy, sp, sr) = (function(xp.array([yaw, pitch, roll])) for function in (xp.cos, xp.sin))
    return xp.array(
        [
            [cy * cr + sy * sp * sr, sy * sp * cr - cy * sr, sy * cp],
            [cp * sr, cp * cr, -sp],
            [cy * sp * sr - sy * cr, sy * sr + cy * sp * cr, cy * cp],
        ]
    )


def ray_matrix(focal: Any, cx: Any, cy: Any, xp: ModuleType = np) -> Any:
    """The 3×3 matrix from a pixel (x, y, 1) to its ray in camera space, at depth 1."""
    return xp.array([[1 / focal, 0, -cx / focal], [0, -1 / focal, cy / focal], [0, 0, -1]])


def cell_centres(width: float, height: float, columns: int, rows: int) -> Float[np.ndarray, "rows columns 3"]:
    """(x, y, 1) in a picture's pixels, at the centre of each cell of a grid laid over it."""
    x, y = np.meshgrid((np.arange(columns) + 0.5) * width / columns, (np.arange(rows) + 0.5) * height / rows)
    return np.stack([x - 0.5, y - 0.5, np.ones_like(x)], axis=-1)


def rescale(points: Float[np.ndarray, "*n 2"], old: tuple[int, int], new: tuple[int, int]) -> Float[np.ndarray, "*n 2"]:
    """Where points go when their picture is resized from one (width, height) to another."""
    return (points + 0.5) * np.divide(new, old) - 0.5


def rescaling(old: tuple[int, int], new: tuple[int, int]) -> Float[np.ndarray, "3 3"]:
    """`rescale`, as a matrix."""
    across, down = np.divide(new, old)
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def read_at(values: np.ndarray, pixels: Float[np.ndarray, "rows columns 2"], size: tuple[int, int]) -> np.ndarray:
    """A map's values at pixels of the picture of this (width, height) that it covers. Its border runs on outwards."""
    own_size = values.shape[1], values.shape[0]
    at = rescale(pixels, size, own_size).clip(-1, own_size).astype(np.float32)
    return cv2.remap(np.asarray(values, np.float32), at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def ids_at(ids: np.ndarray, pixels: Float[np.ndarray, "*pixels 2"], size: tuple[int, int]) -> np.ndarray:
    """As `read_at`, for values that must not be blended."""
    own_size = ids.shape[1], ids.shape[0]
    cells = rescale(pixels, size, own_size).round().clip(0, np.subtract(own_size, 1)).astype(int)
    return ids[cells[..., 1], cells[..., 0]]


@dataclasses.dataclass(frozen=True)
class Camera:
    """A picture's size, its focal length and principal point in pixels, and the way that it faces."""

    width: int
    height: int
    focal: float
    cx: float
    cy: float
    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0

    @classmethod
    def centred(
        cls, width: int, height: int, fov: float, yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0
    ) -> Camera:
        """A camera with its principal point in the middle, and the horizontal field of view `fov`."""
        return cls(width, height, width / 2 / np.tan(fov / 2), (width - 1) / 2, (height - 1) / 2, yaw, pitch, roll)

    @classmethod
    def of_numbers(cls, size: tuple[int, int], numbers: Float[np.ndarray, "5"], yaw: float = 0.0) -> Camera:
        """The inverse of `numbers`, for a picture of this (width, height)."""
        log_focal, right, down, pitch, roll = np.asarray(numbers, float).tolist()
        width, height = size
        diagonal = float(np.hypot(width, height))
        cx, cy = (width - 1) / 2 + right * diagonal, (height - 1) / 2 + down * diagonal
        return cls(width, height, diagonal * float(np.exp(log_focal)), cx, cy, yaw, pitch, roll)

    @property
    def numbers(self) -> Float[np.ndarray, "5"]:
        """What a picture alone can tell: `log_focal`, the principal point's offset right and down, pitch and roll."""
        offset = (np.array([self.cx, self.cy]) - (np.array(self.size) - 1) / 2) / np.hypot(*self.size)
        return np.array([self.log_focal, *offset, self.pitch, self.roll])

    @property
    def log_focal(self) -> float:
        """Of the focal length in diagonals."""
        return float(np.log(self.focal / np.hypot(*self.size)))

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def rotation(self) -> Float[np.ndarray, "3 3"]:
        """From camera space to the world."""
        return rotation_matrix(self.yaw, self.pitch, self.roll)

    @property
    def pixel_to_ray(self) -> Float[np.ndarray, "3 3"]:
        """From a pixel (x, y, 1) to its ray in the world, at depth 1."""
        return self.rotation @ ray_matrix(self.focal, self.cx, self.cy)

    @property
    def unit_square_to_ray(self) -> Float[np.ndarray, "3 3"]:
        """As `pixel_to_ray`, from coordinates that run from 0 to 1 across the picture."""
        return self.pixel_to_ray @ np.array([[self.width, 0, -0.5], [0, self.height, -0.5], [0, 0, 1]])

    @property
    def intrinsics(self) -> Float[np.ndarray, "3 3"]:
        """OpenCV's K."""
        return np.array([[self.focal, 0, self.cx], [0, self.focal, self.cy], [0, 0, 1]])

    @property
    def horizontal_fov(self) -> float:
        return float(np.arctan((self.cx + 0.5) / self.focal) + np.arctan((self.width - 0.5 - self.cx) / self.focal))

    def rays(self) -> Float[np.ndarray, "height width 3"]:
        """Each pixel's ray in the world, at depth 1."""
        return cell_centres(*self.size, *self.size) @ self.pixel_to_ray.T

    def rays_through(self, pixels: Float[np.ndarray, "*pixels 2"]) -> Float[np.ndarray, "*pixels 3"]:
        return np.insert(pixels, 2, 1, axis=-1) @ self.pixel_to_ray.T

    def project(self, points: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, "points 2"]:
        """The pixels of points that are measured from the camera, along the world's axes."""
        projected = points @ np.linalg.inv(self.pixel_to_ray).T
        return projected[:, :2] / projected[:, 2:]

    def pixels_and_depths(self, points: Float[np.ndarray, "*points 3"]) -> tuple[np.ndarray, np.ndarray]:
        """As `project`. A point behind the camera gets almost no depth, and a pixel far outside the picture."""
        projected = points @ np.linalg.inv(self.pixel_to_ray).T.astype(points.dtype)
        depths = np.maximum(projected[..., 2], 1e-6)
        return projected[..., :2] / depths[..., None], depths

    def from_border(self, pixels: Float[np.ndarray, "*pixels 2"]) -> Float[np.ndarray, "*pixels"]:
        """How far each pixel is inside the picture. It is negative outside."""
        x, y = pixels[..., 0] + 0.5, pixels[..., 1] + 0.5
        return np.minimum(np.minimum(x, self.width - x), np.minimum(y, self.height - y))

    def angles_across(self, rays: Float[np.ndarray, "rays 3"]) -> Float[np.ndarray, " rays"]:
        """Seen from above, how far each ray of the world is to the right of the way that the camera faces."""
        x, _, z = rays.T
        return np.angle((-z + 1j * x) * np.exp(1j * self.yaw))

    def turned_to(self, rotation: Float[np.ndarray, "3 3"]) -> Camera:
        """This camera with another rotation from camera to world."""
        yaw, roll = np.arctan2(rotation[0, 2], rotation[2, 2]), np.arctan2(rotation[1, 0], rotation[1, 1])
        return dataclasses.replace(self, yaw=yaw, pitch=-np.arcsin(rotation[1, 2]), roll=roll)

    def mirrored(self) -> Camera:
        """The camera of the mirrored picture, in a world mirrored in x."""
        return dataclasses.replace(self, cx=self.width - 1 - self.cx, yaw=-self.yaw, roll=-self.roll)
