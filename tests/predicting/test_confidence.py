import numpy as np
import pytest

import roomnet_jax
from roomnet_jax import calibrate
from roomnet_jax.calibration import cases, fitting
from roomnet_jax.io import files, model_files
from roomnet_jax.predicting.confidence import PICTURES, ConfidenceModel, Features


def made_up(count, seed):
    """Only the first feature of a layout bears on its error. Only its shape tells a wide room from a squashed one."""
    rng, found = np.random.default_rng(seed), []
    for index in range(count):
        kind = rng.choice([*PICTURES, "square", "squashed"], p=[0.6, 0.08, 0.08, 0.08, 0.08, 0.08])
        is_square = kind in ("square", "squashed")
        signs = [kind == "room" or is_square, *(kind == each for each in PICTURES[1:]), kind in ("room", "squashed")]
        features = Features(rng.normal(size=5) + 8 * np.array(signs), rng.normal(size=5), is_square)
        error = 0.04 * np.exp(0.8 * features.layout[0] + rng.normal(0, 0.25)) if kind == "room" else np.nan
        found.append(cases.Case(kind, str(index), features, error))
    return found


def test_most_bad_layouts_and_few_good_ones_are_doubted_and_odd_pictures_are_named(tmp_path):
    fitting.train(made_up(2000, 0), "digest").save(tmp_path)
    model, unseen = ConfidenceModel.load(tmp_path / "confidence.safetensors"), made_up(2000, 1)
    verdicts = [(case, *model.judge(case.features)) for case in unseen]
    assert all((confidence < 0.5) == bool(doubts) for _, confidence, doubts in verdicts)
    odd = [doubts == (case.kind,) for case, _, doubts in verdicts if case.kind not in ("room", "square")]
    assert np.mean(odd) > 0.97
    assert not any("squashed" in doubts for case, _, doubts in verdicts if case.kind != "squashed")
    assert np.mean([bool(doubts) for case, _, doubts in verdicts if case.error < 0.1]) == pytest.approx(0.05, abs=0.025)
    assert np.mean([bool(doubts) for case, _, doubts in verdicts if case.error >= 0.1]) > 0.75


def test_calibrating_writes_beside_a_run_and_never_into_the_package_unasked(tiny_run, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cases, "measure", lambda *_: made_up(200, 0))
    (tmp_path / "label_cor").mkdir()
    (model := tmp_path / "roomnet.safetensors").write_bytes((tiny_run / "model" / "roomnet.safetensors").read_bytes())
    shipped, folders = (
        model_files.SHIPPED / "confidence.safetensors",
        [f"--panoramas={tmp_path}", f"--not-rooms={tmp_path}"],
    )
    before = shipped.stat().st_mtime_ns
    assert calibrate.main(folders) == calibrate.main([*folders, f"--model={model_files.SHIPPED}"]) == 0
    assert "| bad layout |" in (output := capsys.readouterr().out) and output.count("Nothing was saved") == 2
    assert calibrate.main([*folders, f"--model={tmp_path}"]) == 0
    assert ConfidenceModel.load(tmp_path / "confidence.safetensors").model_digest == files.digest(model)
    assert shipped.stat().st_mtime_ns == before


def test_a_calibration_made_beside_other_shipped_weights_keeps_only_its_model_of_layouts(tmp_path):
    model = model_files.file_of(model_files.SHIPPED)
    (tmp_path / model.name).symlink_to(model)
    own = fitting.train(made_up(200, 0), files.digest(model))
    own.save(tmp_path)
    used, shipped = roomnet_jax.load(tmp_path).assess, roomnet_jax.load().assess
    np.testing.assert_allclose(used.good, own.good, rtol=1e-6)
    np.testing.assert_array_equal(used.picture, shipped.picture)


def test_the_shipped_calibration_is_for_the_shipped_weights():
    digest = ConfidenceModel.load(model_files.SHIPPED / "confidence.safetensors").model_digest
    assert digest == files.digest(model_files.file_of(model_files.SHIPPED))
    assert sum(path.stat().st_size for path in model_files.SHIPPED.rglob("*.safetensors")) < 30e6
