"""How true the shipped model's cameras are, on validation rooms: python benchmarks/geometry.py

A corner's lean is the angle in the picture between a fitted wall-wall edge and the true vertical through its middle.
The true vertical is exact for panorama views and comes from the depth for NYUv2. For Hedau it is that of the box fitted
to the label and the photo's lines.
"""

import dataclasses

import cv2
import numpy as np
from ml_collections import ConfigDict
from roomnet_jax.configs.base import machine

import roomnet_jax
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import ROOM, Example
from roomnet_jax.formats.result import Result
from roomnet_jax.geometry.lines import find_segments
from roomnet_jax.geometry.room import CEILING, FLOOR
from roomnet_jax.geometry.room_types import ROOM_TYPES, Surface
from roomnet_jax.inference.decoders import fit_lens
from roomnet_jax.inference.predictor import Predictor, averaged
from roomnet_jax.tasks.common import feature_cache


def errors(example: Example, result: Result) -> dict[str, list[float]]:
    camera, fitted, room = example.camera, result.camera, example.room
    assert camera and fitted and room
    zenith = np.linalg.solve(camera.pixel_to_ray, [0, 1, 0])
    leans = []
    if result.type is not None and result.keypoints is not None:
        for edge in ROOM_TYPES[result.type].edges:
            if min(edge.left, edge.right) > Surface.CEILING:
                start, end = result.keypoints[[edge.start, edge.end]]
                ratio = complex(*(end - start)) / complex(*(zenith[:2] - zenith[2] * (start + end) / 2))
                leans.append(np.degrees(np.arctan(ratio.imag / ratio.real)))
    true_height = 1.5 * (1 + room.distances[CEILING] / room.distances[FLOOR])
    has_height = result.room.height_m and np.isfinite(true_height)
    bare = cv2.resize(example.furniture, camera.size, interpolation=cv2.INTER_NEAREST_EXACT)
    return {
        "visible.png (%)": [100 * np.mean((result.visible != (bare == ROOM))[bare > 0])] if bare.any() else [],
        "corner lean (°)": leans,
        "pitch (°)": [fitted.pitch_deg - np.degrees(camera.pitch)],
        "roll (°)": [fitted.roll_deg - np.degrees(camera.roll)],
        "field of view (°)": [fitted.horizontal_fov_deg - np.degrees(camera.horizontal_fov)],
        "room height (%)": [100 * (result.room.height_m / true_height - 1)] if has_height else [],
    }


def exif_is_used(predictor: Predictor, example: Example, wrong_by: float) -> bool:
    estimate, size = averaged([predictor.look(example.image)]), example.camera.size
    return fit_lens(estimate, find_segments(example.image), size, None, example.camera.focal * wrong_by)[1] == "exif"


def main() -> None:
    predictor = roomnet_jax.load()
    predictor = dataclasses.replace(predictor, encode=feature_cache(predictor.spec, ConfigDict(machine())))
    for name, is_given in (("panoramas", False), ("panoramas", True), ("nyuv2", False), ("hedau", False)):
        examples = [each for each in catalogue.load(name, "validation") if each.room]
        rows = [
            errors(each, predictor(each.image, fov=np.degrees(each.camera.horizontal_fov) if is_given else None))
            for each in examples
        ]
        print(f"{name}, {len(rows)} photos{', field of view given' * is_given}: median and 90th percentile")
        # Hedau's masks count lamps and shelves as wall.
        for measure in (each for each in rows[0] if name == "nyuv2" or not each.startswith("visible")):
            values = np.abs([value for row in rows for value in row[measure]])
            print(f"  {measure:<20}{np.median(values):6.2f}{np.percentile(values, 90):7.2f}")
        for wrong_by in (1, 1 / 1.5) * is_given:
            share = np.mean([exif_is_used(predictor, each, wrong_by) for each in examples])
            print(f"  An EXIF focal length of {wrong_by:.2f} times the true one is used for {share:.0%}")


if __name__ == "__main__":
    main()
