"""Where each camera stood and how it was turned, by the room's straight lines and by what two photos both show."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import read_at, rotation_matrix
from roomnet_jax.measuring.picture_scale import CAMERA
from roomnet_jax.surveying.least_squares import Term, Unknowns
from roomnet_jax.surveying.views import View, ray_of

# The usual values and spreads of the unknowns. Lengths are in camera heights.
_YAW_SPREAD = np.radians(8)
_PER_ERROR = 2.0
"""The spread of a pitch or a roll, over the error that the network expects in it."""
_STEP_SPREADS = (0.07, 0.025, 0.07)
_REACH = 0.15, 0.15
"""A phone is held out in front, so it circles its owner at about this radius."""
_DEPTH_SPREAD = 0.07
"""Of one view's log depths, about those of the rest."""

_MOST_SEGMENTS = 64
_LINE_ERROR = np.radians(0.06)
"""For a segment that is a radian long."""
_LINE_WEIGHT = 0.3
_MATCH_ERROR = np.radians(0.35)
_MOST_MATCHES, _MATCH_WEIGHT = 60, 0.5
"""Of each two photos. They share the errors of the network's depth."""
_TOLERANCES = np.geomspace(12, 1.5, 9).tolist()

Pose = Float[np.ndarray, "8 measurements"]
"""Yaw, pitch and roll; a step in x, y and z from the circle; the circle's radius; and the log focal length."""


class Matches(NamedTuple):
    """The pixels at which two views show the same things."""

    views: tuple[int, int]
    pixels: Float[np.ndarray, "2 matches 2"]


class Lenses(NamedTuple):
    of_view: Int[np.ndarray, " views"]
    spreads: Float[np.ndarray, " lenses"]
    """Of each log focal length, about its views' own."""


class Poses:
    """The unknowns of the views. Without `lenses`, the cameras are known exactly, as a panorama's are."""

    def __init__(self, views: Sequence[View], lenses: Lenses | None = None, matches: Sequence[Matches] = ()) -> None:
        self._views, self.unknowns = views, Unknowns()
        add, count, is_free = self.unknowns.add, len(views), lenses is not None
        of_view, spreads = lenses or Lenses(np.zeros(count, int), np.zeros(1))
        log_focals = np.zeros(len(spreads))
        log_focals[of_view] = [view.camera.log_focal for view in views]

        errors = [np.r_[_YAW_SPREAD, _PER_ERROR * view.evidence.camera.error[3:]] for view in views]
        angles = add(
            [(each.camera.yaw, each.camera.pitch, each.camera.roll) for each in views], is_free * np.array(errors)
        )
        steps = add(np.zeros((count, 3)), is_free * np.array(_STEP_SPREADS))
        reach = add(*np.multiply(is_free, _REACH))
        self.of_view = np.c_[angles, steps, np.full(count, reach), add(log_focals, spreads)[of_view]]
        """The indices of each view's `Pose`."""

        log_metres = np.median([np.log(view.evidence.metres_per_unit(view.depth_offset)) for view in views])
        shared = add(np.log(CAMERA.metres), CAMERA.spread)
        self.unknowns.values[shared] = log_metres
        self.of_depth = np.c_[np.full(count, shared), add(np.zeros(count), _DEPTH_SPREAD)]
        """The indices of two numbers whose sum is the log of the camera's height, by each view's own depth."""

        self.terms = [self._lines()] if is_free else []
        self.terms += [self._matched(matches)] if matches else []

    def settle(self) -> None:
        self.unknowns.solve(self.terms, _TOLERANCES)

    @property
    def views(self) -> list[View]:
        """As the unknowns now have them."""
        values, placed = self.unknowns.values, []
        for view, pose, depth in zip(self._views, values[self.of_view], values[self.of_depth], strict=True):
            (yaw, pitch, roll), focal = pose[:3].tolist(), float(np.exp(pose[7]) * np.hypot(*view.camera.size))
            camera = dataclasses.replace(view.camera, focal=focal, yaw=yaw, pitch=pitch, roll=roll)
            offset = float(depth.sum() - view.evidence.camera.mean[0])
            placed.append(dataclasses.replace(view, camera=camera, position=place(pose), depth_offset=offset))
        return placed

    def _lines(self) -> Term:
        ends = [view.from_centre(view.segments[:_MOST_SEGMENTS]) for view in self._views]
        first, second = np.concatenate(ends).swapaxes(0, 1)
        unknowns = np.repeat(self.of_view, list(map(len, ends)), axis=0)
        return Term(unknowns, lambda pose: line_misses(rays(pose, first), rays(pose, second)), _LINE_WEIGHT)

    def _matched(self, matches: Sequence[Matches]) -> Term:
        """Each thing is put at one view's depth, and should lie on its ray in the other."""
        rows = []
        for each in matches:
            chosen = each.pixels[:, :: 1 + each.pixels.shape[1] // _MOST_MATCHES]
            for way in (1, -1):
                (first, second), (here, there) = each.views[::way], chosen[::way, way < 0 :: 2]
                source, target, count = self._views[first], self._views[second], len(here)
                log_depths = read_at(source.evidence.depth, here[None], source.camera.size)[0] - source.depth_offset
                unknowns = np.tile(self.of_view[[first, second]].ravel(), (count, 1))
                rows.append((unknowns, source.from_centre(here), target.from_centre(there), np.exp(log_depths)))
        unknowns, here, there, depths = map(np.concatenate, zip(*rows, strict=True))
        log_focals = self.unknowns.values[unknowns[:, -1]]

        def misses(poses: np.ndarray) -> np.ndarray:
            first, second = poses[:8], poses[8:]
            points = place(first) + depths[:, None] * rays(first, here)
            angles = directions.unit(points - place(second)) - directions.unit(rays(second, there))
            # As pixels, since a longer lens would make every angle smaller.
            return angles.T * np.exp(second[7] - log_focals) / _MATCH_ERROR

        return Term(unknowns, misses, _MATCH_WEIGHT)


def place(pose: Pose) -> Float[np.ndarray, "measurements 3"]:
    return pose[3:6].T + pose[6, ..., None] * ray_of(-pose[0])


def rays(pose: Pose, from_centre: Float[np.ndarray, "measurements 2"]) -> Float[np.ndarray, "measurements 3"]:
    """In the world, at depth 1."""
    x, y = from_centre.T * np.exp(-pose[7])
    rotation = rotation_matrix(*pose[:3])
    return (rotation[:, 0] * x - rotation[:, 1] * y - rotation[:, 2]).T


def line_misses(first: Float[np.ndarray, "lines 3"], second: Float[np.ndarray, "lines 3"]) -> np.ndarray:
    """From the rays to each segment's ends: how far it is from running along one of the room's axes."""
    first, second = directions.unit(first), directions.unit(second)
    across = np.cross(first, second)
    length = np.linalg.norm(across, axis=1, keepdims=True)
    # Near its vanishing point, any segment passes close to an axis.
    sines = across / length / np.sqrt(1.001 - np.square(directions.unit(first + second)))
    nearest = np.take_along_axis(sines, np.abs(sines).argmin(1)[:, None], 1)
    return (nearest / np.hypot(_LINE_ERROR / length, np.radians(0.3))).T
