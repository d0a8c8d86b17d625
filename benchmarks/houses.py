"""What only exact labels can score, on the validation houses: python benchmarks/houses.py [WORKDIR]

It needs `roomnet prepare houses/small`.
"""

import collections
import sys
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

import roomnet_jax
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry import directions, polygons
from roomnet_jax.geometry.classes import Class, Finish
from roomnet_jax.geometry.metrics import pixel_errors
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.io.photos import resize_ids, size_of
from roomnet_jax.results.result import Result

_IN_VIEW = 0.01  # of the picture; a smaller opening need not be found
_SAME = 0.5  # the least IoU of an opening with the true one

Score = tuple[str, Any]


def outline(ids: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(ids.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0


def near(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)) > 0


def of_maps(example: Example, result: Result) -> Iterator[Score]:
    """At the labels' own size."""
    size = size_of(example.classes)
    errors = directions.angles(directions.resize(result.normals, size), example.normals)
    is_crease = np.linalg.norm(cv2.blur(example.normals, (3, 3)), axis=-1) < 0.95
    yield "Normals, mean error in degrees", errors.mean()
    yield "The same within 2 pixels of a crease", errors[near(is_crease, 2)].mean()

    classes = resize_ids(result.classes, size)
    true_edges, found_edges = (outline(np.where(each <= Class.CEILING, each, 0)) for each in (example.classes, classes))
    yield "Outlines of wall, floor and ceiling found within 2 pixels, %", 100 * near(found_edges, 2)[true_edges].mean()
    yield "Pixels of the right class, %", 100 * np.mean(classes == example.classes)
    for finish in Finish if result.finishes is not None else ():
        found, true = resize_ids(result.finishes, size) == finish, example.finishes == finish
        if true.mean() > 0.005:
            yield f"IoU of {finish.name.lower()}, %", 100 * (found & true).sum() / (found | true).sum()


def of_room(example: Example, result: Result) -> Iterator[Score]:
    truth = example.plan.shell(example.camera)
    shape = "a box" if example.room else "no box, or under a slope"
    yield f"Layout pixels wrong, in {shape}, %", 100 * pixel_errors(truth.wall_ids(), result.wall_ids())[0]


def true_openings(example: Example) -> Iterator[tuple[str, np.ndarray, np.ndarray, bool]]:
    """Each one's kind, its pixels, those that show, and whether they are enough to find it by."""
    plan = example.plan
    rays = example.camera.rays()
    ids, reach = plan.cast(rays)
    points = rays * reach[..., None]
    is_unhidden = resize_ids(example.depth, example.camera.size) > reach * 0.98
    is_unhidden &= resize_ids(example.classes, example.camera.size) != Class.CURTAIN

    for opening in plan.openings:
        top_left, top_right, _, bottom_left = plan.corners_of(opening)
        sides = np.array([top_right - top_left, bottom_left - top_left])
        shares = (points - top_left) @ sides.T / np.square(sides).sum(1)
        pixels = (ids == PlaneId.FIRST_WALL + opening.wall) & ((shares > 0) & (shares < 1)).all(-1)
        shown = pixels & is_unhidden
        if shown.any():
            yield opening.kind.name.lower(), pixels, shown, shown.mean() > _IN_VIEW and shown.sum() > pixels.sum() / 2


def of_openings(example: Example, result: Result) -> Iterator[Score]:
    """An opening matches one of its kind, whole or as far as it shows."""
    truths = list(true_openings(example))
    matched = set()
    for wall in result.walls:
        for opening in wall.openings:
            pixels = polygons.fill(opening.polygon, *example.camera.size)
            overlaps = [
                max((pixels & each).sum() / (pixels | each).sum() for each in (whole, shown)) * (kind == opening.kind)
                for kind, whole, shown, _ in truths
            ]
            is_true = max(overlaps, default=0) > _SAME
            matched |= {np.argmax(overlaps)} if is_true else set()
            yield f"Found {opening.kind}s that match a true one, %", 100 * is_true
    for number, (kind, _, _, is_in_view) in enumerate(truths):
        if is_in_view:
            yield f"True {kind}s that are found, %", 100 * (number in matched)


def main(model: str | None = None) -> None:
    predictor, table = roomnet_jax.load(model), collections.defaultdict(list)
    for example in catalogue.load("houses/small", "validation"):
        result = predictor(example.image)
        for score in (of_maps, of_room, of_openings) if result.planes else (of_maps,):
            for name, value in score(example, result):
                table[name].append(value)
    print("| Measure | Number | Mean |")
    for name, values in sorted(table.items()):
        print(f"| {name} | {len(values)} | {np.nanmean(values):.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
