import json
import re
import runpy
import shutil

import numpy as np
import pytest
from PIL import Image

from roomnet_jax import cli
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.evaluation import normal_scores, scores
from roomnet_jax.evaluation.visible_scores import ClassScores, DepthScores
from roomnet_jax.geometry.metrics import pixel_errors


@pytest.fixture
def evaluate(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert cli.main(["evaluate", "rendered/tiny", *map(str, arguments)]) == status
        output = capsys.readouterr()
        rows = [
            line.split()
            for line in output.out.splitlines()
            if line.startswith(scores.MEASURES + normal_scores.MEASURES)
        ]
        return output.err if status else {row[0]: float(row[1]) for row in rows}

    return run


def test_a_model_and_its_written_predictions_score_alike(evaluate, tiny_run, tmp_path):
    for example in catalogue.load("rendered/tiny", "test"):
        Image.fromarray(example.image).save(tmp_path / f"{example.name}.png")
    assert cli.main(["predict", ".", "--model", str(tiny_run)]) == 0
    direct = evaluate("--model", tiny_run)
    assert direct == evaluate("--predictions", "results") and direct.keys() == set(scores.MEASURES)
    page = (tmp_path / "evaluation.html").read_text()
    assert "true by row" in page and page.count("<figure>") == 11


def test_anyones_masks_or_keypoints(evaluate, tmp_path):
    for example in catalogue.load("rendered/tiny", "test"):
        (folder := tmp_path / "keypoints" / example.name).mkdir(parents=True)
        label = {"type": example.layout.type, "keypoints": example.layout.keypoints.tolist()}
        (folder / "layout.json").write_text(json.dumps(label))
        Image.fromarray(50 * example.surfaces).save(tmp_path / f"{example.name}.png")
    assert evaluate("--predictions", ".") == {"pixel_error": 0, "pixel_error_gaps_counted": 0}
    assert list(evaluate("--predictions", "keypoints").values()) == [0, 0, 0, 100]
    (tmp_path / "test_3.png").unlink()
    assert "no prediction for test_3" in evaluate("--predictions", ".", status=1)


def test_a_mask_may_count_from_0_and_have_another_size(evaluate, tmp_path):
    for example in catalogue.load("rendered/tiny", "test"):
        Image.fromarray((example.surfaces - 1).repeat(2, 0).repeat(3, 1)).save(tmp_path / f"{example.name}.png")
    assert evaluate("--predictions", ".") == {"pixel_error": 0, "pixel_error_gaps_counted": 0}


def test_anyones_normals_are_pooled_over_pixels(evaluate, tmp_path):
    angles = []
    for example in catalogue.load("rendered/tiny", "test"):
        (tmp_path / example.name).mkdir()
        Image.new("RGB", example.camera.size, (128, 128, 255)).save(tmp_path / example.name / "normals.png")
        truth = example.normals / np.linalg.norm(example.normals, axis=-1, keepdims=True)
        angles += np.degrees(np.arccos(truth @ (1, 1, 255) / np.linalg.norm((1, 1, 255)))).ravel().tolist()
    expected = [np.mean(angles), np.median(angles), *(100 * np.mean(np.less(angles, t)) for t in (11.25, 22.5, 30))]
    assert list(evaluate("--predictions", ".").values()) == pytest.approx(expected, abs=0.02)
    (tmp_path / "test_3" / "normals.png").rename(tmp_path / "test_3" / "other.png")
    assert "no prediction for test_3" in evaluate("--predictions", ".", status=1)


def test_the_baseline_has_a_layout_and_normals(evaluate):
    assert evaluate("--baseline").keys() == {*scores.MEASURES, *normal_scores.MEASURES}


def test_the_report_replaces_no_other_file(evaluate, tiny_run, tmp_path):
    (tmp_path / "evaluation.html").write_text("mine")
    assert "did not write it" in evaluate("--model", tiny_run, status=1)
    assert (tmp_path / "evaluation.html").read_text() == "mine"


def test_the_interval_is_near_two_standard_errors():
    values = np.random.default_rng(0).normal(10, 3, 400)
    interval = scores.summarise([scores.Score("", 0, 0, np.nan, value, value, 0) for value in values])["pixel_error"]
    assert interval.high - interval.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_pixel_errors_agree_with_the_independent_scorer(real_data):
    if not (script := real_data.parent / "score.py").exists():
        pytest.skip("needs the independent scorer beside the real data")
    theirs = runpy.run_path(script)["pixel_error"]
    for truth, predicted in np.random.default_rng(0).integers(0, 6, (10, 2, 9, 9), np.uint8):
        assert pixel_errors(truth, predicted) == pytest.approx(
            (theirs(truth, predicted + 1, truth > 0), theirs(truth, predicted + 1))  # It counts regions from 1.
        )


def test_depth_and_classes_by_hand():
    truth = Example(
        "a",
        None,
        depth=np.float32([[2, 4, 0, 1]]),
        classes=np.uint8([[1, 1, 4, 5, 0, 0]]),
        furniture=np.uint8([[1, 1, 1, 1, 2, 0]]),
    )
    depth, classes = DepthScores(), ClassScores()
    depth.add(truth, np.float32([[2.2, 4.4, 9, 1.4]]))
    classes.add(truth, np.uint8([[1, 7, 1, 5, 1, 1]]))
    assert list(depth.summary().values()) == pytest.approx([20, 100 * 0.3 / 1.1 / 3, 200 / 3], rel=1e-5)
    assert classes.summary() == {"class_accuracy": 50, "wall_iou": 25, "openings_taken_for_wall": 50}


@pytest.mark.slow
def test_several_models_get_one_table_with_paired_differences(evaluate, tiny_run, tmp_path, capsys):
    shutil.copytree(tiny_run / "model", "copy")
    alone = evaluate("--model", "copy")["pixel_error"]
    assert cli.main(["evaluate", "rendered/tiny", f"--model={tiny_run}", "--model=copy", "--model=shipped"]) == 0
    _, copy, shipped = (
        re.split("  +", line) for line in capsys.readouterr().out.splitlines() if "pixel_error " in line
    )
    assert float(copy[2]) == alone and copy[4:6] == ["+0.00", "+0.00 to +0.00"]
    assert float(shipped[4]) == pytest.approx(float(shipped[2]) - alone, abs=0.02) and float(shipped[5].split()[-1]) < 0
