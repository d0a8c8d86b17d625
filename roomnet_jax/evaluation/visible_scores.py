"""Scores of the depth and the classes of what is visible, as percentages."""

import numpy as np

from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry.classes import Class
from roomnet_jax.io import photos

_OPENINGS = [Class.DOOR, Class.WINDOW, Class.MIRROR]


class DepthScores:
    """Means over photos. A pixel that is given no depth is 100% off."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, float, float]] = []

    @property
    def photos(self) -> int:
        return len(self._rows)

    def add(self, example: Example, depth: np.ndarray) -> None:
        known = example.depth > 0
        ratios = _at_size_of(example.depth, depth)[known] / example.depth[known]
        rescaled = ratios / (np.median(ratios) or 1)
        close = (ratios < 1.25) & (ratios > 1 / 1.25)
        self._rows.append((np.abs(ratios - 1).mean(), np.abs(rescaled - 1).mean(), close.mean()))

    def summary(self) -> dict[str, float]:
        return dict(
            zip(("depth_error", "depth_error_rescaled", "within_1.25"), 100 * np.mean(self._rows, 0), strict=True)
        )


class ClassScores:
    """Pooled over labelled pixels. Furniture of no named class counts against the wall's IoU, and for nothing else."""

    def __init__(self) -> None:
        self.photos, self._counts = 0, np.zeros((len(Class) + 1, 256))

    def add(self, example: Example, classes: np.ndarray) -> None:
        truth = example.classes
        known = (truth > 0) | (_at_size_of(truth, example.furniture) > 0)
        np.add.at(self._counts, (truth[known], _at_size_of(truth, classes)[known]), 1)
        self.photos += 1

    def summary(self) -> dict[str, float]:
        counts, wall = self._counts, Class.WALL
        either = counts[wall].sum() + counts[:, wall].sum() - counts[wall, wall]
        return {
            "class_accuracy": 100 * np.trace(counts[1:, 1:]) / counts[1:].sum(),
            "wall_iou": 100 * counts[wall, wall] / max(either, 1),
            "openings_taken_for_wall": 100 * counts[_OPENINGS, wall].sum() / max(counts[_OPENINGS].sum(), 1),
        }


def _at_size_of(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    return photos.resize_ids(values, truth.shape[::-1])
