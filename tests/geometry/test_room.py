import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.layout import MIRRORED_IDS, Layout
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.room_types import MIRRORED_CHANNELS, NUM_CHANNELS, ROOM_TYPES, Surface


def cast_rays(room):
    """The face that each pixel's ray meets first, with SciPy's rotation and none of the project's geometry."""
    camera = room.camera
    y, x = np.mgrid[: camera.height, : camera.width]
    rays = np.stack([x - camera.cx, camera.cy - y, np.full(x.shape, -camera.focal)], -1)
    rays = rays @ Rotation.from_euler("YXZ", [camera.yaw, camera.pitch, camera.roll]).as_matrix().T
    floor, ceiling, left, front, right, back = room.distances
    planes = (1, -floor), (1, ceiling), (0, -left), (2, -front), (0, right), (2, back)
    times = np.stack([position / rays[..., axis] for axis, position in planes])
    return np.where(times > 0, times, np.inf).argmin(0)


def test_polygons_and_keypoints_both_draw_what_ray_casting_sees(rooms):
    types = set()
    for room in rooms:
        names = np.zeros(6, int)
        for surface, face in room.faces().items():
            names[face] = surface
        expected, layout = names[cast_rays(room)], room.layout()
        np.testing.assert_array_equal(layout.draw(), expected)
        types.add(layout.type)
        if layout.type is not None:
            redrawn = Layout.from_keypoints(*layout.size, layout.type, layout.keypoints).draw()
            np.testing.assert_array_equal(redrawn, expected)
    assert types == {None, *range(11)}


def test_corners_are_inside_and_other_keypoints_on_the_border(rooms):
    for layout in (room.layout() for room in rooms):
        for point, xy in enumerate([] if layout.type is None else layout.keypoints):
            margin = min(*(xy + 0.5), *(layout.size - xy - 0.5))
            assert (margin > 1e-6) == ROOM_TYPES[layout.type].is_corner(point)


def test_type_0_worked_by_hand():
    # The front wall is 4 away and the focal length is 40, so a metre on it is 10 pixels.
    layout = Room(Camera(101, 81, 40, 50, 40), (1, 2, 3, 4, 2, np.inf)).layout()
    assert layout.type == 0
    top_left, top_right, bottom_left, bottom_right = (20, 20), (70, 20), (20, 50), (70, 50)
    exits = (-0.5, 40 - 50.5 * 2 / 3), (-0.5, 40 + 50.5 / 3), (100.5, 40 + 50.5 / 2), (90.5, -0.5)
    expected = [top_left, exits[0], bottom_left, exits[1], bottom_right, exits[2], top_right, exits[3]]
    np.testing.assert_allclose(layout.keypoints, expected)


def test_a_corner_exactly_on_the_pictures_diagonals_is_still_type_0():
    assert Room(Camera(100, 100, 50, 49.5, 49.5), (1, 1, 1, 2, 1, np.inf)).layout().type == 0


def test_the_mirrored_room_shows_the_mirrored_layout(rooms):
    for room in rooms:
        direct, mirrored = room.mirrored().layout(), room.layout().mirrored()
        assert direct.type == mirrored.type
        np.testing.assert_array_equal(direct.draw(), mirrored.draw())
        np.testing.assert_array_equal(direct.draw(), MIRRORED_IDS[room.layout().draw()[:, ::-1]])
        if direct.type is not None:
            np.testing.assert_allclose(direct.keypoints, mirrored.keypoints, atol=1e-6)


def test_mirroring_twice_changes_nothing(rooms):
    np.testing.assert_array_equal(MIRRORED_CHANNELS[MIRRORED_CHANNELS], np.arange(48))
    for layout in (room.layout() for room in rooms):
        twice = layout.mirrored().mirrored()
        for surface, polygon in layout.surfaces.items():
            np.testing.assert_allclose(twice.surfaces[surface], polygon, atol=1e-9)
        if layout.type is not None:
            np.testing.assert_allclose(twice.keypoints, layout.keypoints, atol=1e-9)


def test_facing_front_keeps_the_picture(rooms):
    for room in rooms[:200]:
        turned = room.facing_front()
        assert abs(turned.camera.yaw) <= np.pi / 4
        np.testing.assert_array_equal(turned.layout().draw(), room.layout().draw())


def test_channels_are_lsuns():
    assert [kind.first_channel for kind in ROOM_TYPES] == [0, 8, 14, 20, 24, 28, 34, 38, 42, 44, 46]
    assert NUM_CHANNELS == 48


def test_edges_run_on_to_the_border():
    layout = Layout.from_keypoints(10, 8, 9, np.array([[2, 4.5], [7, 4.5]]))
    assert (layout.draw()[:5] == Surface.FRONT_WALL).all() and (layout.draw()[5:] == Surface.FLOOR).all()
    assert polygons.area(layout.surfaces[Surface.FLOOR]) == 30


@pytest.mark.parametrize("room_type", range(11))
def test_any_keypoints_give_every_pixel_a_surface(room_type):
    rng = np.random.default_rng(room_type)
    for _ in range(30):
        points = rng.integers(0, 3, (ROOM_TYPES[room_type].size, 2)) * 9.5  # Many coincide.
        layout = Layout.from_keypoints(20, 20, room_type, points)
        assert set(np.unique(layout.draw())) <= set(layout.surfaces)
