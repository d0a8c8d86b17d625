"""The shape of a room: its floor's outline, and its ceiling."""

import numpy as np
from jaxtyping import Float

from roomnet_jax.datasets.houses.dice import Dice

Corners = Float[np.ndarray, "corners 2"]
"""(x, z), along the walls. They fill a rectangle that starts at the origin."""
Roof = Float[np.ndarray, "planes 3"]
"""One or two planes (a, b, c), each at the height a x + b z + c. The ceiling is the lower of them."""

BAY_WALLS = (3, 4, 5)
"""Of the outline that `with_bay` gives."""


def notched(dice: Dice, width: float, depth: float) -> Corners:
    """A rectangle, less notches, chamfers and chimney breasts."""
    rectangle = np.array([(0, 0), (width, 0), (width, depth), (0, depth)])
    irregularity = dice.pick(0, 0, 0.2, 0.3, 0.45) if min(width, depth) > 2 else 0
    points = []
    for before, corner, after in zip(np.roll(rectangle, 1, 0), rectangle, np.roll(rectangle, -1, 0), strict=True):
        last_length, length = np.linalg.norm([before - corner, after - corner], axis=1)
        back, on = (before - corner) / last_length, (after - corner) / length

        is_cut = dice.chance(irregularity)
        if is_cut:
            deep, long = dice.between(0.25, 0.36 * last_length) * back, dice.between(0.25, 0.36 * length) * on
            is_notch = dice.chance(0.75)
            points += [corner + step for step in ([deep, deep + long, long] if is_notch else [deep, long])]
        else:
            points.append(corner)

        if length > 3.2 and dice.chance(0.45 * irregularity):  # A chimney breast.
            start = corner + dice.between(0.38 if is_cut else 0.22, 0.44) * length * on
            end = corner + dice.between(0.56, 0.62) * length * on
            out = dice.between(0.12, 0.55) * back
            points += [start, start + out, end + out, end]
    return np.array(points, float)


def with_bay(dice: Dice, width: float, depth: float) -> Corners:
    """A rectangle with a bay in its last wall but one. The bay's sides are canted or square."""
    out = dice.between(0.45, 0.8)
    half = dice.between(0.45, min(0.9, width / 2 - 0.95))
    mouth = half + out * dice.pick(1, 1, 0.6, 0)
    middle = width / 2 + dice.between(-1, 1) * max(width / 2 - mouth - 0.3, 0)
    wall = depth - out
    bay = [(middle + mouth, wall), (middle + half, depth), (middle - half, depth), (middle - mouth, wall)]
    return np.array([(0, 0), (width, 0), (width, wall), *bay, (0, wall)], float)


def roof(dice: Dice, size: np.ndarray, height: float) -> Roof:
    if not dice.chance(0.24):
        return np.array([[0, 0, height]])
    axis = dice.pick(0, 1)
    span, uphill = size[axis], np.eye(2)[axis]
    kind = dice.pick("shed", "gable", "gable", "attic")
    if kind == "attic":
        knee = dice.between(1.1, 1.9)
        slope = max(dice.between(0.55, 1.1), (height - knee) / (0.7 * span))
        return np.array([[0, 0, height], [*(slope * uphill), knee]])

    ridge = span if kind == "shed" else span * dice.pick(0.5, 0.5, dice.between(0.3, 0.75))
    slope = min(dice.between(0.14, 0.6), 2.2 / ridge)
    eaves = min(height, dice.between(2.1, 2.9))
    rising = [*(slope * uphill), eaves]
    falling = [*(-slope * uphill), eaves + 2 * slope * ridge]
    return np.array([rising] if kind == "shed" else [rising, falling])
