import numpy as np
import pytest

from roomnet_jax.datasets.sources.rendered import rendered_example
from roomnet_jax.fitting import vanishing
from roomnet_jax.fitting.lines import NO_SEGMENTS, find_segments
from roomnet_jax.geometry import depth, directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.models.normals import edges, layout_classes, windows
from roomnet_jax.models.normals.codebook import Codebook
from roomnet_jax.models.normals.edges import Edge


def facing_normals(count, seed, least_z=-0.1):
    normals = directions.unit(np.random.default_rng(seed).normal(size=(count, 3)))
    return normals[normals[:, 2] > least_z]


@pytest.mark.parametrize(("size", "triangles"), [(20, 36), (40, 76)])
def test_coding_then_decoding_returns_the_normal(size, triangles):
    codebook = Codebook.learn(facing_normals(20_000, 0), size)
    assert len(codebook.triangles) == triangles
    normals = facing_normals(2000, 1, least_z=0.4)
    code = codebook.encode(normals)
    assert code.min() >= 0 and np.allclose(code.sum(1), 1) and (np.count_nonzero(code, axis=1) == 3).all()
    assert directions.angles(codebook.decode(code), normals).max() < 0.1
    nearest = np.linalg.norm(normals[:, None] - codebook.words, axis=-1).argmin(1)
    assert (codebook.nearest(normals) == nearest).all() and codebook.nearest(np.zeros((1, 3))) == -1


def test_decoding_takes_the_likeliest_triangle_and_not_the_likeliest_word():
    upper = [(np.cos(turn), np.sin(turn), 1) for turn in np.radians([0, 120, 240])]
    lower = [(np.cos(turn), np.sin(turn), -1) for turn in np.radians([60, 180, 300])]
    codebook = Codebook(directions.unit(np.array([*upper, *lower, (0, 0, -1)])))
    np.testing.assert_allclose(codebook.decode(np.array([0.2, 0.2, 0.2, 0, 0, 0, 0.4])), (0, 0, 1), atol=1e-6)


@pytest.mark.parametrize("normal", facing_normals(12, 2, least_z=0.65))
def test_a_plane_gives_its_normal_and_its_mirror_image_negates_x(normal):
    camera = Camera(90, 60, 500, -60, 133)
    plane = 2 / -(camera.rays() @ normal)
    np.testing.assert_allclose(depth.normals_from_depth(plane, camera)[4:-4, 4:-4] - normal, 0, atol=1e-5)
    mirrored = depth.normals_from_depth(plane[:, ::-1], camera.mirrored())[4:-4, 4:-4]
    np.testing.assert_allclose(mirrored - normal * (-1, 1, 1), 0, atol=1e-5)


def test_windows_tile_the_picture_exactly():
    frame = np.random.default_rng(0).random((195, 260, 2))
    cut = windows.cut(frame)
    assert cut.shape == (15 * 20, 55, 55, 2)
    np.testing.assert_array_equal(windows.join(cut[:, 21:34, 21:34]), frame)
    np.testing.assert_array_equal(cut[2 * 20 + 3], frame[26 - 21 : 26 + 34, 39 - 21 : 39 + 34])
    assert not cut[0, :21].any() and not cut[-1, :, 34:].any()


def test_a_box_in_a_room_gives_each_kind_of_edge():
    """A level camera 1.5 m up, a wall 5 m off, and a box 0.75 m high from 3 m to 4 m off. Rows are worked by hand."""
    camera = Camera(260, 300, 200, 129.5, 99.5)
    x, y, _ = np.moveaxis(camera.rays(), -1, 0)
    floor, top = (np.where(y < 0, height / -y, np.inf) for height in (1.5, 0.75))
    on_top = (top >= 3) & (top <= 4) & (np.abs(x * top) < 1)
    on_front = (top < 3) & (floor > 3) & (np.abs(x * 3) < 1)
    distances = np.select([on_top, on_front, floor < 5], [top, 3, floor], 5)
    normals = np.where((on_top | (~on_front & (floor < 5)))[..., None], (0, 1.0, 0), (0, 0, 1.0))
    distances[:10, :10] = 0
    labels = edges.edge_labels(distances, normals, camera)

    middle = {137: Edge.OCCLUDING, 150: Edge.CONVEX, 175: Edge.NONE, 200: Edge.CONCAVE, 250: Edge.NONE, 60: Edge.NONE}
    assert {row: labels[row, 130] for row in middle} == middle
    assert (labels[160, 20], labels[165, 63], labels[5, 5]) == (Edge.CONCAVE, Edge.OCCLUDING, edges.UNKNOWN)
    assert [edges.window_label(labels[row - 6 : row + 7, 124:137]) for row in (150, 175, 200)] == [2, 3, 1]
    assert edges.window_label(labels[:13, :13]) == edges.UNKNOWN


@pytest.mark.parametrize("room_type", [0, 1, 4, 5])
def test_a_rendered_box_gives_its_vanishing_points(room_type):
    example = rendered_example("vanishing", room_type, 480)
    axes = vanishing.find_axes(find_segments(example.image), example.camera.size)
    truth = example.camera.rotation
    assert directions.angles(directions.align(truth, axes), truth).max() < 3


def test_without_lines_the_axes_are_those_of_a_usual_photo():
    assert directions.angles(vanishing.find_axes(NO_SEGMENTS, (40, 30)), np.eye(3)).max() < 8


def test_a_rooms_normal_map_agrees_with_its_drawing(rooms):
    for room in rooms[:60]:
        drawn = room.surface_normals()[room.layout().draw() - 1]
        np.testing.assert_allclose(room.normal_map(room.camera.size), drawn, atol=1e-6)


def test_k_medoids_finds_the_middle_of_each_cluster():
    points = np.array([0, 1, 3, 100, 102, 103, 200, 205, 206.0])
    medoids = layout_classes.k_medoids(np.abs(points[:, None] - points), 3, np.random.default_rng(0))
    assert sorted(points[medoids]) == [1, 102, 205]


def test_each_layout_class_is_its_own_nearest(rooms):
    layouts = layout_classes.learn_layouts(rooms, views=200, classes=12)
    assert [layout_classes.nearest_layout(layouts, each) for each in layouts] == list(range(12))
