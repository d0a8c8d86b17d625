"""What users stored with 6c30798. The expected figures are those that it gave."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import roomnet_jax
from roomnet_jax import RoomNetError, cli, main
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.labels import pairing
from roomnet_jax.io.photos import read_photo
from roomnet_jax.models.scene.model import SceneModel


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).with_name("release_0.2.0.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_scene_network_without_finishes_gives_the_same_maps_and_no_finishes():
    outputs = SceneModel.load(Path("runs/scene_tiny")).outputs(read_photo(Path("room.jpg")))
    np.testing.assert_allclose(outputs["depth"][16, ::8], [1.5, 1.50165, 1.50112, 1.49925], atol=1e-4)
    np.testing.assert_allclose(outputs["camera"], [-0.4483, -1e-05, -0.00237, 0.02196, -8e-05], atol=1e-4)
    assert cli.main(["predict", "room.jpg", "--model", "runs/scene_tiny", "--out", "new"]) == 0
    assert Path("new/room/classes.png").exists() and not Path("new/room/finishes.png").exists()


@pytest.mark.parametrize(
    ("run", "config"),
    [
        ("scene_tiny_unfinished", "scene.py:tiny"),
        pytest.param("finetune_photos", "finetune.py:photos", marks=pytest.mark.slow),
    ],
)
@pytest.mark.usefixtures("unoptimised")
def test_an_unfinished_run_resumes_from_its_own_record(run, config, capsys):
    with pytest.raises(RoomNetError, match=rf"give --config=runs/{run}/config\.json"):
        main.main([f"--config=configs/{config}", f"--workdir=runs/{run}"])
    assert main.main([f"--config=runs/{run}/config.json"]) == 0
    assert sorted(path.name for path in Path("runs", run, "checkpoints").iterdir()) == ["2", "3"]
    assert not SceneModel.load(Path("runs", run)).shape.finishes


@pytest.mark.slow
def test_a_scene_network_without_finishes_starts_one_with_them(capsys):
    assert main.main(["--config=configs/scene.py:tiny", "--workdir=next", "--config.start_from=runs/scene_tiny"]) == 0
    matching, total = map(int, re.search(r"(\d+) of (\d+) arrays match", capsys.readouterr().out).groups())
    assert total - matching == 6  # The three heads for the finishes.


def test_results_load_measure_repaint_and_export():
    content, result = json.loads(Path("results/room/layout.json").read_text()), roomnet_jax.load_result("results/room")
    assert result.to_dict() == content | {"picture_scale": None}
    assert result.distance(*result.keypoints[[2, 4]]) == pytest.approx(content["room"]["width_m"])
    assert result.rescaled().room.height_m == pytest.approx(content["room"]["height_m"])
    assert result.repaint("red")[200, 320, 0] > 200 > 40 > result.repaint("red")[200, 320, 1]
    before = json.loads(Path("coco.json").read_text())
    assert cli.main(["export", "results"]) == 0
    assert json.loads(Path("coco.json").read_text())["annotations"] == before["annotations"]


def test_an_export_is_read_as_an_untouched_prediction():
    Path("labelled").mkdir()
    for name in ("room.jpg", "coco.json"):
        Path(name).rename(Path("labelled", name))
    assert pairing.entries(Path("labelled"))[0].is_untouched
    with pytest.warns(UserWarning, match="nobody has touched"):
        assert catalogue.load("labelled", "all")[0].layout.type == 0
