"""Doors and windows, from the evidence that a perfect network would give of a front wall 4 m away."""

import dataclasses

import numpy as np
import pytest

from roomnet_jax.geometry.camera import Camera, cell_centres
from roomnet_jax.geometry.classes import OWN_SURFACE, Class
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import Shell

ROOM = Room(Camera.centred(640, 480, *np.radians([80, 6, -5, 0])), (1.4, 1.1, 1.6, 4, 2.2, np.inf))
RAYS = cell_centres(640, 480, 192, 192) @ ROOM.camera.pixel_to_ray.T


@pytest.fixture
def openings(evidence_of, result_of):
    """Each thing is a class, its upright rectangle's two ends from above, its bottom and top, and what shows in it."""

    def find(*things):
        evidence = evidence_of(Shell.of_box(ROOM))
        for kind, (x0, z0), (x1, z1), bottom, top, behind in things:
            normal = np.array([z0 - z1, 0, x1 - x0]) / np.hypot(x1 - x0, z1 - z0)
            depth = normal @ (x0, 0, z0) / (RAYS @ normal)
            points = RAYS * depth[..., None] + (0, 1.4, 0)
            low, high = np.sort([(x0, bottom, z0), (x1, top, z1)], axis=0)
            inside = ((points > low - 1e-6) & (points < high + 1e-6)).all(-1)
            evidence.classes[inside] = np.eye(16)[kind - 1]
            evidence.depth[inside] = np.log(depth[inside] + behind) - ROOM.camera.log_focal
            evidence.normals[inside] = normal @ ROOM.camera.rotation
        furniture = 1 - evidence.classes[..., np.subtract(OWN_SURFACE, 1)].sum(-1)
        result = result_of(ROOM, evidence=dataclasses.replace(evidence, furniture=furniture), camera_height=1.4)
        return [
            (wall.surface, each.kind, each.width_m, each.height_m) for wall in result.walls for each in wall.openings
        ]

    return find


def in_front_wall(kind, left, right, bottom, top, behind=0):
    return kind, (left, -4), (right, -4), bottom, top, behind


def one(kind, width, height):
    return [("front_wall", kind, pytest.approx(width, abs=0.08), pytest.approx(height, abs=0.08))]


def test_a_doorway_is_where_the_view_passes_through_and_its_open_leaf_is_no_door(openings):
    next_room = in_front_wall(Class.WALL, -1.3, -0.5, 0, 2.05, behind=2)
    leaf = Class.DOOR, (-1.3, -3.2), (-1.3, -4), 0, 2.05, 0
    assert openings(next_room, leaf) == openings(next_room) == one("door", 0.8, 2.05)


def test_what_shows_through_a_doorway_is_part_of_it(openings):
    next_room = in_front_wall(Class.WALL, 0, 1.2, 0, 2.05, behind=2)
    its_window = in_front_wall(Class.WINDOW, 0.3, 0.9, 1, 1.8, behind=2)
    its_sofa = in_front_wall(Class.SEAT, 0.1, 1, 0.2, 0.8, behind=1)
    assert openings(next_room, its_window, its_sofa) == one("door", 1.2, 2.05)


@pytest.mark.parametrize("kind", [Class.DOOR, Class.MIRROR, Class.WINDOW])
def test_two_leaves_of_wood_mirror_or_glass_are_one_door(kind, openings):
    leaves = in_front_wall(kind, 0, 0.87, 0.03, 2), in_front_wall(kind, 0.93, 1.8, 0.03, 2)
    assert openings(*leaves) == one("door", 1.8, 2)


def test_a_window_stays_one_above_a_bed_and_a_hung_mirror_is_no_opening(openings):
    bed = Class.BED, (-0.5, -3), (1.6, -3), 0, 0.95, 0
    assert openings(in_front_wall(Class.WINDOW, 0, 1.2, 0.9, 2.1), bed) == one("window", 1.2, 1.2)
    assert not openings(in_front_wall(Class.MIRROR, 0, 1.2, 0.9, 2))


def test_a_door_is_whole_behind_a_chair(openings):
    chair = Class.SEAT, (-0.2, -3), (0.5, -3), 0, 0.9, 0
    assert openings(in_front_wall(Class.DOOR, 0, 0.9, 0, 2), chair) == one("door", 0.9, 2)
