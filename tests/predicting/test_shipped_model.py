import copy
import io
import json
import re
import shutil

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import ExifTags, Image, ImageDraw, ImageOps

import roomnet_jax
from roomnet_jax import cli
from roomnet_jax.datasets.cameras import barrel_pixels
from roomnet_jax.datasets.example import ROOM
from roomnet_jax.datasets.rendering.bundled import bundled_example
from roomnet_jax.evaluation import normal_scores
from roomnet_jax.geometry.camera import TO_OPENCV
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.directions import angles
from roomnet_jax.geometry.metrics import keypoint_error
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.io.photos import EXAMPLE


@pytest.fixture(scope="module")
def clean():
    return roomnet_jax.predict(EXAMPLE)


@pytest.fixture(scope="module")
def truth():
    return bundled_example()


def test_the_bundled_example_comes_out_right(clean, truth):
    assert np.abs(clean.photo.astype(int) - truth.image).mean() < 3
    assert (clean.type, clean.warnings, clean.scale) == (truth.layout.type, (), "picture")
    assert np.mean(clean.surface_ids() != truth.surfaces) < 0.03
    assert keypoint_error(truth.layout.keypoints, clean.keypoints, truth.camera.size) < 0.015
    assert clean.camera.horizontal_fov_deg == pytest.approx(np.degrees(truth.camera.horizontal_fov), abs=5)
    floor, ceiling, left, _, right, _ = truth.room.distances
    assert (clean.room.height_m, clean.room.width_m) == pytest.approx((floor + ceiling, left + right), rel=0.1)
    assert clean.room.width_range_m[0] < left + right < clean.room.width_range_m[1]
    is_bare = cv2.resize(truth.furniture, (640, 480), interpolation=cv2.INTER_NEAREST) == 1
    assert np.abs(clean.depth / truth.room.depth_map((640, 480)) - 1)[is_bare].mean() < 0.12
    assert clean.model.version == roomnet_jax.__version__ and clean.model.weights == "shipped"


def test_the_command_writes_what_python_returns_with_no_download_and_no_training_library(
    clean, python, render_glb, tmp_path
):
    script = "import sys; from roomnet_jax import cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    output = python("-c", script, "predict", EXAMPLE, "--out", tmp_path).stdout
    unwanted = {"tensorflow_datasets", "grain", "orbax", "ml_collections", "tensorflow", "torch", "huggingface_hub"}
    assert not unwanted & set(output.split()) and re.search(r"room height 2\.\d\d m \(2\.\d\d to", output)
    content = json.loads((tmp_path / "example" / "layout.json").read_text())
    assert content.keys() == clean.to_dict().keys()
    np.testing.assert_allclose(content["keypoints"], clean.keypoints, atol=0.5)

    def read(name, mode):
        picture = Image.open(tmp_path / "example" / name)
        assert (picture.mode, picture.size) == (mode, (640, 480))
        return np.asarray(picture)

    read("overlay.jpg", "RGB")
    assert np.abs(read("normals.png", "RGB") / 127.5 - 1 - clean.normals).mean() < 0.003
    assert np.abs(read("depth.png", "I;16") - 1000 * clean.depth).mean() < 2
    assert np.mean(read("classes.png", "L") != clean.classes) < 0.001
    np.testing.assert_array_equal(read("visible.png", "L"), 255 * (read("classes.png", "L") <= Class.WINDOW))
    np.testing.assert_array_equal(read("walls.png", "L"), surfaces := read("surfaces.png", "L"))

    redrawn = Image.new("L", (640, 480))
    for number, name in enumerate(["floor", "ceiling", "left_wall", "front_wall", "right_wall"], start=1):
        ImageDraw.Draw(redrawn).polygon([(round(x), round(y)) for x, y in content["surfaces"][name]], number)
    assert np.mean(surfaces != redrawn) < 0.005
    ids, colours = render_glb((tmp_path / "example" / "room.glb").read_bytes(), 640, 480)
    assert np.mean(ids != surfaces) < 0.0001 and np.abs(colours.astype(int) - clean.photo).mean() < 2.5


@pytest.mark.parametrize(
    "change",
    [lambda image: image.convert("L"), lambda image: image.quantize(), lambda image: image.resize((8000, 6000))],
    ids=["grey", "palette", "48 megapixels"],
)
def test_the_same_photo_in_another_form_gives_the_same_layout(change, clean):
    result = roomnet_jax.predict(change(Image.open(EXAMPLE)))
    assert result.type == clean.type
    assert np.mean(result.layout.draw(clean.layout.size) != clean.surface_ids()) < 0.02


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_photo_on_its_side_or_head_inside_bars_gets_the_upright_answer(turns, clean):
    def given(picture):
        return np.pad(np.rot90(picture, turns), [(200, 150), (0, 0), (0, 0)][: picture.ndim])

    result = roomnet_jax.predict(given(clean.photo))
    np.testing.assert_array_equal(result.surface_ids(), given(clean.surface_ids()))
    assert (result.room, result.confidence, result.image.region.y) == (clean.room, clean.confidence, 200)


def test_a_large_photos_edges_are_found_to_within_its_own_pixels():
    truth = bundled_example(1280)
    visible = cv2.resize(truth.furniture, (1280, 960), interpolation=cv2.INTER_NEAREST) == ROOM
    found, true = (
        cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
        for ids in (roomnet_jax.predict(truth.image).surface_ids(), truth.surfaces)
    )
    distances = cv2.distanceTransform(np.uint8(~found), cv2.DIST_L2, 5)[true & visible]
    assert np.mean(distances < 1.5) > 0.9


def test_an_option_that_has_lost_its_meaning_names_the_way_forward(clean, tmp_path):
    with pytest.raises(roomnet_jax.RoomNetError, match=r"Leave the decoder out.*RoomNet run"):
        roomnet_jax.predict(clean.photo, decoder="argmax")
    assert roomnet_jax.predict(clean.photo, encoder=tmp_path).room == clean.room


def test_another_model_is_guarded_too(tiny_run, clean):
    result = roomnet_jax.predict(skimage.data.astronaut(), model=tiny_run)
    assert result.warnings == ("not_a_room",) and result.model.weights == "run"
    assert roomnet_jax.predict(clean.photo, decoder="box", model=tiny_run).warnings[0] == "uncertain"


@pytest.mark.parametrize("shape", [(16, 16), (16, 3000), (900, 40)])
def test_a_blank_picture_of_any_shape_gives_a_valid_result(shape):
    result = roomnet_jax.predict(np.zeros(shape, np.uint8))
    assert result.surface_ids().shape == shape and json.loads(result.to_json())["surfaces"]
    assert result.warnings == ("not_a_room",) and result.confidence < 0.5 and result.overlay().any()
    assert result.visible.shape == result.depth.shape == shape and not result.depth.any()
    assert result.normals.shape == (*shape, 3) and np.isfinite(result.normals).all()


def test_the_normals_are_the_rendered_rooms_and_its_walls_are_flat(clean, truth):
    np.testing.assert_allclose(np.linalg.norm(clean.normals, axis=-1), 1, atol=1e-4)
    errors = normal_scores.errors(truth.normals, clean.normals)
    assert np.median(errors) < 3 and errors.mean() < 8
    is_bare = cv2.erode(np.uint8(clean.classes <= Class.CEILING), np.ones((31, 31))) > 0  # Not just beside an object.
    for surface, plane in clean.planes.items():
        in_camera = TO_OPENCV @ clean.camera.world_to_camera[:3, :3] @ plane.normal
        seen = clean.normals[is_bare & (clean.surface_ids() == Surface[surface.upper()])]
        assert np.percentile(angles(seen, in_camera), 95) < 0.1


def test_the_visible_surfaces_are_the_rendered_rooms(clean, truth):
    is_seen = clean.visible | (clean.classes == Class.PICTURE)  # The renderer's pictures are part of its walls.
    assert np.mean(cv2.resize(truth.furniture, (640, 480), interpolation=cv2.INTER_NEAREST) != 2 - is_seen) < 0.05


def test_mirroring_the_photo_negates_x(clean):
    mirrored = roomnet_jax.predict(clean.photo[:, ::-1]).normals[:, ::-1]
    assert np.median(angles(mirrored * (-1, 1, 1), clean.normals)) < 1.5


@pytest.mark.parametrize(
    "name",
    ["coffee", "page", *(pytest.param(each, marks=pytest.mark.slow) for each in ("astronaut", "camera", "rocket"))],
)
def test_a_picture_that_is_no_room_is_doubted_everywhere_and_gets_no_sizes(name, tmp_path, capsys):
    Image.fromarray(getattr(skimage.data, name)()).save(tmp_path / "a.png")
    assert cli.main(["predict", str(tmp_path / "a.png"), "--out", str(tmp_path)]) == 0
    content, output = json.loads((tmp_path / "a" / "layout.json").read_text()), capsys.readouterr()
    assert content["confidence"] < 0.5 and (content["warnings"], content["scale"]) == (["not_a_room"], "unknown")
    assert content["camera"] is None and not (tmp_path / "a" / "room.glb").exists() and "view" not in output.out
    assert content["reasons"][0] in output.err
    assert Image.open(tmp_path / "a" / "overlay.jpg").getpixel((1, 1)) == pytest.approx((160, 30, 20), abs=25)


def test_a_panorama_is_called_one(real_data):
    result = roomnet_jax.predict(max((real_data / "panoramas" / "img").glob("*.jpg")))
    assert result.warnings == ("panorama",) and result.confidence < 0.5


def test_a_fisheye_is_doubted_for_its_lens(clean):
    bent = cv2.remap(clean.photo, barrel_pixels((640, 480), (640, 480), 0.45), None, cv2.INTER_CUBIC)
    assert roomnet_jax.predict(bent).warnings[0] == "distorted_lens"


def test_a_steeply_tilted_photo_gets_its_roll_its_lens_and_a_level_ceiling(clean, truth):
    turn = cv2.getRotationMatrix2D((319.5, 239.5), -28, 1.4)
    result = roomnet_jax.predict(cv2.warpAffine(clean.photo, turn, (640, 480), borderMode=cv2.BORDER_REPLICATE))
    assert result.camera.roll_deg == pytest.approx(np.degrees(truth.camera.roll) + 28, abs=2)
    assert result.camera.K[0, 0] == pytest.approx(1.4 * truth.camera.focal, rel=0.12)
    assert "sloped_ceiling" not in result.warnings


def test_a_zoomed_photos_true_lens_leaves_its_depth_where_it_was(clean, truth):
    zoomed, fov = clean.photo[170:410, 160:480], np.degrees(2 * np.arctan(160 / truth.camera.focal))
    free, given = (np.median(roomnet_jax.predict(zoomed, fov=each).depth) for each in (None, fov))
    assert given == pytest.approx(free, rel=0.06)


def test_photos_that_were_resized_to_a_square_are_doubted_and_square_crops_are_not(real_data):
    pictures = [Image.open(path) for path in sorted((real_data / "nyuv2" / "rgb").iterdir())[:200:40]]
    squashed = [roomnet_jax.predict(each.resize((400, 400))).warnings for each in pictures]
    cropped = [roomnet_jax.predict(ImageOps.fit(each, (400, 400))).warnings for each in pictures]
    assert sum("squashed" in each for each in squashed) >= 3 > 1 >= sum("squashed" in each for each in cropped)


def with_lens(millimetres, turned=False, box=(0, 0, 640, 480)):
    exif, picture = Image.Exif(), Image.open(EXAMPLE).crop(box)
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = millimetres
    exif[ExifTags.Base.Orientation] = 6 if turned else 1
    (picture.transpose(Image.Transpose.ROTATE_90) if turned else picture).save(
        file := io.BytesIO(), "JPEG", exif=exif, quality=95
    )
    return file.getvalue()


def test_the_exif_focal_length_is_used_only_if_the_picture_agrees_and_a_given_view_wins(clean):
    for photo in (with_lens(20), with_lens(20, turned=True), with_lens(20, box=(0, 60, 640, 420))):
        camera = roomnet_jax.predict(photo).camera  # The example's 82° is a lens of 20 mm.
        assert (camera.fov_source, camera.K[0, 0]) == ("exif", pytest.approx(20 / 43.267 * 800, rel=1e-3))
    camera = roomnet_jax.predict(with_lens(14)).camera
    assert (camera.fov_source, camera.K[0, 0]) == ("picture", pytest.approx(clean.camera.K[0, 0], rel=0.05))
    for box in ((0, 0, 640, 480), (150, 0, 640, 400)):
        camera = roomnet_jax.predict(with_lens(20, box=box), fov=75).camera
        assert (camera.fov_source, camera.horizontal_fov_deg) == ("given", pytest.approx(75, abs=1e-3))


def test_a_copy_of_a_result_is_whole(clean):
    painted, copied = clean.repaint("teal"), copy.deepcopy(clean)
    np.testing.assert_array_equal(copied.repaint("teal"), painted)
    assert copied.to_dict() == clean.to_dict()
    np.testing.assert_array_equal(copied.picture(), clean.picture())


@pytest.mark.parametrize("page", ["README.md", "docs/predicting.md", "docs/measuring.md", "docs/editing.md"])
def test_the_docs_examples_run(page, root, tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_run / "model", "runs/mred")
    shutil.copy(EXAMPLE, "room.jpg")
    for name in ("tile.jpg", "sofa.png"):
        Image.new("RGB", (80, 40), "brown").save(name)
    assert cli.main(["predict", "room.jpg"]) == 0
    exec("".join(re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.S)), names := {})
    assert names["result"].type == 0 and names.get("width", 4) == pytest.approx(4, rel=0.08)
