"""Turns a fitted room's proportions into metres: by a length that the user knows, or else from the picture."""

import dataclasses
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.fit.shells import depth_offset
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room import CEILING, FLOOR
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.results.findings import Findings
from roomnet_jax.results.known import Known

UNKNOWN, PICTURE = "unknown", "picture"
_ENOUGH_FLOOR = 0.01  # of the picture

# What is usual, in metres, and the standard deviation of its logarithm as a fit measures it.
_CAMERA, _CEILING, _DOOR = (1.4, 0.17), (2.55, 0.12), (2.05, 0.1)
_DEPTH_SPREAD = 0.1
_SHARED_SPREAD = 0.06
"""The network learnt from rooms of the usual sizes, so the cues err together, and gain less from each other."""

# A size's spread about the truth, in its logarithm. `benchmarks/metres.py` checks the ranges that these give.
_PER_DEVIATION, _LEAST_SPREAD, _WHEN_WRONG = 4.0, 0.06, 0.25
_USUAL_DEVIATION, USUAL_SPREAD = 0.025, 0.1  # For a saved result, whose fit is gone.
_NINE_IN_TEN = 1.645

PerBox = Float[np.ndarray, " boxes"]
"""A number for each of `Findings.boxes`."""
Range = tuple[float, float]


class Size(NamedTuple):
    value: float | None = None
    range: Range | None = None
    """It holds the truth nine times in ten."""


@dataclasses.dataclass(frozen=True, eq=False)
class Scale:
    name: str
    metres_per_unit: PerBox
    spread: float = 0.0
    """The standard deviation of that number's logarithm."""
    wall: Surface | None = None
    confidence: float | None = None

    def measure(self, sizes: PerBox, dimensions: int = 1) -> Size:
        """A length in metres, or an area in square metres.

        The fit's deviations tell what the photo leaves open: the lens in a view square on to a wall, or a hidden edge.
        """
        if self.name == UNKNOWN:
            return Size()
        value, *others = sizes * self.metres_per_unit**dimensions
        deviation = _USUAL_DEVIATION
        if others and value:
            deviation = float(np.linalg.norm(np.log(np.maximum(others, 1e-9) / value))) / dimensions
        spread = self.spread
        if deviation > 1e-9:  # Otherwise it is the length that was given.
            doubt = _WHEN_WRONG * (1 - (self.confidence or 0)) ** 0.5
            spread = float(np.linalg.norm([spread, _PER_DEVIATION * deviation, _LEAST_SPREAD, doubt]))
        factor = np.exp(dimensions * min(_NINE_IN_TEN * spread, 2))
        return Size(float(value), (float(value / factor), float(value * factor)))


def lacking(layout: Layout, known: Known) -> tuple[str, ...]:
    """Warnings for the floor, and for any other surface that the known length needs and the photo does not show."""
    floor = layout.surfaces.get(Surface.FLOOR)
    faults = {
        "no_floor": floor is None or polygons.area(floor) < _ENOUGH_FLOOR * layout.width * layout.height,
        "no_ceiling": known.room_height and Surface.CEILING not in layout.surfaces,
        "no_wall": known.wall_distance and max(layout.surfaces) <= Surface.CEILING,
    }
    return tuple(code for code, applies in faults.items() if applies)


def choose(found: Findings, known: Known) -> Scale:
    faults, distances = lacking(found.layout, known), np.array([box.distances for box in found.boxes])
    scale, (name, metres) = Scale(UNKNOWN, 1 / distances.min(1)), known.length or (PICTURE, 0)
    if name == PICTURE:
        scale = _from_picture(found, distances, has_floor=not faults) or scale
    elif name == "distance":
        ends = found.points(np.reshape(known.distance[:4], (2, 2)), visible=found.visible.depth is not None)
        scale = Scale(name, metres / length(found, ends))
    elif name == "wall_distance" and "no_wall" not in faults:
        walls = [each for each in found.layout.surfaces if each > Surface.CEILING]
        wall = max(walls, key=lambda each: (each == Surface.FRONT_WALL, polygons.area(found.layout.surfaces[each])))
        scale = Scale(name, metres / distances[:, found.boxes[0].faces()[wall]], wall=wall)
    elif not faults:
        scale = Scale(name, metres / distances[:, [FLOOR, CEILING] if name == "room_height" else [FLOOR]].sum(1))
    return dataclasses.replace(scale, confidence=found.confidence)


def length(found: Findings, ends: Float[np.ndarray, "2 3"]) -> PerBox:
    return np.linalg.norm(np.diff(found.deviated(ends), axis=1)[:, 0], axis=-1)


def cues(found: Findings, distances: np.ndarray, has_floor: bool) -> dict[str, tuple[PerBox, float]]:
    """For each cue that the photo has, the metres in a unit by that cue alone, and their spread."""
    found_cues = {}
    if (depth := found.visible.evidence.room_depth) is not None:
        focal = np.array([box.camera.focal for box in found.boxes]) / np.hypot(*found.layout.size)
        deeper = np.array([np.log(box.depth_map((8, 8)), dtype=float).mean() for box in found.boxes])
        found_cues["depth"] = focal * np.exp(depth_offset(depth, found.shell) - (deeper - deeper[0])), _DEPTH_SPREAD
    if has_floor:
        found_cues["camera"] = _CAMERA[0] / distances[:, FLOOR], _CAMERA[1]
        if np.isfinite(distances[0, CEILING]):
            found_cues["ceiling"] = _CEILING[0] / (distances[:, FLOOR] + distances[:, CEILING]), _CEILING[1]
        if len(tops := _door_tops(found)):
            heights = found.deviated(tops)[..., 1].mean(1) + distances[:, FLOOR]
            found_cues["door"] = _DOOR[0] / np.maximum(heights, 1e-3), _DOOR[1]
    return found_cues


def _from_picture(found: Findings, distances: np.ndarray, has_floor: bool) -> Scale | None:
    """The mean of what each cue says, weighted by how little it varies."""
    if not (said := cues(found, distances, has_floor).values()):
        return None
    logs, spreads = np.log([each for each, _ in said]), np.array([spread for _, spread in said])
    weights = spreads**-2
    for _ in range(3):  # A hall's ceiling or a cupboard's door is no usual one, so a cue far from the rest counts less.
        misses = (logs[:, 0] - np.average(logs[:, 0], weights=weights)) / spreads
        weights = spreads**-2 / (1 + misses**2 / 4)
    spread = float(np.hypot(weights.sum() ** -0.5, _SHARED_SPREAD))
    return Scale(PICTURE, np.exp(np.average(logs, axis=0, weights=weights)), spread)


def _door_tops(found: Findings) -> Float[np.ndarray, "columns 3"]:
    """In each column, the top of a door that has wall above it and that runs down to the floor."""
    if (classes := found.visible.evidence.classes) is None:
        return np.zeros((0, 3))
    is_door: np.ndarray = (classes[..., Class.DOOR - 1] > 0.5).astype(np.uint8)
    is_door = cv2.morphologyEx(is_door, cv2.MORPH_OPEN, np.ones((15, 5), np.uint8))
    columns = np.flatnonzero(is_door.any(0))
    top, bottom = is_door[:, columns].argmax(0), len(is_door) - 1 - is_door[::-1, columns].argmax(0)
    pixels = (rescale(np.c_[columns, row], is_door.shape[::-1], found.layout.size) for row in (top - 0.5, bottom + 0.5))
    tops, feet = (found.shell.points(each) for each in pixels)
    floor = found.boxes[0].distances[FLOOR]
    is_whole = (top > 3) & (classes[np.maximum(top - 3, 0), columns, Class.WALL - 1] > 0.5)
    is_whole &= feet[:, 1] + floor < 0.15 * (tops[:, 1] + floor)
    return tops[is_whole] if is_whole.sum() >= 5 else tops[:0]
