import dataclasses

import cv2
import jax
import numpy as np
import pytest

from roomnet_jax.datasets.rendering.scenes import random_room
from roomnet_jax.datasets.sources.rendered import rendered_example
from roomnet_jax.fitting import box, soft_room
from roomnet_jax.fitting.edges import strips
from roomnet_jax.fitting.edges.sharpening import sharpen
from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.geometry import depth
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.evidence import DenseEvidence
from roomnet_jax.geometry.maps import BLUR, room_maps, soft_surfaces
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.geometry.upsampling import Upsampler


def maps_of(room):
    maps = room_maps(soft_surfaces(room.layout().draw(), 40), room.surface_normals())
    return DenseEvidence(maps, BLUR, maps.normals, np.zeros((40, 40), np.float32))


@pytest.mark.parametrize("room_type", range(11))
def test_exact_maps_or_an_exact_mask_give_back_the_layout(room_type):
    room = random_room(room_type, 320, np.random.default_rng(room_type))
    ids, size = room.layout().draw(), room.camera.size
    for fitted in box.fit_box(maps_of(room), size).room, box.fit_to_mask(ids, size).room:
        assert fitted.layout().type == room_type
        assert np.mean(fitted.layout().draw() != ids) < 0.015
        assert abs(fitted.camera.yaw) <= np.pi / 4


def test_without_the_priors_pull_a_full_view_gives_back_the_camera_and_the_proportions():
    room = Room(Camera.centred(400, 300, *np.radians([80, 12, -6, 2])), (1.5, 1.1, 2.2, 4.5, 1.4, np.inf))
    fitted = box.fit_box(maps_of(room), (400, 300), weights=box.Weights(usual=0.00001)).room
    angles = [fitted.camera.horizontal_fov, fitted.camera.yaw, fitted.camera.pitch, fitted.camera.roll]
    np.testing.assert_allclose(np.degrees(angles), [80, 12, -6, 2], atol=1)
    np.testing.assert_allclose(np.divide(fitted.distances, fitted.distances[0]) * 1.5, room.distances, rtol=0.03)


def test_the_depths_derivative_does_not_depend_on_how_the_compiler_rounds():
    parameters = np.float32([-0.7, 0, 0, -0.12, 0.01, -0.16, 0.7, 0.2, 0.5, 0.8, 1.2])
    points = np.random.default_rng(0).uniform(-0.3, 0.3, (2, 400)).astype("f4")
    derivative = jax.jacfwd(soft_room.log_depth)
    unoptimised = jax.jit(derivative, compiler_options={"xla_backend_optimization_level": 0})
    np.testing.assert_allclose(unoptimised(parameters, points), derivative(parameters, points), atol=1e-4)


def test_the_photos_lines_straighten_leaning_maps():
    example = rendered_example("leaning", 5, 480)
    camera = example.camera
    leaning = Room(Camera(**vars(camera) | {"roll": camera.roll + np.radians(2.5)}), example.room.distances)
    without, settled = (
        box.fit_box(maps_of(leaning), camera.size, *lines).room.camera.roll - camera.roll
        for lines in ([], [find_segments(example.image)])
    )
    assert np.degrees(without) > 2 and abs(settled) < 0.6 * without


def test_a_given_focal_length_is_kept():
    room = Room(Camera.centred(400, 300, *np.radians([105, 12, -6, 2])), (1.5, 1.1, 2.2, 4.5, 1.4, np.inf))
    fitted = box.fit_box(maps_of(room), (400, 300), focal=room.camera.focal).room
    assert fitted.camera.focal == pytest.approx(room.camera.focal, rel=1e-5)
    np.testing.assert_allclose(np.divide(fitted.distances, fitted.distances[0]) * 1.5, room.distances, rtol=0.04)


def test_the_end_of_a_long_corridor_is_kept():
    corridor = Room(Camera.centred(400, 300, np.radians(80)), (1.5, 1, 1, 60, 1, np.inf))
    assert soft_room.seen_faces(corridor) == {0, 1, 2, 3, 4}
    sliver = Room(corridor.camera, (1.5, 1, 2.515, 3, 9, np.inf))
    assert soft_room.seen_faces(sliver) == {0, 1, 3}


def test_sharpening_moves_the_edges_to_where_the_strips_see_them_and_level_strips_move_nothing():
    truth = Room(Camera.centred(640, 480, *np.radians([70, 8, -6, 0])), (1.5, 1.1, 1.8, 4.5, 1.6, np.inf))
    off = Room(truth.camera, (1.55, 1.06, 1.87, 4.5, 1.55, np.inf))
    fit, ids = box.fit_box(maps_of(off), (640, 480)), truth.layout().draw()
    places = strips.find_places(fit.room, 48)
    crossings = np.diff(strips.cut(ids, (640, 480), places, 49, cv2.INTER_NEAREST)[:, 15]) != 0
    chances = (crossings + 1e-6) / (crossings + 1e-6).sum(1, keepdims=True)
    before, after = (np.mean(each.room.layout().draw() != ids) for each in (fit, sharpen(fit, places, chances)))
    assert before > 0.015 and after < before / 3
    np.testing.assert_allclose(sharpen(fit, places, np.full((48, 48), 1 / 48)).parameters, fit.parameters, atol=1e-6)


def test_an_enlarged_map_follows_the_photos_edges_and_takes_none_of_its_texture():
    photo = np.full((900, 1400, 3), 200, np.uint8)
    cv2.fillPoly(photo, [np.array([[213, 899], [333, 301], [907, 417], [1013, 899]])], (90, 60, 40))
    truth = photo[..., 0] < 150
    coarse = cv2.GaussianBlur(
        cv2.resize(np.float32(np.roll(truth, 6, 1)), (160, 160), interpolation=cv2.INTER_AREA), (0, 0), 1
    )
    plain = cv2.resize(coarse, (1400, 900)) > 0.5
    assert np.mean((Upsampler(photo)(coarse) > 0.5) != truth) < np.mean(plain != truth) / 3
    noise = np.random.default_rng(0).integers(0, 256, photo.shape, np.uint8)
    np.testing.assert_allclose(Upsampler(noise)(np.full((40, 40), 0.7, np.float32)), 0.7, atol=1e-6)


def test_a_shifted_lens_is_found_from_a_rough_guess_and_a_nearly_centred_one_is_centred(evidence_of):
    camera = dataclasses.replace(Camera.centred(640, 480, *np.radians([90, 20, 0, 0])), cy=148)
    evidence = evidence_of(Shell.of_box(Room(camera, (1.4, 1.1, 2, 4, 2.5, np.inf))))
    guess = evidence.camera._replace(
        mean=evidence.camera.mean + np.array([0.05, 0.008, 0.02, -0.03, 0]), error=5 * evidence.camera.error
    )
    found = box.fit_box(dataclasses.replace(evidence, camera=guess), (640, 480)).room.camera
    assert (found.cx, found.cy, np.degrees(found.pitch)) == (319.5, pytest.approx(148, abs=10), pytest.approx(0, abs=1))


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
