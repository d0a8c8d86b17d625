"""What users stored with 0f1ed39. The expected figures are those that it gave."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import roomnet_jax
from roomnet_jax import RoomNetError, cli, main
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.sources.nyuv2 import Nyuv2
from roomnet_jax.fitting.box import Fit
from roomnet_jax.fitting.room import RoomFit
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.directions import unit
from roomnet_jax.geometry.evidence import DenseEvidence
from roomnet_jax.geometry.maps import BLUR, room_maps, soft_surfaces
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io.photos import read_photo
from roomnet_jax.models.roomnet import spec


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).with_name("release_0.1.0.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "data"))


def test_an_unfinished_run_resumes_on_its_own_data_to_the_same_weights_and_can_start_another():
    assert main.main(["--config=configs/mred.py:tiny", "--workdir=runs/mred_tiny_unfinished"]) == 0
    assert Path("runs/mred_tiny_unfinished/checkpoints/4").is_dir()
    resumed, whole = (spec.load(Path("runs", name)) for name in ("mred_tiny_unfinished", "mred_tiny"))
    assert resumed[0] == whole[0]
    at_the_last_step = 0.008569, 0.008354, 0.007284, 0.008781, 0.009365
    np.testing.assert_allclose(resumed[1]["params"]["core"]["heatmaps"]["kernel"][1, 8:13], at_the_last_step, atol=1e-3)
    assert main.main(["--config=configs/mred.py:tiny", "--workdir=next", "--config.start_from=runs/mred_tiny"]) == 0
    assert cli.main(["predict", "room.jpg", "--model", "runs/mred_tiny", "--out", "new"]) == 0


def test_a_fine_tuning_run_is_resumed_from_its_own_record():
    shutil.rmtree("runs/pretrained_tiny")  # It started from there.
    with pytest.raises(RoomNetError, match=r"give --config=runs/finetune_photos/config\.json"):
        main.main(["--config=configs/finetune.py:photos"])
    shutil.move("runs/finetune_photos/model", "before")
    assert main.main(["--config=runs/finetune_photos/config.json"]) == 0
    np.testing.assert_equal(spec.load(Path("runs/finetune_photos")), spec.load(Path("before")))


@pytest.mark.parametrize(
    ("run", "room_type", "keypoint"),
    [("pretrained_tiny", 4, (612.83, 340.05)), ("finetune_photos", 5, (302.07, 90.02))],
)
def test_a_roomnet_on_a_frozen_encoder_gives_the_same_keypoints(run, room_type, keypoint):
    result = roomnet_jax.load(f"runs/{run}")("room.jpg", "refined")
    assert result.type == room_type and result.keypoints[2] == pytest.approx(keypoint, abs=0.1)
    assert result.normals.shape == (480, 640, 3) and result.visible.shape == (480, 640)


def test_a_runs_own_calibration_gives_the_same_confidence_in_the_same_box():
    predictor = roomnet_jax.load("runs/finetune_photos")
    parameters = np.array([-0.77022, 0, 0, -0.12244, 0.00897, -0.15761, 0.74796, 0.15835, 0.46846, 0.75409, 1.1648])
    box = Fit(parameters, (640, 480), 0, np.eye(11), np.ones(11))
    evidence = predictor.model(read_photo(Path("room.jpg")))
    confidence, doubts = predictor.assess(evidence, None, RoomFit(box, Shell.of_box(box.room), "picture"))
    assert (confidence, doubts) == (pytest.approx(0.528, abs=0.0011), ())


def test_each_small_network_takes_its_place_beside_the_shipped_one():
    shipped = roomnet_jax.predict("room.jpg")
    furniture = roomnet_jax.load("runs/pretrained_furniture_tiny")
    chances = furniture.map_model.chances(shipped.photo)
    np.testing.assert_allclose(chances[37, ::37], [0.6883, 0.7943, 0.3316, 0.5057], atol=1e-3)
    assert np.mean(furniture("room.jpg").visible != shipped.visible) > 0.1

    edges = roomnet_jax.load("runs/pretrained_edges_tiny")
    assert edges.edges.width == 4 and 0 < np.abs(edges("room.jpg").keypoints - shipped.keypoints).max() < 30


@pytest.mark.slow
def test_a_fusion_head_gives_the_same_normals_from_the_same_maps():
    predictor = roomnet_jax.load("runs/pretrained_normals_tiny")
    room = Room(Camera.centred(640, 480, *np.radians([82, 10, -6, 0])), (1.5, 1.1, 1.8, 4.5, 2.2, np.inf))
    maps = room_maps(soft_surfaces(room.layout().draw(), 56), room.surface_normals())
    evidence = DenseEvidence(maps, BLUR, unit(maps.normals + np.array([0.2, -0.1, 0.1])), np.full((56, 56), 0.3))
    normals = predictor.map_model.fuse(read_photo(Path("room.jpg")), evidence, room)["normals"]
    expected = [[0.0242, -0.9955, -0.0913], [0.9833, -0.03, 0.1797], [0.9834, -0.0277, 0.1794], [0.029, 0.9923, 0.1205]]
    np.testing.assert_allclose(normals[[60, 250, 330, 440], [300, 40, 200, 500]], expected, atol=3e-4)
    assert np.abs(predictor("room.jpg").normals - roomnet_jax.predict("room.jpg").normals).mean() > 0.001


def test_the_published_normal_networks(real_data):
    if not (run := real_data.parent / "stored" / "0.1.0" / "runs" / "normals_full_tiny").exists():
        pytest.skip("needs the stored runs beside the real data")
    assert cli.main(["predict", "room.jpg", "--model", str(run), "--maps", "--out", "new"]) == 0
    assert Path("new/room/map_local.png").exists()


def test_results_load_serve_as_labels_and_are_recognised_by_a_rerun():
    content, result = json.loads(Path("results/room/layout.json").read_text()), roomnet_jax.load_result("results/room")
    assert result.distance(*result.keypoints[[2, 4]]) == pytest.approx(content["room"]["width_m"])
    assert result.to_dict()["planes"] == content["planes"] and len(result.walls) == 3 and result.visible.any()
    shutil.copy("room.jpg", "results")
    assert catalogue.load("results", "all")[0].layout.type == 0
    assert cli.main(["predict", "room.jpg"]) == 0
    assert [path.name for path in Path("results").iterdir() if path.is_dir()] == ["room"]
    assert Path("results/room/depth.png").exists() and not Path("results/summary_2.csv").exists()


def test_nyuv2_from_before_its_classes_opens_and_is_prepared_anew_only_from_its_source(monkeypatch, example):
    monkeypatch.setattr(Nyuv2, "examples", lambda *_: iter([example]))
    monkeypatch.setattr(Nyuv2, "NEEDS", ())
    with monkeypatch.context() as as_it_was:
        as_it_was.setattr(Nyuv2, "VERSION", Nyuv2.SUPPORTED_VERSIONS[0])
        Nyuv2(data_dir="data").download_and_prepare()
    assert catalogue.load("nyuv2", "test")[0].depth.any() and not Path("data/nyuv2/1.1.0").exists()
    assert catalogue.prepare("nyuv2", Path()).version == catalogue.find("nyuv2").version == "1.1.0"
