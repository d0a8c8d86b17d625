"""A whole room's sizes and cameras in metres, as the keys of `room.json`."""

import dataclasses
from typing import Any

import numpy as np

from roomnet_jax.formats.room_json import Opening, PanoramaCamera, PhotoInfo, Wall
from roomnet_jax.geometry import plans, polygons
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.measuring.world import camera_info
from roomnet_jax.surveying.findings import Picture
from roomnet_jax.surveying.room import WholeRoom
from roomnet_jax.surveying.scale import Scale, own_spread

_MISSED_OPENINGS = 0.04
"""The spread that they add to a net size."""
_PER_FURTHER_WALL = 0.015
"""Of the perimeter. A recess that is not there adds much to it, and little to the floor."""
_UNSEEN_SPREAD = 0.5
"""Of the floor's area, for each share of the perimeter that was not seen."""


def of_room(room: WholeRoom, scale: Scale) -> dict[str, Any]:
    seen_shares = [room.seen_share(number) for number in range(len(room.walls))]
    walls = tuple(_wall(room, number, seen_shares, scale) for number in range(len(room.walls)))
    keys = {"corners": room.corners * scale.metres_per_unit, "closed": room.is_closed, "walls": walls}
    sizes = {"height_m": scale.measure(room.height, up=1)}
    if room.is_closed:
        perimeter = room.lengths.sum()
        unseen = _UNSEEN_SPREAD * (1 - np.average([wall.seen for wall in walls], weights=room.lengths))
        outline = np.hypot(unseen / 2, _PER_FURTHER_WALL * (len(walls) - 4))
        net = np.hypot(outline, _MISSED_OPENINGS)
        doors = sum(each.end - each.start for each in room.openings if each.kind == Class.DOOR)
        sizes |= {
            "floor_area_m2": scale.measure(polygons.area(room.corners), along=2, own=unseen),
            "perimeter_m": scale.measure(perimeter, along=1, own=outline),
            "skirting_m": scale.measure(perimeter - doors, along=1, own=net),
            "wall_area_m2": scale.measure(perimeter * room.height, 1, 1, outline),
            "net_wall_area_m2": scale.measure(perimeter * room.height - sum(map(_area, room.openings)), 1, 1, net),
        }
    for name, (value, ends) in sizes.items():
        keys |= {name: value, "_range_".join(name.rsplit("_", 1)): ends}
    return keys


def of_picture(picture: Picture, scale: Scale | None) -> PhotoInfo:
    width, height = picture.size or (None, None)
    info = PhotoInfo(picture.path, width, height, left_out=picture.left_out)
    if not (scale and picture.views):
        return info
    view = picture.views[0]
    eye = np.add(view.position, (0, 1, 0))
    up = (dataclasses.replace(scale, up=0) if scale.name == "camera_height" else scale).measure(eye[1], up=1)
    eye *= scale.metres_per_unit
    if picture.shot:
        return dataclasses.replace(
            info, camera=camera_info(picture.shot.framing, view.camera, eye, up, picture.shot.fov_source)
        )
    assert picture.panorama is not None
    camera = Camera.centred(2, 2, 1).turned_to(picture.panorama.rotation.T)
    own = camera_info(Framing(camera.size), camera, eye, up, "")
    return dataclasses.replace(
        info, camera=PanoramaCamera(own.world_to_camera, own.pitch_deg, own.roll_deg, own.yaw_deg, *up)
    )


def _wall(room: WholeRoom, number: int, seen_shares: list[float], scale: Scale) -> Wall:
    length, seen = room.lengths[number], seen_shares[number]
    # A wall's length is the distance between its neighbours, and is as unsure as they are.
    beside = [seen_shares[each % len(room.walls)] > 0 for each in (number - 1, number + 1)]
    own = own_spread(length, min(seen, *beside))
    openings = sorted((each for each in room.openings if each.wall == number), key=lambda each: each.start)
    area, open_area = length * room.height, sum(map(_area, openings))
    of_wall = scale
    if number == scale.exact_wall:
        of_wall, own = dataclasses.replace(scale, shared=0, along=0), 0
    return Wall(
        number + 1,
        *of_wall.measure(length, along=1, own=own),
        *of_wall.measure(area, 1, 1, own),
        *of_wall.measure(max(area - open_area, 0), 1, 1, np.hypot(own, 2 * _MISSED_OPENINGS)),
        round(seen, 2),
        tuple(_opening(each, scale) for each in openings),
    )


def _opening(opening: plans.Opening, scale: Scale) -> Opening:
    width, height = opening.end - opening.start, opening.top - opening.bottom
    start, end, bottom, top = (each * scale.metres_per_unit for each in opening[2:])
    return Opening(
        opening.kind.name.lower(),
        *(start, end, bottom, top),
        *scale.measure(width, along=1, own=own_spread(width)),
        *scale.measure(height, up=1, own=own_spread(height)),
        *scale.measure(width * height, 1, 1, np.hypot(own_spread(width), own_spread(height))),
    )


def _area(opening: plans.Opening) -> float:
    return (opening.end - opening.start) * (opening.top - opening.bottom)
