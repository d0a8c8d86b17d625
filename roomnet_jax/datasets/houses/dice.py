"""The random choices that a house is made of."""

from typing import Any

import numpy as np


class Dice:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *choices: Any) -> Any:
        """Each is as likely as any other, so a choice is named twice to make it twice as likely."""
        return choices[self.rng.integers(len(choices))]

    def times(self, mean: float) -> range:
        """To repeat something a Poisson number of times."""
        return range(self.rng.poisson(mean))

    def waves(self, points: np.ndarray, frequency: float) -> np.ndarray:
        """Smooth noise at these points, with a spread of about 1."""
        directions = self.rng.normal(size=(points.shape[-1], 12)) * frequency
        return np.sin(points @ directions + self.rng.uniform(0, 7, 12)).sum(-1) / 2.5
