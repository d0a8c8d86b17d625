"""A quote, editing and saved results, in a room whose every size is known."""

import dataclasses
import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image

import roomnet_jax
from roomnet_jax import Add, Remove, RoomNetError, cli
from roomnet_jax.editing.cover import Cover
from roomnet_jax.geometry.classes import Class
from roomnet_jax.io import colours, photos
from roomnet_jax.measuring.given import Given
from roomnet_jax.results.contents import contents
from roomnet_jax.results.result import make_result

DOOR = [(-1.2, 2, -4), (-0.4, 2, -4), (-0.4, 0, -4), (-1.2, 0, -4)]
WINDOW = [(-0.2, 2, -4), (0.6, 2, -4), (0.6, 1, -4), (-0.2, 1, -4)]
CHEST = [(1, 0.8, -2.5), (2, 0.8, -2.5), (2, 0, -2.5), (1, 0, -2.5)]


def pixels(camera, points):
    projected = (np.array(points) - (0, 1.4, 0)) @ np.linalg.inv(camera.pixel_to_ray).T
    return projected[..., :2] / projected[..., 2:]


def inside(camera, points):
    return cv2.fillPoly(np.zeros((480, 640), np.uint8), [np.int32(pixels(camera, points).round())], 1) > 0


@pytest.fixture(scope="module")
def result(chimney, result_of, evidence_of):
    """Its walls darken to the right. The chest is a board that faces along z."""
    shell, box = chimney
    camera, evidence = shell.camera, evidence_of(shell)
    photo = np.float32([(120, 90, 60), (240, 240, 240)] + [(200, 190, 160)] * 3)[shell.surface_ids() - 1]
    photo *= np.linspace(1, 0.7, 640)[:, None]
    classes, depth = np.uint8([0, 2, 3, 1, 1, 1])[shell.surface_ids()], shell.depth_map((640, 480))
    for points, kind, colour in (
        (DOOR, Class.DOOR, (90, 50, 20)),
        (WINDOW, Class.WINDOW, (170, 210, 255)),
        (CHEST, Class.STORAGE, (20, 90, 40)),
    ):
        photo[inside(camera, points)], classes[inside(camera, points)] = colour, kind
    depth = np.where(classes == Class.STORAGE, -2.5 / camera.rays()[..., 2], depth)
    chances = cv2.resize(np.eye(16, dtype=np.float32)[classes - 1], (192, 192))
    log_depth = cv2.resize(np.float32(np.log(depth * 800 / camera.focal)), (192, 192))
    evidence = dataclasses.replace(evidence, classes=chances, depth=log_depth)
    return result_of(box, photo.astype(np.uint8), evidence=evidence, shell=shell, camera_height=1.4)


def test_each_wall_has_its_true_width_area_ends_and_openings(result):
    assert result.warnings == ("not_a_box",) and [wall.id for wall in result.walls] == [3, 4, 5, 6, 7, 8]
    left, front, side, breast, behind, _ = result.walls
    assert [wall.width_m for wall in (front, side, breast, behind)] == pytest.approx([2.3, 0.5, 1.2, 3.6 - 8 / 3.5])
    assert (front.area_m2, front.net_area_m2) == pytest.approx((5.75, 5.75 - 1.6 - 0.8), abs=0.2)
    assert breast.net_area_m2 == breast.area_m2 == pytest.approx(3)
    assert (left.left_end, left.right_end, breast.right_end, behind.left_end) == (
        "picture_edge",
        "corner",
        "corner",
        "hidden",
    )
    assert [(each.kind, each.whole) for each in front.openings] == [("door", True), ("window", True)]
    for opening, truth in zip(front.openings, (DOOR, WINDOW), strict=True):
        np.testing.assert_allclose(opening.corners, truth, atol=0.05)
        assert opening.width_range_m[0] < 0.8 < opening.width_range_m[1]


def test_the_floors_area_is_the_sum_over_its_pixels(result):
    corners = result.camera.position[1] / -result.world.shell.camera.rays()[..., 1]
    expected = (corners**3 / result.camera.K[0, 0] ** 2 / 1.4)[result.mask("floor")].sum()
    assert result.floor.area_in_view_m2 == pytest.approx(expected, rel=0.01)


def test_furniture_is_measured_where_it_is_and_can_set_the_scale(result):
    ends = pixels(result.world.shell.camera, CHEST[:2])
    assert result.distance(*ends, visible=True) == pytest.approx(1, abs=0.03) and result.distance(*ends) > 1.2
    assert result.rescaled(distance=(*ends, 2)).room.height_m == pytest.approx(5, rel=0.03)


def test_a_bare_surface_has_exactly_its_planes_depth_and_normal(result):
    pose = result.camera.world_to_camera
    for wall in result.walls:
        rows, columns = np.nonzero(
            cv2.erode(np.uint8(result.mask(wall.id) & (result.classes == Class.WALL)), np.ones((3, 3)))
        )
        points = result.point(np.c_[columns, rows])
        np.testing.assert_allclose(points @ wall.plane.normal + wall.plane.offset, 0, atol=1e-6)
        np.testing.assert_allclose(result.depth[rows, columns], points @ pose[2, :3] + pose[2, 3], rtol=1e-4)
        assert np.abs(result.normals[rows, columns] * (1, -1, -1) - pose[:3, :3] @ wall.plane.normal).max() < 1e-4


def test_the_glb_the_plan_and_the_coco_polygons_follow_the_true_walls(result, render_glb):
    assert np.mean(render_glb(result.to_glb(), 640, 480)[0] != result.wall_ids()) < 0.001
    words = "|".join(ElementTree.fromstring(result.to_svg()).itertext())
    assert "|4: 2.30 m|" in words and "|7: ≥ 1.31 m|" in words
    coco = json.loads(json.dumps(result.to_coco()))
    names = [coco["categories"][each["category_id"] - 1]["name"] for each in coco["annotations"]]
    assert names == ["floor", "ceiling", "wall", "wall", "door", "window", *["wall"] * 4]
    assert sum(each["area"] for each in coco["annotations"] if each["category_id"] <= 3) == pytest.approx(
        640 * 480, rel=1e-3
    )


def changed(result, picture):
    return np.abs(picture.astype(int) - result.photo).max(-1) > 12


def test_paint_covers_the_chosen_walls_alone_and_keeps_their_shade(result):
    painted, bare = result.repaint("#3060c0", walls=[4, 6]), result.classes == Class.WALL
    wanted = bare & (result.mask(4) | result.mask(6))
    assert changed(result, painted)[wanted].mean() > 0.98 and changed(result, painted)[~wanted].mean() < 0.006
    everywhere = result.repaint((48, 96, 192))
    assert np.percentile(everywhere[bare], 70, 0) == pytest.approx((48, 96, 192), abs=3)
    assert everywhere[240, 600, 2] / everywhere[240, 40, 2] == pytest.approx(0.73, abs=0.04)
    assert np.abs(everywhere.astype(int) - painted)[wanted].mean() < 2
    large = result.repaint("3060c0", onto=cv2.resize(result.photo, (2560, 1920)))
    assert np.abs(cv2.resize(large, (640, 480), interpolation=cv2.INTER_AREA).astype(int) - everywhere).mean() < 2


def test_a_texture_lies_on_the_floor_at_its_true_size(result):
    stripes = np.zeros((64, 64, 3), np.uint8)
    stripes[:, :32] = 200
    picture, camera = result.retexture(stripes, width=1), result.world.shell.camera
    x, y = pixels(camera, [(across, 0, -2.5) for across in (-1.25, -0.75, -0.25, 0.25, 0.75)]).round().astype(int).T
    assert (picture[y, x, 0] > 100).tolist() == [False, True, False, True, False]
    assert changed(result, picture)[result.classes != Class.FLOOR].mean() < 0.005


def is_red(picture):
    return (picture[..., 0] > 150) & (picture[..., 1:].max(-1) == 0)


@pytest.mark.parametrize(("distance", "is_hidden"), [(2.2, False), (3.1, True)])
def test_only_what_is_nearer_hides_an_object(distance, is_hidden, result):
    camera, red = result.world.shell.camera, np.full((50, 50, 4), (255, 0, 0, 255), np.uint8)
    foot = np.array([0.4 * distance, 0, -distance])
    shown = is_red(result.stand(red, pixels(camera, foot), width=1))
    assert (shown & inside(camera, CHEST)).sum() < 60 if is_hidden else (shown & inside(camera, CHEST)).sum() > 3000
    top = pixels(camera, foot + np.array([0, 1, 0])).round().astype(int)
    assert shown[:, top[0]].argmax() == pytest.approx(top[1], abs=2)

    layer = np.full((480, 640, 4), (255, 0, 0, 255), np.uint8)
    shown = (result.place(layer, distance) == (255, 0, 0)).all(-1)
    assert shown[inside(camera, DOOR)].all() and shown[inside(camera, CHEST)].mean() == pytest.approx(
        1 - is_hidden, abs=0.05
    )


def with_maps(result, photo=None, **maps):
    found, photo = result.reconstruction, result.photo if photo is None else photo
    found = dataclasses.replace(found, photo=photo, view=photo, maps=dataclasses.replace(found.maps, **maps))
    return make_result(found, Given(camera_height=1.4), None, None)


@pytest.mark.parametrize("old", ["navy", "striped paper", "painted black"])
def test_the_new_colour_does_not_depend_on_the_old_one(old, result):
    wall, photo = result.mask(6) & (result.classes == Class.WALL), result.photo.copy()
    stripes = np.broadcast_to((np.arange(640) // 3 % 2)[:, None], photo.shape)
    photo[wall] = {"navy": (30, 40, 90), "striped paper": (photo * (1 - 0.25 * stripes))[wall]}.get(old, photo[wall])
    onto = result.repaint("black") if old == "painted black" else None
    painted = with_maps(result, photo).repaint("#e8e4da", onto=onto)
    inner = cv2.erode(np.uint8(wall), np.ones((9, 9))) > 0
    assert np.percentile(np.abs(painted.astype(int) - result.repaint("#e8e4da"))[inner], 95) < 20
    assert np.abs(np.diff(painted.astype(int), axis=1))[inner[:, 1:]].mean() < 1


def test_an_edge_at_four_times_the_size_has_no_rim_of_the_old_colour(result):
    corners = np.int32(np.round((pixels(result.world.shell.camera, DOOR) + 0.5) * 4 * 16))
    door = cv2.fillPoly(np.zeros((1920, 2560), np.uint8), [corners], 255, cv2.LINE_AA, 4)[..., None] / 255

    def picture(wall):
        return colours.from_linear(door * (0.6, 0.6, 0.6) + (1 - door) * wall)

    large = picture((0.6, 0.02, 0.02))
    matte = cv2.resize(np.float32(door[..., 0] < 0.5), (640, 480), interpolation=cv2.INTER_NEAREST)
    cover = Cover.of(matte, photos.resize(large, (640, 480)), large, np.full((1920, 2560), 255, np.uint8))
    painted = cover.lay(colours.from_linear(np.full(large.shape, (0.02, 0.02, 0.6))), large)
    assert np.mean(np.abs(painted.astype(int) - picture((0.02, 0.02, 0.6))).max(-1) > 60) < 2e-5


def test_paint_follows_the_photo_where_the_classes_are_wrong_and_spares_a_thin_stem(result):
    door, photo = result.classes == Class.DOOR, result.photo.copy()
    photo[150:260, 80:82] = 30
    shifted = np.where(
        np.roll(door, 6, axis=1), np.uint8(Class.DOOR), np.where(door, np.uint8(Class.WALL), result.classes)
    )
    wrong = with_maps(result, photo, classes=shifted)
    painted = changed(wrong, wrong.repaint("teal"))
    assert (
        painted[door & (shifted == Class.WALL)].mean() < 0.15 and painted[~door & (shifted == Class.DOOR)].mean() > 0.85
    )
    assert not painted[155:255, 80:82].any() and painted[155:255, 70:76].all()


def test_trim_stays_unless_it_is_asked_for(result):
    skirting = inside(result.world.shell.camera, [(-1.5, 0.2, -2), (-1.5, 0.2, -4), (-1.5, 0, -4), (-1.5, 0, -2)])
    photo = np.where(skirting[..., None], np.uint8(235), result.photo)
    trimmed = with_maps(result, photo, finishes=np.uint8(1 + skirting))
    assert changed(trimmed, trimmed.repaint("teal"))[skirting].mean() < 0.1
    painted = changed(trimmed, trimmed.repaint("teal", finishes="trim"))
    assert painted[skirting].mean() > 0.9 and painted[~skirting].mean() < 0.002
    with pytest.raises(RoomNetError, match="shows only paint"):
        trimmed.repaint("teal", 6, finishes="trim")


def test_the_next_room_is_not_painted_through_a_doorway(result):
    maps, doorway = result.reconstruction.maps, result.classes == Class.DOOR
    classes, depth = np.where(doorway, np.uint8(Class.WALL), maps.classes), np.where(doorway, 1.5, 1) * maps.depth
    opened = with_maps(result, classes=classes, depth=np.float32(depth))
    assert changed(opened, opened.repaint("teal"))[doorway].mean() < 0.05


def test_a_stroke_stops_at_edges_and_a_mask_is_taken_as_it_is(result):
    door, window = result.classes == Class.DOOR, result.classes == Class.WINDOW
    stroke = pixels(result.world.shell.camera, [(-0.8, 1.7, -4), (-0.8, 0.3, -4)])
    painted = changed(result, result.repaint("teal", 6, touch_ups=[Add(stroke, radius=60), Add(window)]))
    assert painted[door | window].mean() > 0.97 and painted[result.mask(4) & ~door & ~window].mean() < 0.05
    painted = changed(result, result.repaint("teal", 6, touch_ups=[Add(stroke, radius=60), Remove(door)]))
    assert painted[door].mean() < 0.02


def test_a_product_photo_is_cut_out_casts_a_shadow_and_hides_what_is_behind_it(result):
    camera, product = result.world.shell.camera, np.full((100, 100, 3), 255, np.uint8)
    cv2.circle(product, (50, 50), 40, (255, 0, 0), -1)
    near, far = (pixels(camera, (-0.3, 0, -distance)) for distance in (2.4, 3))
    pieces = [(product, near, 0.8), (product[..., ::-1], far, 0.8)]
    picture = result.furnish(pieces)
    np.testing.assert_array_equal(picture, result.furnish(pieces[::-1]))
    (x, y), (left, top) = pixels(camera, [(-0.3, 0.5, -2.4), (-0.68, 0.78, -2.4)]).round().astype(int)
    assert is_red(picture)[y, x] and picture[top, left].min() < 200
    x, y = near.round().astype(int)
    assert 0.6 < picture[y + 3, x, 0] / result.photo[y + 3, x, 0] < 0.92


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda result: result.repaint("sage-ish"), "A colour is"),
        (lambda result: result.repaint((0.2, 0.4, 0.1)), "whole numbers"),
        (lambda result: result.repaint("red", walls=12), "no wall 12"),
        (lambda result: result.repaint("red", onto=result.photo[:200]), "not in the shape"),
        (lambda result: result.retexture(result.photo, 120), "metres from 0.02 to 20"),
        (lambda result: result.stand(result.photo, (320, 100), 1), "not on it"),
        (lambda result: result.place(result.photo[:100], 2), "picture's size"),
        (lambda result: result.place(result.photo, None), "depth above 0"),
        (lambda result: result.place(result.photo, -1), "depth above 0"),
        (
            lambda result: result.stand(result.photo, pixels(result.world.shell.camera, (1.7, 0, -3.1)), 0.1),
            "would be hidden",
        ),
        (lambda result: result.repaint("red", finishes="tiles"), "no finish called tiles"),
        (lambda result: result.repaint("red", touch_ups=[Add([(900, 1)])]), "outside the 640×480"),
        (lambda result: result.repaint("red", touch_ups=[(1, 2)]), "list of roomnet_jax.Add"),
    ],
)
def test_a_mistake_gets_a_plain_message(use, cause, result):
    with pytest.raises(RoomNetError, match=cause):
        use(result)


@pytest.fixture
def saved(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(result.photo).save("x.jpg", "PNG")
    (folder := tmp_path / "out" / "x").mkdir(parents=True)
    for name, content in contents(result).items():
        (folder / name).write_bytes(content())
    return folder


def test_a_saved_result_loads_back_whole(result, saved, monkeypatch):
    monkeypatch.chdir(saved)
    loaded = roomnet_jax.load_result(".")
    assert loaded.to_json() == result.to_json()
    for name, tolerance in (("classes", 0), ("visible", 0), ("depth", 1e-3), ("normals", 0.01)):
        assert np.abs(np.float32(getattr(loaded, name)) - getattr(result, name)).max() <= tolerance
    np.testing.assert_array_equal(loaded.wall_ids(), result.wall_ids())
    np.testing.assert_array_equal(loaded.repaint("teal"), result.repaint("teal"))
    assert loaded.rescaled(room_height=5).walls[1].width_m == pytest.approx(4.6)
    (saved / "layout.json").write_text('{"format_version": 1, "image": 3}')
    with pytest.raises(RoomNetError, match="damaged"):
        roomnet_jax.load_result(saved)


def test_the_commands_edit_and_export_a_saved_result_and_write_over_nothing(result, saved, tmp_path, capsys):
    assert cli.main(["repaint", str(saved), "--colour", "teal", "--walls", "4,6", "--out", "a.png"]) == 0
    np.testing.assert_array_equal(Image.open("a.png"), result.repaint("teal", [4, 6]))
    for _ in range(2):
        assert cli.main(["refloor", str(saved), "--texture", "a.png", "--width", "0.6"]) == 0
        assert cli.main(["export", "out"]) == 0
    assert sorted(path.name for path in tmp_path.glob("x_*")) == ["x_refloored.jpg", "x_refloored_2.jpg"]
    assert json.loads((tmp_path / "coco.json").read_text()) == result.to_coco()
    assert (
        cli.main(["repaint", str(saved), "--colour", "red", "--out", "x.jpg"])
        == cli.main(["export", "out", "--out", "x.jpg"])
        == 1
    )
    (tmp_path / "x.jpg").rename("moved.png")
    assert cli.main(["repaint", str(saved), "--colour", "red"]) == 1 and "--photo" in capsys.readouterr().err
    assert cli.main(["repaint", str(saved), "--colour", "red", "--photo", "moved.png"]) == 0


def test_the_commands_take_strokes_objects_and_a_folder(result, saved, tmp_path, capsys):
    assert (
        cli.main(["repaint", str(saved), "--colour=teal", "--remove=60,200,60,260", "--brush=20", "--out=a.png"]) == 0
    )
    expected = result.repaint("teal", touch_ups=[Remove([(60, 200), (60, 260)], 20)])
    np.testing.assert_array_equal(Image.open("a.png"), expected)
    assert cli.main(["stage", str(saved), "--object", "a.png", "0.5", "300,420", "--out=b.png"]) == 0
    np.testing.assert_array_equal(Image.open("b.png"), result.stand("a.png", (300, 420), 0.5))

    (tmp_path / "out" / "broken").mkdir()
    (tmp_path / "out" / "broken" / "layout.json").write_text("{}")
    assert cli.main(["stage", "out", "--object", "a.png", "0.5"]) == 1
    assert "1 of 2 pictures" in capsys.readouterr().out and (tmp_path / "staged" / "x_staged.jpg").exists()
