"""How true the shipped model's cameras are, on validation rooms: python benchmarks/geometry.py

A corner's lean is the angle in the picture between a fitted wall-wall edge and the true vertical through its middle.
The true vertical is exact for panorama views and comes from the depth for NYUv2. For Hedau it is that of the box fitted
to the label and the photo's lines.
"""

import numpy as np

import roomnet_jax
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.formats.result import Result
from roomnet_jax.geometry.room import CEILING, FLOOR
from roomnet_jax.geometry.room_types import ROOM_TYPES, Surface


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
    return {
        "corner lean (°)": leans,
        "pitch (°)": [fitted.pitch_deg - np.degrees(camera.pitch)],
        "roll (°)": [fitted.roll_deg - np.degrees(camera.roll)],
        "field of view (°)": [fitted.horizontal_fov_deg - np.degrees(camera.horizontal_fov)],
        "room height (%)": [100 * (result.room.height_m / true_height - 1)] if has_height else [],
    }


def main() -> None:
    for name in ("panoramas", "nyuv2", "hedau"):
        rows = [
            errors(each, roomnet_jax.predict(each.image)) for each in catalogue.load(name, "validation") if each.room
        ]
        print(f"{name}, {len(rows)} photos: median and 90th percentile of the error")
        for measure in rows[0]:
            values = np.abs([value for row in rows for value in row[measure]])
            print(f"  {measure:<20}{np.median(values):6.2f}{np.percentile(values, 90):7.2f}")


if __name__ == "__main__":
    main()
