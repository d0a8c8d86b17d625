"""One room, fitted to all of a survey's views together."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from roomnet_jax.fitting import ceilings
from roomnet_jax.fitting.columns import read_columns
from roomnet_jax.geometry.plans import Opening
from roomnet_jax.surveying import outline
from roomnet_jax.surveying.outline import Corners
from roomnet_jax.surveying.poses import Poses
from roomnet_jax.surveying.ring import find_ring, tidied
from roomnet_jax.surveying.settling import settle
from roomnet_jax.surveying.views import View

_SLOPED_VIEWS = 0.3
"""The ceiling slopes if this share of the views say so."""
_ROUNDS = 2
"""The second reads the views again, with the cameras that the first has settled."""


@dataclasses.dataclass(frozen=True, eq=False)
class WholeRoom:
    """In the units and the frame of its views."""

    views: Sequence[View]
    corners: Corners
    """Wall i runs from corner i to the next, which is to the right for someone inside."""
    is_closed: bool
    ceiling: float
    """Above the camera. For one that slopes, it is the mean height of the walls' tops."""
    is_sloped: bool
    misfit: float
    has_floor: bool
    has_ceiling: bool
    """These three are as in `Settled`."""
    openings: tuple[Opening, ...] = ()

    @property
    def height(self) -> float:
        return 1 + self.ceiling

    @functools.cached_property
    def walls(self) -> Float[np.ndarray, "walls 2 2"]:
        """The start and the end of each."""
        ends = np.stack([self.corners, np.roll(self.corners, -1, axis=0)], axis=1)
        return ends if self.is_closed else ends[:-1]

    @functools.cached_property
    def lengths(self) -> Float[np.ndarray, " walls"]:
        return np.linalg.norm(self.walls[:, 1] - self.walls[:, 0], axis=1)

    def normal(self, wall: int) -> Float[np.ndarray, "3"]:
        x, z = (self.walls[wall, 1] - self.walls[wall, 0]) / self.lengths[wall]
        return np.array([-z, 0, x])

    def on_wall(self, wall: int, along: np.ndarray, heights: np.ndarray | float) -> Float[np.ndarray, "*points 3"]:
        """`along` is measured from its start, and `heights` from the floor."""
        start, end = self.walls[wall]
        x, z = (first + along * step for first, step in zip(start, (end - start) / self.lengths[wall], strict=True))
        return np.stack(np.broadcast_arrays(x, heights - 1, z), axis=-1)

    def reach(self, eye: Float[np.ndarray, "3"], rays: Float[np.ndarray, "*rays 3"]) -> Float[np.ndarray, "*rays"]:
        """How many of its own lengths each ray goes before it meets a wall. Infinite if it leaves an open plan."""
        x, z, nearest = rays[..., 0], rays[..., 2], np.full(rays.shape[:-1], np.inf, rays.dtype)
        for (x0, z0), (x1, z1) in (self.walls - eye[::2]).tolist():
            past_start, before_end = x0 * z - z0 * x, x * z1 - z * x1
            with np.errstate(divide="ignore", invalid="ignore"):
                own = (x0 * z1 - z0 * x1) / (past_start + before_end)
            np.minimum(nearest, own, out=nearest, where=(past_start * before_end >= 0) & (own > 0))
        return nearest

    def shows(self, eye: Float[np.ndarray, "3"], points: Float[np.ndarray, "*points 3"]) -> Bool[np.ndarray, "*points"]:
        """Whether no wall stands between the eye and each point."""
        return self.reach(eye, points - eye) > 0.995

    def seen_share(self, wall: int) -> float:
        """Of its length."""
        points = self.on_wall(wall, np.linspace(0.01, 0.99, 50) * self.lengths[wall], np.array([[0.5], [1], [1.4]]))
        facing = [view for view in self.views if (view.position - points[0, 0]) @ self.normal(wall) > 0]
        seen = [view.in_picture(points).any(0) & self.shows(view.position, points[0]) for view in facing]
        return float(np.any(seen, axis=0).mean())


def fit_whole_room(poses: Poses) -> WholeRoom | None:
    """None if a view looks too steeply up or down, or if none shows a wall."""
    is_sloped = bool(np.mean([ceilings.slopes(view.evidence) for view in poses.views]) >= _SLOPED_VIEWS)
    for _ in range(_ROUNDS if poses.terms else 1):
        views = poses.views
        columns = [each for view in views if (each := read_columns(view.evidence, view.camera))]
        if len(columns) < len(views) or sum(each.wall_area.sum() for each in columns) < 0.05:
            return None
        ring, bearings = find_ring(views, columns, is_sloped)
        ring, misfit, has_floor, has_ceiling = settle(poses, columns, bearings, ring, is_sloped)
    corners = outline.corners_of(tidied(ring))
    if len(corners) < 2 + ring.is_closed:
        return None
    return WholeRoom(poses.views, corners, ring.is_closed, ring.ceiling, is_sloped, misfit, has_floor, has_ceiling)
