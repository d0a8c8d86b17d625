"""The surfaces that a user means by a name, such as "floor", or by a wall's id."""

import numbers
from collections.abc import Collection, Iterable
from typing import Any

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.layout_json import Plane
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.measuring.world import World

Choice = Iterable[int | str] | int | str


def planes_of(shell: Shell, choice: Choice) -> list[int]:
    by_name, planes = planes_by_name(shell), []
    for each in [choice] if isinstance(choice, str | numbers.Number) else choice:  # type: ignore[union-attr]
        planes += by_name[in_view(each, by_name)] if isinstance(each, str) else [plane_of_wall(shell, each)]
    return planes


def planes_by_name(shell: Shell) -> dict[str, list[int]]:
    """Each name in `surfaces.png`, with its planes."""
    names: dict[str, list[int]] = {}
    for plane in sorted({piece.plane for piece in shell.pieces}):
        names.setdefault(Surface(shell.names[plane]).name.lower(), []).append(plane)
    return names


def plane_of_wall(shell: Shell, wall: Any) -> int:
    ids = [plane - 1 for plane in shell.walls]
    if wall not in ids:
        raise RoomNetError(f"The photo shows no wall {wall}. Its walls are: {', '.join(map(str, ids))}.")
    return int(wall) + 1


def plane_in_world(world: World, surface: str | int) -> Plane:
    """A name is that of one of the nearest box's faces."""
    if isinstance(surface, str):
        planes = world.box_planes()
        return planes[in_view(surface, planes)]
    plane = plane_of_wall(world.shell, surface)
    return world.plane_of(next(piece for piece in world.shell.pieces if piece.plane == plane))


def in_view(surface: str, names: Collection[str]) -> str:
    if surface not in names:
        raise RoomNetError(f"The photo shows no {surface}. It shows: {', '.join(names)}.")
    return surface
