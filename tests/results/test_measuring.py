"""Metres and flat pictures, for rooms that are known exactly."""

import dataclasses

import cv2
import numpy as np
import pytest

from roomnet_jax import RoomNetError
from roomnet_jax.fitting.box import fit_box
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import Shell

LEVEL = Camera.centred(201, 201, 2 * np.arctan(100.5 / 100))  # Its focal length is 100, and its centre (100, 100).
INF = np.inf
DEEP, HIGH = ((320, 475), (320, 400)), ((200, 80), (200, 300))


@pytest.mark.parametrize(
    "known",
    [{"camera_height": 1.2}, {"room_height": 2}, {"wall_distance": 3.2}, {"distance": ((100, 200), (100, 150), 1.2)}],
    ids=lambda known: next(iter(known)),
)
def test_any_one_length_gives_the_same_room(known, result_of):
    room = Room(LEVEL, (3, 2, 3, 8, 4, INF))
    for result in result_of(room, **known), result_of(room).rescaled(**known):
        assert [result.scale] == list(known) and result.scale_wall == (
            "front_wall" if "wall_distance" in known else None
        )
        assert (result.camera.height_m, result.room.height_m, result.room.width_m) == pytest.approx((1.2, 2, 2.8))
        pixels = [(100, 100), (100, 200), (0, 100), (100, 50)]
        np.testing.assert_allclose(
            result.point(pixels), [(0, 1.2, -3.2), (0, 0, -1.2), (-1.2, 1.2, -1.2), (0, 2, -1.6)], atol=1e-9
        )
        assert result.distance((100, 200), (100, 150)) == pytest.approx(1.2)


def test_points_are_where_the_ray_tracer_hit_the_room(example, result_of):
    result = result_of(example.room, camera_height=example.room.distances[0])
    pixels = np.stack(np.meshgrid(*map(np.arange, example.camera.size)), -1)
    pose, bare = result.camera.world_to_camera, example.furniture == 1
    np.testing.assert_allclose((result.point(pixels) @ pose[2, :3] + pose[2, 3])[bare], example.depth[bare], rtol=0.01)


def test_a_walls_distance_measures_a_view_without_a_floor_and_is_that_of_the_larger_wall(result_of):
    result = result_of(Room(LEVEL, (INF, 3, 0.2, 4, INF, INF)), wall_distance=2)
    assert (result.scale, result.scale_wall, result.camera.height_m) == ("wall_distance", "left_wall", None)
    assert result.point((0, 100))[0] == pytest.approx(-2)


@pytest.mark.parametrize(
    ("distances", "options", "cause"),
    [
        ((INF, 2, 3, 8, 4, INF), {"camera_height": 1.5}, "Too little floor.*wall_distance"),
        ((INF, 2, 3, 8, 4, INF), {"room_height": 2.5}, "Too little floor"),
        ((3, INF, 3, 8, 4, INF), {"room_height": 2.5}, "No ceiling.*camera_height"),
    ],
)
def test_with_no_scale_measuring_says_why_and_pictures_still_come(distances, options, cause, result_of):
    result = result_of(Room(LEVEL, distances), **options)
    assert (result.scale, result.room.height_m, result.room.width_m) == ("unknown", None, None)
    for measure in (lambda: result.distance((1, 1), (2, 2)), lambda: result.straightened("left_wall", 100)):
        with pytest.raises(RoomNetError, match=cause):
            measure()
    assert result.straightened("left_wall").size and result.to_glb()


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda result: result.point((300, 5)), r"\(300.0, 5.0\) is outside the 201×201"),
        (lambda result: result.point((np.nan, 5)), "outside"),
        (lambda result: result.point("door"), "pair of numbers"),
        (lambda result: result.mask("ceiling"), "no ceiling. It shows: floor, left_wall"),
        (lambda result: result.straightened("floor", 0), "above 0"),
        (lambda result: result.straightened("floor", 1e5), "fewer pixels_per_metre"),
        (lambda result: result.rescaled(distance=(1, 2, 3)), "five numbers"),
        (lambda result: result.rescaled(distance=(5, 5, 5, 6, 1)), "at least 3 apart"),
        (lambda result: result.rescaled(distance=(5, 5, 5, 600, 1)), "outside"),
        (lambda result: result.rescaled(distance=(5, 5, 5, 60, 204)), "metres from 0.02 to 50"),
        (lambda result: result.point((5, 5), visible=True), "no depth"),
        (lambda result: result.mask(9), "no wall 9. Its walls are: 3, 4, 5"),
        (lambda result: result.rescaled(camera_height=1, room_height=2), "One length"),
        (lambda result: result.rescaled(camera_height="1.5"), "a number of metres"),
    ],
)
def test_a_mistake_gets_a_plain_message(use, cause, result_of):
    with pytest.raises(RoomNetError, match=cause):
        use(result_of(Room(LEVEL, (3, INF, 3, 8, 4, INF))))


def test_a_flat_picture_is_to_scale_upright_and_not_mirrored(rooms, result_of):
    for room in rooms[:60]:
        result = result_of(room.facing_front())
        for name, polygon in result.surfaces.items():
            points = result.planes[name].polygon
            flat = cv2.perspectiveTransform(polygon[None], result.homography(name))[0]
            ratios = np.linalg.norm(flat - flat[0], axis=1)[1:] / np.linalg.norm(points - points[0], axis=1)[1:]
            np.testing.assert_allclose(ratios, ratios[0], rtol=1e-4)
            assert cv2.contourArea(np.float32(flat), True) * cv2.contourArea(np.float32(polygon), True) >= 0
            assert flat.min(0) == pytest.approx(-0.5, abs=1e-4)
            if "wall" in name:
                np.testing.assert_allclose(
                    flat[:, 1] - flat[0, 1], ratios[0] * (points[0, 1] - points[:, 1]), atol=1e-3
                )


def test_a_poster_on_a_slanting_wall_comes_out_at_its_true_size(result_of):
    room = Room(Camera.centred(640, 480, *np.radians([80, 20, -5, 3])), (1.5, 1, 1.5, 4, 3, INF))
    camera, photo = result_of(room, camera_height=1.5).camera, np.full((480, 640, 3), 100, np.uint8)
    poster = np.array([(-1.5, y, z, 1) for y, z in ((1, -2), (1, -3), (1.5, -3), (1.5, -2))]) @ camera.projection.T
    cv2.fillPoly(photo, [np.int32(np.round(poster[:, :2] / poster[:, 2:]))], (255, 255, 255))
    result = result_of(room, photo, camera_height=1.5)
    flat = result.straightened("left_wall", pixels_per_metre=100)
    _, top, width, height = cv2.boundingRect(np.uint8(flat[..., 0] > 180))
    assert (top, width, height, len(flat)) == pytest.approx((100, 100, 50, 250), abs=5)  # A pixel is 2 cm there.
    assert (flat == 0).any() and result.mask("left_wall")[photo[..., 0] == 255].all()


def test_a_picture_that_is_no_room_has_no_camera_no_sizes_and_no_3d_room(result_of):
    result = result_of(Room(LEVEL, (3, 2, 3, 8, 4, INF)), warnings=("not_a_room",), camera_height=1.5)
    assert (result.camera, result.planes, result.walls, result.room.height_m) == (None,) * 4
    for use in (result.to_glb, result.to_svg, lambda: result.point((1, 1)), lambda: result.repaint("red")):
        with pytest.raises(RoomNetError, match="does not look like a photo of a room"):
            use()


def test_with_no_length_the_scale_lies_between_what_the_depth_and_the_usual_heights_say(result_of, evidence_of):
    usual = Room(LEVEL, (1.4, 1.15, 2, 3, 2, INF))
    doubled = Room(LEVEL, tuple(2 * each for each in usual.distances))
    result = result_of(doubled, evidence=evidence_of(Shell.of_box(usual)))
    assert (result.scale, result.room.width_m) == ("picture", pytest.approx(4, rel=0.03))
    low, high = result.room.width_range_m
    assert 3 < low < 3.8 and 4.2 < high < 5.3 and result.rescaled(room_height=2).room.height_range_m != (low, high)

    larger = Room(LEVEL, tuple(1.2 * each for each in usual.distances))
    assert 4.2 < result_of(usual, evidence=evidence_of(Shell.of_box(larger))).room.width_m < 4.7
    floorless = Room(LEVEL, (INF, 1.15, 2, 3, 2, INF))
    assert result_of(floorless, evidence=evidence_of(Shell.of_box(floorless))).room.width_m == pytest.approx(
        4, rel=0.01
    )


def test_a_view_square_on_to_a_wall_and_a_hidden_floor_widen_the_range(result_of, evidence_of):
    def spread(yaw, distances, hide_floor=False):
        room = Room(Camera.centred(640, 480, *np.radians([70, yaw, -5, 0])), distances)
        evidence = evidence_of(Shell.of_box(room))
        evidence = dataclasses.replace(evidence, camera=evidence.camera._replace(error=evidence.camera.error * 4))
        if hide_floor:
            evidence = dataclasses.replace(evidence, furniture=np.float32(np.mgrid[:192, :192][0] > 100))
        fit = fit_box(evidence, (640, 480))
        result = result_of(fit.room, deviations=fit.deviations(), camera_height=1.4)
        assert result.camera.height_range_m == pytest.approx((1.4, 1.4))
        return [np.log(np.divide(*result.distance_range(*ends)[::-1])) for ends in (DEEP, HIGH)]

    corner = (1.4, 1.1, 3, 3.5, INF, INF)
    assert spread(0, (1.4, 1.1, INF, 4.5, INF, INF))[0] > 1.2 * spread(40, corner)[0]
    assert spread(40, corner, hide_floor=True)[1] > 1.02 * spread(40, corner)[1]
