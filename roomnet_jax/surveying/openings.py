"""A whole room's doors and windows. The views vote on each wall, so a door that no one photo holds is found whole."""

from collections.abc import Iterator

import numpy as np

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.plans import Opening
from roomnet_jax.predicting.elevations import Elevation, Grid, Sighting, sight
from roomnet_jax.predicting.openings import openings_in
from roomnet_jax.surveying.room import WholeRoom


def find_openings(room: WholeRoom, metres_per_unit: float) -> Iterator[Opening]:
    for wall, length in enumerate(room.lengths.tolist()):
        if elevation := _elevation(room, wall, metres_per_unit):
            for found in openings_in(elevation, wall):
                (start, top), _, (end, bottom), _ = found.corners.clip(0, (length, room.height)).tolist()
                yield Opening(wall, found.kind, start, end, room.height - bottom, room.height - top)


def _elevation(room: WholeRoom, wall: int, metres_per_unit: float) -> Elevation | None:
    """None for a wall that no view shows."""
    grid = Grid.over(polygons.rectangle((0, 0), (room.lengths[wall], room.height)), metres_per_unit)
    along, heights = grid.places[0, :, 0], room.height - grid.places[:, :1, 1]
    points, normal = room.on_wall(wall, along, heights).astype(np.float32), room.normal(wall)

    sightings = []
    for view in room.views:
        on_wall = room.shows(view.position, points[0])
        if (view.position - points[0, 0]) @ normal > 0 and (view.in_picture(points[::8]) & on_wall).any():
            from_camera = points - view.position.astype(np.float32)
            sightings.append(sight(view.evidence, view.camera, grid, from_camera, normal, on_wall, view.depth_offset))
    return Elevation(grid, heights[:, 0] * metres_per_unit, _voted(sightings)) if sightings else None


def _voted(sightings: list[Sighting]) -> Sighting:
    every = Sighting(*map(np.array, zip(*sightings, strict=True)))
    votes = every.in_view.sum(0)
    in_view = (votes > 0) & (2 * votes >= every.in_picture.sum(0))
    doorway, glass, window = (
        in_view & (2 * each.sum(0) >= votes) for each in (every.doorway, every.glass, every.window)
    )
    share = np.where(every.in_picture, every.picture_share, 0).max(0)
    return Sighting(share, every.in_picture.max(0), every.at_border.min(0), in_view, doorway, glass, window)
