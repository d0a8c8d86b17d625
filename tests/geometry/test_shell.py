import numpy as np
import pytest

from roomnet_jax.fitting.box import fit_box
from roomnet_jax.fitting.shells import fit_shell, nearest_box
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.metrics import pixel_errors
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import NOWHERE, Shell


@pytest.fixture
def fitted(evidence_of):
    def fit(truth):
        box = fit_box(evidence := evidence_of(truth), truth.camera.size)
        shell = fit_shell(evidence, box)
        return shell, nearest_box(box, shell).room if shell else box.room

    return fit


def test_a_boxs_shell_draws_and_measures_as_the_box_does(rooms):
    for room in rooms[:100]:
        shell, size = Shell.of_box(room), room.camera.size
        np.testing.assert_array_equal(shell.surface_ids(), room.layout().draw())
        np.testing.assert_allclose(shell.depth_map(size), room.depth_map(size), rtol=1e-3)
        np.testing.assert_allclose(shell.normal_map(size), room.normal_map(size), atol=1e-6)
        pixels = np.random.default_rng(0).uniform(0, 29, (20, 2))
        np.testing.assert_allclose(shell.points(pixels), room.points(pixels), rtol=1e-6)


def test_a_chimney_breast_against_a_slow_ray_cast(chimney):
    shell, box = chimney
    rays, (low, high) = shell.camera.rays()[::8, ::8], np.array([(0.8, -9, -9), (2, 9, -3.5)])
    entry, leaving = np.minimum(low / rays, high / rays).max(-1), np.maximum(low / rays, high / rays).min(-1)
    expected = np.minimum(box.depth_map((640, 480))[::8, ::8], np.where((entry < leaving) & (entry > 0), entry, np.inf))
    np.testing.assert_allclose(shell.depth_map((640, 480))[::8, ::8], expected, rtol=1e-4)
    assert np.unique(shell.wall_ids()).tolist() == list(range(1, 9)) and shell.names[4:] == (3, 4, 5, 4, 4, 5)


def test_the_fit_finds_the_breast_and_the_wall_that_it_hides(chimney, fitted):
    shell, box = fitted(chimney[0])
    assert not shell.is_box and pixel_errors(chimney[0].wall_ids(), shell.wall_ids())[0] < 0.04
    assert box.distances[3] / box.distances[0] == pytest.approx(4 / 1.4, rel=0.05)


def test_the_fit_finds_a_wall_at_another_angle(fitted):
    camera, half = Camera.centred(640, 480, *np.radians([90, -20, -5, 0])), 0.5**0.5
    walls = (0, 0, 1, 4), (-half, 0, half, 5 * half), (-1, 0, 0, 2.5)
    planes = np.array([NOWHERE, (0, 1, 0, 1.4), (0, -1, 0, 1.1), NOWHERE, *walls])
    shell, _ = fitted(truth := Shell.of_walls(camera, planes, np.arctan2([1, 2.5], [4, 2.5])))
    assert len(shell.walls) == 3 and pixel_errors(truth.wall_ids(), shell.wall_ids())[0] < 0.04
    assert np.median(np.sum(shell.normal_map((64, 48)) * truth.normal_map((64, 48)), -1)) > 0.995


def test_a_box_stays_a_box(rooms, fitted):
    for room in [each for each in rooms if len(each.face_polygons()) >= 4][:8]:
        camera = Camera.centred(320, 240, 1.4, room.camera.yaw, room.camera.pitch / 2, room.camera.roll / 2)
        assert fitted(Shell.of_box(Room(camera, room.distances).facing_front()))[0] is None


@pytest.mark.parametrize("planes", [1, 2])
def test_a_sloping_ceiling_is_fitted_and_does_not_tilt_the_camera(planes, fitted):
    camera = Camera.centred(640, 480, *np.radians([95, 5, 6, 0]))
    roof = np.array([(0.4, -1, 0, 1.6), (-0.4, -1, 0, 1.6)]) / np.hypot(0.4, 1)
    walls = (1, 0, 0, 2), (0, 0, 1, 4), (-1, 0, 0, 2)
    table = np.array([NOWHERE, (0, 1, 0, 1.4), roof[0], roof[1] if planes == 2 else NOWHERE, *walls])
    shell, box = fitted(truth := Shell.of_walls(camera, table, np.arctan2([-2, 2], 4)))
    assert shell.is_sloped and shell.is_box and len({piece.plane for piece in shell.pieces} & {2, 3}) == planes
    assert np.degrees([box.camera.pitch, box.camera.roll]) == pytest.approx([6, 0], abs=0.5)
    assert box.distances[1] / box.distances[0] == pytest.approx(0.8 / 1.4, rel=0.1)
    assert pixel_errors(truth.wall_ids(), shell.wall_ids())[0] < 0.03
