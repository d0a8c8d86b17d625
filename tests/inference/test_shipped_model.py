"""These download the encoder once."""

import copy
import json
import re
import shutil

import cv2
import huggingface_hub
import numpy as np
import pytest
import skimage.data
from PIL import ExifTags, Image, ImageDraw

import roomnet_jax
from roomnet_jax import cli
from roomnet_jax.datasets.bundled import bundled_example
from roomnet_jax.datasets.example import ROOM
from roomnet_jax.evaluation import normal_scores
from roomnet_jax.geometry.camera import TO_OPENCV
from roomnet_jax.geometry.directions import angles
from roomnet_jax.geometry.metrics import keypoint_error
from roomnet_jax.geometry.room_types import Surface


@pytest.fixture(scope="module")
def clean():
    return roomnet_jax.predict(cli.EXAMPLE)


def test_the_bundled_example_comes_out_right(clean):
    truth = bundled_example()
    assert np.abs(clean.photo.astype(int) - truth.image).mean() < 3
    assert clean.type == truth.layout.type
    assert np.mean(clean.surface_ids() != truth.surfaces) < 0.03
    assert keypoint_error(truth.layout.keypoints, clean.keypoints, truth.camera.size) < 0.015
    assert np.mean(cv2.resize(truth.furniture, (640, 480), interpolation=cv2.INTER_NEAREST) != 2 - clean.visible) < 0.04
    assert clean.confidence > 0.8 and clean.warnings == ()
    assert clean.camera.horizontal_fov_deg == pytest.approx(np.degrees(truth.camera.horizontal_fov), abs=5)
    floor, ceiling, left, _, right, _ = truth.room.distances
    assert (clean.room.height_m, clean.room.width_m) == pytest.approx((floor + ceiling, left + right), rel=0.08)


def test_the_command_writes_what_python_returns_and_imports_no_training_library(clean, python, render_glb, tmp_path):
    script = "import sys; from roomnet_jax import cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    modules = python("-c", script, "predict", cli.EXAMPLE, "--out", tmp_path, HF_HUB_OFFLINE="1").stdout.split()
    assert not {"tensorflow_datasets", "grain", "orbax", "ml_collections", "tensorflow", "torch"} & set(modules)
    content = json.loads((tmp_path / "example" / "layout.json").read_text())
    assert content.keys() == clean.to_dict().keys()
    np.testing.assert_allclose(content["keypoints"], clean.keypoints, atol=0.5)
    assert Image.open(tmp_path / "example" / "overlay.jpg").size == (clean.image.width, clean.image.height)

    assert np.abs(np.asarray(Image.open(tmp_path / "example" / "normals.png")) / 127.5 - 1 - clean.normals).max() < 0.01

    surfaces = Image.open(tmp_path / "example" / "surfaces.png")
    redrawn = Image.new("L", surfaces.size)
    for number, name in enumerate(["floor", "ceiling", "left_wall", "front_wall", "right_wall"], start=1):
        ImageDraw.Draw(redrawn).polygon([(round(x), round(y)) for x, y in content["surfaces"][name]], number)
    assert surfaces.mode == "L" and np.mean(np.asarray(surfaces) != redrawn) < 0.005

    ids, colours = render_glb((tmp_path / "example" / "room.glb").read_bytes(), *surfaces.size)
    assert np.mean(ids != surfaces) < 0.0001 and np.abs(colours.astype(int) - clean.photo).mean() < 2.5
    visible = Image.open(tmp_path / "example" / "visible.png")
    assert visible.mode == "L" and np.mean(np.asarray(visible) != 255 * clean.visible) < 0.001


@pytest.mark.parametrize(
    "change",
    [lambda image: image.convert("L"), lambda image: image.quantize(), lambda image: image.resize((8000, 6000))],
    ids=["grey", "palette", "48 megapixels"],
)
def test_the_same_photo_in_another_form_gives_the_same_layout(change, clean):
    result = roomnet_jax.predict(change(Image.open(cli.EXAMPLE)))
    assert result.type == clean.type
    assert np.mean(result.layout.draw(clean.layout.size) != clean.surface_ids()) < 0.02


def test_a_large_photos_edges_are_found_to_within_its_own_pixels():
    truth = bundled_example(1280)
    visible = cv2.resize(truth.furniture, (1280, 960), interpolation=cv2.INTER_NEAREST) == ROOM
    found, true = (
        cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
        for ids in (roomnet_jax.predict(truth.image).surface_ids(), truth.surfaces)
    )
    distances = cv2.distanceTransform(np.uint8(~found), cv2.DIST_L2, 5)[true & visible]
    assert np.mean(distances < 1.5) > 0.9


@pytest.mark.parametrize("decoder", ["argmax", "refined"])
def test_keypoint_decoders_give_a_layout_and_no_camera(decoder, clean):
    result = roomnet_jax.predict(clean.photo, decoder=decoder)
    assert (result.type, result.camera, result.planes, result.scale) == (clean.type, None, None, "unknown")
    assert np.mean(result.surface_ids() != clean.surface_ids()) < 0.08
    np.testing.assert_array_equal(result.normals, clean.normals)


@pytest.mark.parametrize("shape", [(16, 16), (16, 3000), (900, 40)])
def test_a_blank_picture_of_any_shape_gives_a_valid_result(shape):
    result = roomnet_jax.predict(np.zeros(shape, np.uint8))
    assert result.surface_ids().shape == shape and json.loads(result.to_json())["surfaces"]
    assert result.warnings == ("not_a_room",) and result.confidence < 0.5 and result.overlay().any()
    assert result.visible.shape == shape and result.to_glb()
    assert result.normals.shape == (*shape, 3) and np.isfinite(result.normals).all()


def test_without_the_encoder_the_message_says_what_to_download(python, tmp_path):
    command = "-m", "roomnet_jax.cli", "predict", "--example", "--out", tmp_path / "out"
    message = python(*command, status=1, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1").stderr
    assert "dinov2-small/resolve/" in message and "--encoder" in message and "Traceback" not in message
    assert not (tmp_path / "out").exists()


def test_the_encoder_loads_from_a_folder(clean, tmp_path):
    spec = roomnet_jax.load().spec.encoder
    with pytest.raises(roomnet_jax.RoomNetError, match="missing, damaged"):
        roomnet_jax.load(encoder=tmp_path)
    cached = huggingface_hub.hf_hub_download(spec.repository, "model.safetensors", revision=spec.revision)
    (tmp_path / "model.safetensors").symlink_to(cached)
    np.testing.assert_array_equal(roomnet_jax.load(encoder=tmp_path)(cli.EXAMPLE).keypoints, clean.keypoints)


def test_the_normals_are_the_rendered_rooms_and_its_walls_are_flat(clean):
    truth = bundled_example()
    np.testing.assert_allclose(np.linalg.norm(clean.normals, axis=-1), 1, atol=1e-4)
    errors = normal_scores.errors(truth.normals, clean.normals)
    assert errors.mean() < 8 and np.median(errors) < 3
    bare = cv2.resize(truth.furniture, (640, 480), interpolation=cv2.INTER_NEAREST) == ROOM
    for surface, plane in clean.planes.items():
        in_camera = TO_OPENCV @ clean.camera.world_to_camera[:3, :3] @ plane.normal
        seen = clean.normals[bare & (clean.surface_ids() == Surface[surface.upper()])]
        assert np.percentile(angles(seen, in_camera), 75) < 1


def test_mirroring_the_photo_negates_x(clean):
    mirrored = roomnet_jax.predict(clean.photo[:, ::-1]).normals[:, ::-1]
    assert np.median(angles(mirrored * (-1, 1, 1), clean.normals)) < 1.5


def test_mirror_redoes_a_finished_photo_and_fits_the_box_to_both_passes(clean, tmp_path):
    for more in ([], ["--mirror"]):
        assert cli.main(["predict", "--example", "--out", str(tmp_path), *more]) == 0
    written = json.loads((tmp_path / "example" / "layout.json").read_text())["keypoints"]
    predictor = roomnet_jax.load()
    both = predictor.fit(clean.photo, predictor.estimate(clean.photo)).room.layout().keypoints
    assert np.abs(written - both).max() < 0.02 < np.abs(clean.keypoints - both).max()


@pytest.mark.parametrize("name", ["astronaut", "camera", "coffee", "page", "rocket"])
def test_a_picture_that_is_no_room_is_doubted_everywhere(name, tmp_path, capsys):
    Image.fromarray(getattr(skimage.data, name)()).save(tmp_path / "a.png")
    assert cli.main(["predict", str(tmp_path / "a.png"), "--out", str(tmp_path)]) == 0
    content = json.loads((tmp_path / "a" / "layout.json").read_text())
    assert content["confidence"] < 0.5 and (content["warnings"], content["scale"]) == (["not_a_room"], "unknown")
    assert content["reasons"][0] in capsys.readouterr().err
    assert Image.open(tmp_path / "a" / "overlay.jpg").getpixel((1, 1)) == pytest.approx((160, 30, 20), abs=25)


def test_a_panorama_is_called_one(real_data):
    result = roomnet_jax.predict(max((real_data / "panoramas" / "img").glob("*.jpg")))
    assert result.warnings == ("panorama",) and result.confidence < 0.5


def with_lens(path, millimetres, turned=False):
    exif, picture = Image.Exif(), Image.open(cli.EXAMPLE)
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = millimetres
    exif[ExifTags.Base.Orientation] = 6 if turned else 1
    (picture.transpose(Image.Transpose.ROTATE_90) if turned else picture).save(path, exif=exif, quality=95)
    return path


def test_the_exif_focal_length_is_used_only_if_the_picture_agrees_and_a_given_view_wins(clean, tmp_path):
    for turned in (False, True):  # The example's 82° is a lens of 20 mm.
        camera = roomnet_jax.predict(with_lens(tmp_path / "a.jpg", 20, turned)).camera
        assert (camera.fov_source, camera.K[0, 0]) == ("exif", pytest.approx(20 / 43.267 * 800, rel=1e-3))
    camera = roomnet_jax.predict(with_lens(tmp_path / "a.jpg", 50)).camera
    assert (camera.fov_source, camera.K[0, 0]) == ("picture", pytest.approx(clean.camera.K[0, 0], rel=0.05))
    camera = roomnet_jax.predict(with_lens(tmp_path / "a.jpg", 20), fov=75).camera
    assert (camera.fov_source, camera.horizontal_fov_deg) == ("given", pytest.approx(75, abs=1e-3))


def test_a_copy_of_a_result_is_whole_without_the_model(clean):
    copied = copy.deepcopy(clean)
    assert copied._found.make_maps is dict and copied.to_dict() == clean.to_dict()
    np.testing.assert_array_equal(copied.picture(), clean.picture())


def test_the_measuring_pages_examples_do_what_they_say(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(cli.EXAMPLE, "room.jpg")
    exec("".join(re.findall(r"```python\n(.*?)```", (root / "docs" / "measuring.md").read_text(), re.S)), names := {})
    truth, photo = bundled_example(), names["result"].photo
    assert names["width"] == pytest.approx(4.0, rel=0.08)

    changed = np.abs(np.asarray(Image.open("repainted.png")).astype(int) - photo).max(-1) > 10
    wall = truth.surfaces == Surface.FRONT_WALL
    bare = cv2.resize(truth.furniture, (640, 480), interpolation=cv2.INTER_NEAREST) == ROOM
    assert changed[wall & bare].mean() > 0.85 and changed[~(wall & bare)].mean() < 0.03

    foot, top = names["pixels"][[0, 4]]
    assert foot == pytest.approx((320, 440), abs=0.01) and top[1] < foot[1] - 30
    assert (np.asarray(Image.open("with_box.png")) != photo).any()
