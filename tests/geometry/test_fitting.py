import cv2
import numpy as np
import pytest

from roomnet_jax.datasets.rendered import rendered_example
from roomnet_jax.datasets.scenes import random_room
from roomnet_jax.geometry import depth, fitting
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.lines import find_segments
from roomnet_jax.geometry.maps import room_maps, soft_surfaces
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.room_types import Surface


def maps_of(room):
    return room_maps(soft_surfaces(room.layout().draw(), 40), room.surface_normals())


@pytest.mark.parametrize("room_type", range(11))
def test_exact_maps_or_an_exact_mask_give_back_the_layout(room_type):
    room = random_room(room_type, 320, np.random.default_rng(room_type))
    ids, size = room.layout().draw(), room.camera.size
    for fitted in fitting.fit_to_maps(maps_of(room), size), fitting.fit_to_mask(ids, size):
        assert fitted.layout().type == room_type
        assert np.mean(fitted.layout().draw() != ids) < 0.015
        assert abs(fitted.camera.yaw) <= np.pi / 4


def test_without_the_priors_pull_a_full_view_gives_back_the_camera_and_the_proportions():
    room = Room(Camera.centred(400, 300, *np.radians([80, 12, -6, 2])), (1.5, 1.1, 2.2, 4.5, 1.4, np.inf))
    fitted = fitting.fit_to_maps(maps_of(room), (400, 300), weights=fitting.Weights(prior=0.00001))
    angles = [fitted.camera.horizontal_fov, fitted.camera.yaw, fitted.camera.pitch, fitted.camera.roll]
    np.testing.assert_allclose(np.degrees(angles), [80, 12, -6, 2], atol=1)
    np.testing.assert_allclose(np.divide(fitted.distances, fitted.distances[0]) * 1.5, room.distances, rtol=0.03)


def test_the_photos_lines_straighten_leaning_maps():
    example = rendered_example("leaning", 5, 480)
    camera = example.camera
    leaning = Room(Camera(**vars(camera) | {"roll": camera.roll + np.radians(2.5)}), example.room.distances)
    without, settled = (
        fitting.fit_to_maps(maps_of(leaning), camera.size, *lines).camera.roll - camera.roll
        for lines in ([], [find_segments(example.image)])
    )
    assert np.degrees(without) > 2 and abs(np.degrees(settled)) < 1


def test_segments_are_in_the_photos_own_pixels_and_leave_out_its_frame():
    picture = np.full((1500, 2000, 3), 255, np.uint8)
    picture[12:-12, 12:-12] = 60
    picture[12:-12, 700:-12] = 160
    [segment] = find_segments(picture)
    np.testing.assert_allclose(segment[:, 0], 699.5, atol=1.5)
    assert len(find_segments(np.zeros((40, 40, 3), np.uint8))) == 0


def test_depth_gives_the_rendered_normals_and_box():
    example = rendered_example("depth", 0, 300)
    normals = depth.normals_from_depth(example.depth, example.camera, radius=3)

    def small(picture):
        return cv2.resize(picture, normals.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    known = normals.any(-1)
    assert np.median(np.sum(normals * small(example.normals), -1)[known]) > np.cos(np.radians(0.5))
    visible = np.where(example.surfaces > 2, Surface.FRONT_WALL, example.surfaces) * (example.furniture == 1)
    upright = example.camera.turned_to(np.eye(3))
    room = depth.room_from_depth(upright, small(example.depth), normals, small(visible.astype(np.uint8)), known)
    np.testing.assert_allclose(room.distances[:5], example.room.distances[:5], rtol=0.02)
