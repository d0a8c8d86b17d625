"""Slopes and trust on real listing photos: python benchmarks/listings.py FOLDER [WORKDIR]

FOLDER holds the indoor photos of Ahmed and Moustafa (2016), as houses_00000.jpg and so on. The ceilings below are
model-labelled, by eye. `configs/scene.py:cpu` learnt from none of the photos from 520 on.
"""

import sys
from pathlib import Path

import numpy as np

import roomnet_jax

SLOPING = (
    *(551, 584, 585, 606, 629, 638, 650, 652, 688, 724, 763, 769, 805, 819, 823),
    *(827, 831, 859, 892, 920, 993, 1013, 1017, 1049, 1068, 1069, 1112, 1129, 1201, 1220),
)
LEVEL = (
    *(537, 562, 575, 593, 598, 601, 617, 620, 640, 660, 666, 672, 707, 717, 735),
    *(744, 783, 789, 792, 796, 898, 934, 981, 997, 1018, 1024, 1141, 1175, 1236, 1247),
)


def main(folder: str, model: str | None = None) -> None:
    predictor = roomnet_jax.load(model)
    for name, numbers in (("Sloping", SLOPING), ("Level", LEVEL)):
        results = [predictor(Path(folder, f"houses_{number:05}.jpg")) for number in numbers]
        named = sum("sloped_ceiling" in result.warnings for result in results)
        print(f"{name} ceilings that are called sloping: {named} of {len(numbers)}")
    others = [path for path in sorted(Path(folder).glob("houses_*.jpg")) if int(path.stem[-5:]) >= 520][::7]
    trusted = [predictor(path).confidence >= 0.5 for path in others]
    print(f"Trusted, of every seventh photo: {np.mean(trusted):.0%} of {len(others)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
