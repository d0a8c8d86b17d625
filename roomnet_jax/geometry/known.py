"""What a user may know about a photo: one length, which sets the scale, and the field of view."""

import dataclasses
import numbers

import numpy as np

from roomnet_jax.errors import RoomNetError

CAMERA_HEIGHT = 1.5
"""In metres: what the lengths rest on when none is given."""

LENGTHS = ("camera_height", "room_height", "wall_distance")
# A value outside its range is most likely in other units.
_RANGES = {
    "camera_height": (0.02, 20, "metres"),
    "room_height": (0.1, 50, "metres"),
    "wall_distance": (0.1, 100, "metres"),
    "fov": (10, 150, "degrees"),
}


@dataclasses.dataclass(frozen=True)
class Known:
    camera_height: float | None = None
    room_height: float | None = None
    wall_distance: float | None = None
    fov: float | None = None
    """Across the photo's width."""

    def __post_init__(self) -> None:
        for name, (low, high, unit) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, numbers.Real) and low <= float(value) <= high):
                called = "field of view" if name == "fov" else name.replace("_", " ")
                raise RoomNetError(f"The {called} is a number of {unit} from {low} to {high}, not {value!r}.")
        if sum(getattr(self, name) is not None for name in LENGTHS) > 1:
            raise RoomNetError("One length sets the scale: give the camera height, room height or wall distance alone.")

    @property
    def length(self) -> tuple[str, float]:
        """The name of the length that sets the scale, and its metres."""
        given = ((name, float(getattr(self, name))) for name in LENGTHS if getattr(self, name))
        return next(given, ("camera_height", CAMERA_HEIGHT))

    def focal(self, width: int) -> float | None:
        """In pixels."""
        return float(width / 2 / np.tan(np.radians(self.fov) / 2)) if self.fov else None
