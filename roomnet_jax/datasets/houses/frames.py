"""A frame is a 4×4 matrix. That of a wall or a piece of furniture has x along it, and z out of its front."""

import numpy as np
from jaxtyping import Float

Frame = Float[np.ndarray, "4 4"]
Span = tuple[float, float]
"""From and to, along one axis."""

WORLD = np.eye(4)


def moved(frame: Frame, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0, pitch: float = 0) -> Frame:
    """A frame that is placed and turned within another."""
    cos_yaw, cos_pitch = np.cos([yaw, pitch])
    sin_yaw, sin_pitch = np.sin([yaw, pitch])
    step = [
        [cos_yaw, sin_yaw * sin_pitch, sin_yaw * cos_pitch, x],
        [0, cos_pitch, -sin_pitch, y],
        [-sin_yaw, cos_yaw * sin_pitch, cos_yaw * cos_pitch, z],
        [0, 0, 0, 1],
    ]
    return frame @ np.array(step)


def in_world(frame: Frame, x: float, y: float, z: float) -> Float[np.ndarray, "3"]:
    return (frame @ (x, y, z, 1))[:3]


def around(middle: float, half: float) -> Span:
    return middle - half, middle + half


def widened(span: Span, margin: float) -> Span:
    """A negative margin narrows it."""
    return span[0] - margin, span[1] + margin


def parts(span: Span, count: int) -> list[Span]:
    """The span, cut into equal pieces."""
    ends = np.linspace(*span, count + 1).tolist()
    return [(ends[number], ends[number + 1]) for number in range(count)]
