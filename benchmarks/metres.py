"""How true the metres and their ranges are, on validation rooms: python benchmarks/metres.py PANORAMAS"""

import collections
import dataclasses
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import roomnet_jax
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import ROOM, Example
from roomnet_jax.datasets.floor_plans import read_panoramas
from roomnet_jax.datasets.panorama_views import exact_views
from roomnet_jax.datasets.rendering import ray_tracer, scenes
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.results.result import Result

Row = tuple[str, float, float, Any]
"""What is measured, its true size, its estimate and its range."""


def pairs(example: Example, where: np.ndarray, count: int = 10) -> Iterator[tuple[np.ndarray, float]]:
    """Two pixels at least a fifth of the picture apart, and the Kinect's distance between them."""
    candidates, rng = np.argwhere(where & (example.depth > 0))[:, ::-1], np.random.default_rng(0)
    for ends in rng.choice(candidates, (count, 2)) if len(candidates) else ():
        if np.linalg.norm(ends[0] - ends[1]) > 130:
            points = np.c_[ends, [1, 1]] @ example.camera.pixel_to_ray.T * example.depth[ends[:, 1], ends[:, 0], None]
            yield ends, float(np.linalg.norm(points[0] - points[1]))


def measured(name: str, result: Result, ends: np.ndarray, truth: float, visible: bool) -> Row:
    return name, truth, result.distance(*ends, visible), result.distance_range(*ends, visible)


def kinect() -> Iterator[Row]:
    for example in catalogue.load("nyuv2", "validation"):
        if (result := roomnet_jax.predict(example.image)).scale == "unknown":
            continue
        fixed = result.rescaled(camera_height=1.5)
        for ends, truth in pairs(example, example.furniture == ROOM):
            yield measured("NYUv2, on the room's surface", result, ends, truth, False)
            if fixed.scale != "unknown":
                yield measured("The same where the floor shows", result, ends, truth, False)
                yield measured("and with `--camera-height 1.5`", fixed, ends, truth, False)
        for ends, truth in pairs(example, example.furniture > ROOM):
            yield measured("NYUv2, on furniture, with `visible`", result, ends, truth, True)


def bare_rooms(count: int = 40) -> Iterator[Row]:
    for number in range(count):
        rng = np.random.default_rng([1, number])
        scene = scenes.furnish(room := scenes.random_room((0, 5)[number % 2], 480, rng), rng)
        scene = dataclasses.replace(scene, boxes=[box for box in scene.boxes if not box.is_furniture])
        size = roomnet_jax.predict(ray_tracer.render(scene, rng).image).room
        if size.height_m:
            yield "Bare rendered rooms' heights", sum(room.distances[:2]), size.height_m, size.height_range_m


def panoramas(source: Path) -> Iterator[Row]:
    """Their scale is not known, so the camera's height is given."""
    for view in exact_views(read_panoramas(source, "validation"), 4, (60, 100)):
        floor, ceiling = view.truth.planes[[PlaneId.FLOOR, PlaneId.CEILING], 3]
        result = roomnet_jax.predict(view.image, camera_height=floor)
        if result.room.height_m:
            yield (
                "Panoramas' heights, given the camera's",
                floor + ceiling,
                result.room.height_m,
                result.room.height_range_m,
            )
        for ends in np.random.default_rng(0).uniform(0, (639, 479), (4, 2, 2)) if result.scale != "unknown" else ():
            truth = float(np.linalg.norm(np.subtract(*view.truth.points(ends))))
            yield measured("Their distances, given the camera's height", result, ends, truth, False)


def main(source: str) -> None:
    table = collections.defaultdict(list)
    for rows in (kinect(), bare_rooms(), panoramas(Path(source))):
        for name, truth, estimate, (low, high) in rows:
            table[name].append((abs(estimate / truth - 1), low <= truth <= high, (high / low) ** 0.5 - 1))
    print("| Sizes | Number | Median error | 90th percentile | In their range | Median range |")
    for name, rows in table.items():
        errors, is_inside, widths = np.transpose(rows)
        shares = *np.percentile(errors, [50, 90]), is_inside.mean()
        print(f"| {name} | {len(rows)} |", *(f"{each:.1%} |" for each in shares), f"±{np.median(widths):.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
