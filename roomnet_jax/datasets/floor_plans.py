"""A panorama's room, with any number of walls, fitted to its labelled corners."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.optimize
from jaxtyping import Float

from roomnet_jax.datasets.sources.builder import is_held_out
from roomnet_jax.datasets.sources.panoramas import find_panoramas, read_corners
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import rotation_matrix
from roomnet_jax.geometry.panoramas import rays_at
from roomnet_jax.io.photos import Photo, read_photo

_MOST_CORNERS = 12
_WORST_CORNER = np.radians(2.5)
_NEARLY_SQUARE = np.radians(12)


@dataclasses.dataclass(frozen=True, eq=False)
class Panorama:
    """Lengths are in metres from the camera, along the room's own axes."""

    name: str
    image: Photo
    corners: Float[np.ndarray, "corners 2"]
    """(x, z), in their order along the walls."""
    floor: float
    ceiling: float
    rotation: Float[np.ndarray, "3 3"]
    """From the room's axes to the panorama's."""


def read_panoramas(source: Path, split: str) -> Iterator[Panorama]:
    """The splits are those of the data set called panoramas."""
    if not (source / "label_cor").is_dir():
        raise RoomNetError(f"{source} has no label_cor, so it is not the panoramas' source folder.")
    for path in find_panoramas(source):
        if is_held_out(path.stem, one_in=10) == (split == "validation"):
            image = read_photo(path)
            rays = rays_at((read_corners(source, path.stem)[:, :2] + 0.5) / image.shape[1::-1])
            if room := fit_plan(rays.reshape(-1, 2, 3)):
                yield Panorama(path.stem, image, *room)


def likely_camera_height(room_over_camera: float, spread: float) -> float:
    """In metres, given that cameras are about 1.35 m up and rooms about 2.65 m high. `spread` is the camera's."""
    if not np.isfinite(room_over_camera):
        return 1.35
    return float(np.exp(np.average(np.log([1.35, 2.65 / room_over_camera]), weights=[spread**-2, 0.11**-2])))


def fit_plan(rays: Float[np.ndarray, "corners 2 3"]) -> tuple[np.ndarray, float, float, np.ndarray] | None:
    """From the rays to each corner's top and bottom, the fields of a `Panorama`. None if no room explains them."""
    if (rays[:, 0, 1] <= 0).any() or (rays[:, 1, 1] >= 0).any() or not 4 <= len(rays) <= _MOST_CORNERS:
        return None
    plan = rays[:, 1, ::2] / -rays[:, 1, 1:2]
    order = _order_along_walls(plan)
    rays, plan = rays[order], plan[order]
    turn = -np.angle(_headings(plan).sum()) / 4
    plan = plan @ rotation_matrix(turn, 0, 0)[::2, ::2]
    is_square = np.abs(np.angle(_headings(plan))) < 4 * _NEARLY_SQUARE

    def misses(guess: np.ndarray) -> np.ndarray:
        (*angles, ceiling), (x, z) = guess[:4], guess[4:].reshape(-1, 2).T
        points = np.stack([np.c_[x, np.full(len(x), y), z] for y in (ceiling, -1)], 1) @ rotation_matrix(*angles).T
        errors = points / np.linalg.norm(points, axis=-1, keepdims=True) - rays
        off_square = is_square * np.angle(_headings(np.c_[x, z])) / 4
        return np.r_[errors.ravel(), 0.3 * off_square, 0.7 * guess[1:3]]

    fit = scipy.optimize.least_squares(misses, [turn, 0, 0, 0.8, *plan.ravel()])
    if np.linalg.norm(fit.fun[: rays.size].reshape(-1, 3), axis=1).max() > _WORST_CORNER:
        return None
    height = likely_camera_height(1 + fit.x[3], spread=0.13)
    return height * fit.x[4:].reshape(-1, 2), height, height * fit.x[3], rotation_matrix(*fit.x[:3])


def _headings(plan: np.ndarray) -> np.ndarray:
    """Each wall as a complex number of its length and four times its angle, so that square walls all agree."""
    walls = (plan - np.roll(plan, 1, axis=-2)) @ (1, 1j)
    return walls**4 / np.abs(walls) ** 3


def _order_along_walls(plan: np.ndarray) -> np.ndarray:
    """Labels run from left to right, which is another order where one wall hides another. The squarest one wins."""
    if not 5 <= len(plan) <= 8:
        return np.arange(len(plan))
    orders = np.array([(0, *rest) for rest in itertools.permutations(range(1, len(plan)))])
    headings = _headings(plan[orders])
    return orders[(1.02 * np.abs(headings).sum(1) - np.abs(headings.sum(1))).argmin()]
