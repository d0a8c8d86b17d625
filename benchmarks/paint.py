"""Where paint goes, against labels: python benchmarks/paint.py [SPLIT]

It needs nyuv2 and houses/small from `roomnet prepare`. SPLIT is NYUv2's, and `test` by default.
"""

import sys
from collections.abc import Iterable

import numpy as np
from houses import near, outline

import roomnet_jax
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry.classes import Class, Finish
from roomnet_jax.io.photos import resize_ids, size_of

_CLEAR = 3  # pixels from a label's outline


def painted(example: Example) -> np.ndarray:
    """Where two colours give different pictures, at the labels' size. Nothing, if it is refused."""
    result = roomnet_jax.predict(example.image)
    try:
        red, blue = (result.repaint(colour).astype(int) for colour in ("red", "blue"))
    except roomnet_jax.RoomNetError:
        return np.zeros(example.classes.shape, bool)
    redder = (red - blue)[..., 0] / (red[..., 0] + 1)
    return resize_ids((redder > 0.4).astype(np.uint8), size_of(example.classes)) > 0


def on_photos(examples: Iterable[Example]) -> str:
    """NYUv2's walls include their trim and tiles, which should be missed."""
    counts = np.zeros(4)
    for example in examples:
        is_clear = (example.classes > 0) & ~near(outline(example.classes), _CLEAR)
        found, wall = painted(example) & is_clear, (example.classes == Class.WALL) & is_clear
        counts += (found & ~wall).sum(), found.sum(), (wall & ~found).sum(), wall.sum()
    return (
        f"NYUv2: {counts[0] / counts[1]:.1%} of the paint strays, and {counts[2] / counts[3]:.1%} of the wall is missed"
    )


def on_houses(examples: Iterable[Example]) -> str:
    """Paint in the next room counts as missed."""
    counts = np.zeros(4)
    for example in examples:
        found, true = painted(example), example.finishes == Finish.PAINT
        counts += (
            (found & true).sum(),
            (found | true).sum(),
            near(outline(true), 1)[outline(found)].sum(),
            outline(found).sum(),
        )
    return (
        f"Houses: an IoU of {counts[0] / counts[1]:.1%}, with {counts[2] / counts[3]:.1%} of the outline within a pixel"
    )


def main(split: str = "test") -> None:
    print(on_photos(catalogue.load("nyuv2", split)))
    print(on_houses(catalogue.load("houses/small", "validation")))


if __name__ == "__main__":
    main(*sys.argv[1:])
