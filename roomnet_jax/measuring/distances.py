"""Points and distances under the photo's pixels, in metres. With `visible` they are on whatever a pixel shows."""

from typing import Any

import numpy as np
import numpy.typing as npt
from jaxtyping import Float

from roomnet_jax.errors import RoomNetError
from roomnet_jax.measuring import pixels
from roomnet_jax.measuring.world import World


def point(world: World, pixel: npt.ArrayLike, visible: bool) -> Float[np.ndarray, "*pixels 3"]:
    world.check_metres()
    return world.placed(pixels.points(world.found, world.room, pixel, visible))


def distance(world: World, first: npt.ArrayLike, second: npt.ArrayLike, visible: bool) -> Any:
    ends = world.placed(_ends(world, first, second, visible))
    return np.linalg.norm(ends[..., 0, :] - ends[..., 1, :], axis=-1)


def distance_range(world: World, first: npt.ArrayLike, second: npt.ArrayLike, visible: bool) -> Any:
    ends = _ends(world, first, second, visible)
    ranges = [world.scale.measure(world.room.length(pair)).range for pair in ends.reshape(-1, 2, 3)]
    if ends.ndim == 2:
        return ranges[0]
    low, high = np.array(ranges, float).reshape(-1, 2).T.reshape(2, *ends.shape[:-2])
    return low, high


def _ends(world: World, first: npt.ArrayLike, second: npt.ArrayLike, visible: bool) -> Float[np.ndarray, "*pairs 2 3"]:
    world.check_metres()
    starts, stops = (pixels.checked(each, world.found.framing) for each in (first, second))
    try:
        pairs = np.stack(np.broadcast_arrays(starts, stops), axis=-2)
    except ValueError:
        raise RoomNetError(f"Pixels of the shapes {starts.shape} and {stops.shape} do not pair up.") from None
    return pixels.points(world.found, world.room, pairs, visible)
