"""A whole room of a random kind: built, furnished and lit."""

from roomnet_jax.datasets.houses.building import doors, stairs, surfaces, windows
from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.datasets.houses.frames import WORLD, moved
from roomnet_jax.datasets.houses.furnishing import (
    bathrooms,
    beds,
    cabinets,
    clutter,
    hangings,
    kitchens,
    lighting,
    seating,
)
from roomnet_jax.datasets.houses.furnishing.placing import against_wall, stand
from roomnet_jax.datasets.houses.library import Library

KINDS = {
    "bedroom": 0.27,
    "living": 0.19,
    "kitchen": 0.16,
    "bathroom": 0.14,
    "office": 0.08,
    "open plan": 0.07,
    "dining": 0.06,
    "hall": 0.03,
}
"""Each with its share of the rooms."""


def furnished_room(dice: Dice, library: Library, textures: dict[str, range], kind: str = "") -> Room:
    room = Room(kind or dice.rng.choice(list(KINDS), p=list(KINDS.values())), dice, library, textures)
    _build(room)
    is_empty = dice.chance(0.1)
    if room.kind in ("kitchen", "open plan"):
        kitchens.add_kitchen(room)
    if room.kind == "bathroom":
        bathrooms.add_bathroom(room)
    if not is_empty:
        if not room.is_wet:
            _add_furniture(room)
            _add_oddments(room)
        for _ in dice.times(3 + room.clutter):
            hangings.add_hanging(room)
    hangings.add_switches(room)
    lighting.light_ceiling(room)
    return room


def _build(room: Room) -> None:
    dice = room.dice
    if room.has_bay:
        windows.glaze_bay(room)
    if room.kind in ("living", "hall", "open plan") and room.size.min() > 1.9 and dice.chance(0.22):
        stairs.add_stairs(room)
    count = dice.pick(1, 2) if room.is_wet else dice.pick(1, 2, 3, 4)
    for _ in range(count + 2 if room.kind == "hall" else count):
        doors.add_door(room)
    windows.add_windows(room)
    surfaces.add_surfaces(room)


def _add_furniture(room: Room) -> None:
    dice, kind = room.dice, room.kind
    area = room.size.prod() / 16  # in rooms of the usual size
    if kind == "bedroom":
        beds.add_bed(room)
    if kind == "dining":
        seating.add_dining_table(room)
    if kind in ("living", "open plan"):
        seating.add_sofa(room)
        if dice.chance(0.27):
            stand(room, "fireplace")

    means = {
        seating.add_sofa: {"living": area, "open plan": 0.5, "office": 0.3}.get(kind, 0.1),
        seating.add_desk: {"office": 2 * area + 1, "hall": 0}.get(kind, 0.25),
        cabinets.add_dresser: {"hall": 0.5, "open plan": 0.8}.get(kind, 1.9),
        cabinets.add_bookcase: 1.5 if kind == "office" else 0.45,
    }
    for add, mean in means.items():
        for _ in dice.times(mean):
            add(room)
    for role, mean in {"armchair": 0.7 * min(area, 2.5), "chair": 0.4, "large": 0.6 * room.clutter * area}.items():
        for _ in dice.times(mean):
            stand(room, role, is_free_standing=dice.chance(0.55))


def _add_oddments(room: Room) -> None:
    dice = room.dice
    if dice.chance(0.2):
        stand(room, "plant", least=(0, 0.6, 0))
    if dice.chance(0.3) and (frame := against_wall(room, 0.5, 1.5, 0.6)) is not None:
        clutter.plant(room, moved(frame, z=0.3), dice.between(0.7, 1.9))
    if dice.chance(0.35) and (frame := against_wall(room, 0.4, 1.7, 0.4)) is not None:
        lighting.shaded_lamp(room, moved(frame, z=0.2), dice.between(1.4, 1.7))
    if dice.chance(0.25):
        stand(room, "radiator")
    if dice.chance(0.06):
        stand(room, "person", is_free_standing=True)
    if room.clutter > 1.5 and dice.chance(0.6):
        clutter.scatter(room, WORLD, (0, room.size[0]), 0, (0, room.size[1]))
