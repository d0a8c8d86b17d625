"""What a user may know about a photo: one length, which sets the scale, and the field of view."""

import dataclasses
import numbers
from typing import Any

import numpy as np

from roomnet_jax.errors import RoomNetError

LENGTHS = ("camera_height", "room_height", "wall_distance", "distance")
# A value outside its range is most likely in other units.
_RANGES = {
    "camera_height": (0.02, 20, "metres"),
    "room_height": (0.1, 50, "metres"),
    "wall_distance": (0.1, 100, "metres"),
    "distance": (0.02, 50, "metres"),
    "fov": (10, 150, "degrees"),
}
_SHORTEST = 3  # pixels


@dataclasses.dataclass(frozen=True)
class Given:
    camera_height: float | None = None
    room_height: float | None = None
    wall_distance: float | None = None
    distance: Any = None
    """(x1, y1, x2, y2, metres), or ((x1, y1), (x2, y2), metres): two pixels, and how far apart what they show is."""
    fov: float | None = None
    """Across the photo's width."""

    def __post_init__(self) -> None:
        if self.distance is not None:
            object.__setattr__(self, "distance", _five_numbers(self.distance))
        for name, (low, high, unit) in _RANGES.items():
            value = self._value(name)
            if value is not None and not (isinstance(value, numbers.Real) and low <= float(value) <= high):
                called = "field of view" if name == "fov" else name.replace("_", " ")
                raise RoomNetError(f"The {called} is a number of {unit} from {low} to {high}, not {value!r}.")
        if sum(getattr(self, name) is not None for name in LENGTHS) > 1:
            raise RoomNetError(
                "One length sets the scale: give the camera height, room height, wall distance or distance alone."
            )

    @property
    def length(self) -> tuple[str, float] | None:
        """The name of the length that was given, and its metres."""
        return next(((name, float(self._value(name))) for name in LENGTHS if getattr(self, name)), None)

    def _value(self, name: str) -> Any:
        return self.distance[-1] if name == "distance" and self.distance else getattr(self, name)


def _five_numbers(distance: Any) -> tuple[float, ...]:
    try:
        x1, y1, x2, y2, metres = (float(number) for part in distance for number in np.ravel(part))
    except TypeError, ValueError:
        raise RoomNetError(f"The distance is five numbers, X1,Y1,X2,Y2,METRES, not {distance!r}.") from None
    if not np.hypot(x2 - x1, y2 - y1) >= _SHORTEST:
        raise RoomNetError(f"The distance's two points are in pixels, and must be at least {_SHORTEST} apart.")
    return x1, y1, x2, y2, metres
