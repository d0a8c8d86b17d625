"""Whole rooms against their true plans.

    python benchmarks/surveys.py panoramas SOURCE    # the validation panoramas, whole and cut into photos
    python benchmarks/surveys.py houses SOURCE       # turns in rendered houses, which it renders once and keeps
    python benchmarks/surveys.py speed SOURCE        # against predicting the views of one of those panoramas

SOURCE is what `roomnet prepare` takes for that data set.
"""

import collections
import functools
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from timing import interleaved, row

import roomnet_jax
from roomnet_jax.datasets import catalogue, example
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.floor_plans import Panorama, read_panoramas
from roomnet_jax.datasets.sources import houses
from roomnet_jax.geometry.camera import TO_OPENCV, Camera, rotation_matrix
from roomnet_jax.geometry.panoramas import rays_at, sample
from roomnet_jax.geometry.plans import Plan
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.surveying.result import Survey

_TURNS = range(24, 48)
"""The seeds of the rendered rooms. The survey's settings were chosen on the 24 before them."""
_GOOD = 75  # IoU

Score = tuple[str, Any]


def placed(survey: Survey, photo: int, camera_to_truth: np.ndarray) -> np.ndarray:
    """From the survey's (x, z, 1) to the truth's, which is measured from this photo's camera."""
    pose = survey.photos[photo].camera.world_to_camera
    turn = camera_to_truth @ TO_OPENCV @ pose[:3, :3]
    rotation = rotation_matrix(np.arctan2(turn[0, 2] - turn[2, 0], turn[0, 0] + turn[2, 2]), 0, 0)[::2, ::2]
    eye = -pose[:3, 3] @ pose[:3, :3]
    return np.c_[rotation, -rotation @ eye[::2]]


def iou(survey: Survey, rotations: list[np.ndarray], corners: np.ndarray, height: float) -> float:
    """Of the two rooms' volumes, in percent. `rotations` are each photo's true one. A plan that is not closed has 0."""
    if not survey.closed:
        return 0
    first = next(number for number, photo in enumerate(survey.photos) if photo.camera)
    found = shapely.Polygon(np.insert(survey.corners, 2, 1, axis=1) @ placed(survey, first, rotations[first]).T)
    true = shapely.make_valid(shapely.Polygon(corners))
    shared = found.intersection(true).area * min(height, survey.height_m)
    return 100 * shared / (found.area * survey.height_m + true.area * height - shared)


def tilted(panorama: Photo, rotation: np.ndarray) -> Photo:
    places = (np.dstack(np.indices(panorama.shape[:2])[::-1]) + 0.5) / photos.size_of(panorama)
    return sample(panorama, rays_at(places.reshape(-1, 2)).reshape(panorama.shape) @ rotation.T)


def inputs_of(panorama: Panorama) -> Iterator[tuple[str, Any, list[np.ndarray]]]:
    rng, to_room = np.random.default_rng(zlib.crc32(panorama.name.encode())), panorama.rotation.T
    yield "The panorama", panorama.image, [to_room]
    yaws = rng.permutation(9) * 40 + rng.uniform(0, 40)
    cameras = [Camera.centred(640, 480, *np.radians([80, yaw, rng.normal(-3, 4), rng.normal(0, 2)])) for yaw in yaws]
    cut = [sample(panorama.image, camera.rays()) for camera in cameras]
    yield "Nine photos", cut, [to_room @ camera.rotation for camera in cameras]
    if rng.random() < 1 / 3:
        tilt = rotation_matrix(rng.uniform(0, 2 * np.pi), *np.radians(rng.normal(0, 12, 2)))
        yield "A tilted panorama", tilted(panorama.image, tilt), [to_room @ tilt]


def of_panorama(panorama: Panorama) -> Iterator[Score]:
    for name, source, rotations in inputs_of(panorama):
        survey = roomnet_jax.survey(source, camera_height=panorama.floor)
        score = iou(survey, rotations, panorama.corners, panorama.floor + panorama.ceiling)
        yield f"{name}: 3D IoU", score
        yield f"{name}: 3D IoU, {'a box' if len(panorama.corners) == 4 else 'no box'}", score
        yield (
            f"Trusted, of the plans with an IoU {'over' if score > _GOOD else 'under'} {_GOOD}, %",
            100 * _is_trusted(survey),
        )


def _is_trusted(survey: Survey) -> bool:
    return survey.closed and "uncertain" not in survey.warnings


def rendered_turns(source: Path, seeds: range) -> Iterator[list[Example]]:
    for name in (f"turn_{seed}" for seed in seeds):
        if not (path := catalogue.data_folder(None) / "roomnet_turns" / f"{name}.npz").exists():
            houses.write_room(Path(path), list(houses.photographer(source, 384, 30).turn(name, list(name.encode()))))
        records = [each | {"image": photos.read(each["image"]).pixels} for each in houses.read_room(Path(path))]
        if records:
            yield [example.decode(each | {"name": name.encode()}) for each in records]


def of_turn(examples: list[Example]) -> Iterator[Score]:
    examples = [examples[each] for each in np.random.default_rng(0).permutation(len(examples))]
    survey = roomnet_jax.survey([each.image for each in examples])
    yield "Plans that are closed, %", 100 * survey.closed
    yield "Photos left out, %", 100 * np.mean([not photo.camera for photo in survey.photos])
    first = next((number for number, photo in enumerate(survey.photos) if photo.camera), 0)
    plan = examples[first].plan
    floor = shapely.Polygon(plan.corners)
    yield "Floor area, median error in %", 100 * abs((survey.floor_area_m2 or 0) / floor.area - 1)
    if not survey.closed:
        return
    height = plan.floor + np.mean(
        [_ceiling_at(plan, *floor.exterior.interpolate(each, True).coords[0]) for each in np.arange(0, 1, 0.02)]
    )
    truths = {"floor_area_range_m2": floor.area, "perimeter_range_m": floor.length, "height_range_m": height}
    for key, truth in (truths | {"wall_area_range_m2": floor.length * height}).items():
        yield f"{key} holds the truth, %", 100 * (getattr(survey, key)[0] <= truth <= getattr(survey, key)[1])

    survey = survey.rescaled(camera_height=plan.floor * survey.metres_per_unit / survey.photos[first].camera.height_m)
    yield (
        "3D IoU, given the camera's height",
        iou(survey, [each.camera.rotation for each in examples], plan.corners, height),
    )
    yield from _of_openings(survey, placed(survey, first, examples[first].camera.rotation), plan)


def _ceiling_at(plan: Plan, x: float, z: float) -> float:
    return min((a * x + c * z + d) / -b for a, b, c, d in plan.ceiling if b)


def _of_openings(survey: Survey, to_truth: np.ndarray, plan: Plan) -> Iterator[Score]:
    """A found opening is a true one of its kind if it covers half of the directions in which either lies."""

    def directions(ends: np.ndarray) -> set[int]:
        x, z = np.linspace(*ends, 1000).T
        return set(np.degrees(np.arctan2(x, z)).round().tolist())

    corners, found = np.insert(survey.corners, 2, 1, axis=1) @ to_truth.T, []
    for wall in survey.walls:
        start, end = corners[[wall.id - 1, wall.id % len(corners)]]
        spans = (
            (each.kind, np.outer([each.start_m, each.end_m], end - start) / wall.length_m) for each in wall.openings
        )
        found += [(kind, directions(start + span)) for kind, span in spans]
    truths = []
    for opening in plan.openings:
        points = plan.corners_of(opening)
        if plan.cast(points.mean(0)[None, None])[1] > 0.99:  # No other wall hides it.
            truths.append((opening.kind.name.lower(), directions(points[:2, ::2])))

    def is_among(kind: str, own: set[int], others: list[tuple[str, set[int]]]) -> bool:
        return any(kind == other_kind and 2 * len(own & other) >= len(own | other) for other_kind, other in others)

    yield from ((f"True {kind}s that are found, %", 100 * is_among(kind, own, found)) for kind, own in truths)
    yield from (
        (f"Found {kind}s that match no true one, %", 100 * (not is_among(kind, own, truths))) for kind, own in found
    )


def speed(panorama: Panorama) -> None:
    def views(count: int, width: int, fov: float, aspect: float = 4 / 3) -> list[Photo]:
        angles = (np.radians([fov, 360 * number / count]) for number in range(count))
        return [sample(panorama.image, Camera.centred(width, round(width / aspect), *each).rays()) for each in angles]

    cases = {
        f"A panorama {width} wide": (photos.resize(panorama.image, (width, width // 2)), views(8, 640, 105, 1))
        for width in (1024, 16000)
    }
    cases |= {
        f"{count} photos {width} wide": (views(count, width, 80),) * 2
        for count, width in ((9, 640), (9, 4000), (48, 640))
    }
    for name, (source, pictures) in cases.items():
        ours = functools.partial(roomnet_jax.survey, source)
        row(name, interleaved(ours, lambda pictures=pictures: list(map(roomnet_jax.predict, pictures)), rounds=2))


def show(scores: Iterator[Score]) -> None:
    table = collections.defaultdict(list)
    for name, value in scores:
        table[name].append(value)
    print("| Measure | Number | Value |")
    for name, values in sorted(table.items()):
        print(f"| {name} | {len(values)} | {(np.median if 'median' in name else np.mean)(values):.1f} |")


def main(kind: str, source: str) -> None:
    if kind == "panoramas":
        show(score for each in read_panoramas(Path(source), "validation") for score in of_panorama(each))
    elif kind == "speed":
        speed(next(iter(read_panoramas(Path(source), "validation"))))
    else:
        show(score for each in rendered_turns(Path(source), _TURNS) for score in of_turn(each))


if __name__ == "__main__":
    main(*sys.argv[1:])
