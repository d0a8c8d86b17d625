import resource
import shutil
import sys

import nbclient
import nbformat
import pytest

from roomnet_jax import load, main, stages
from roomnet_jax.datasets import catalogue
from roomnet_jax.evaluation import baseline, scores
from roomnet_jax.models.normals.pipeline import Pipeline

pytestmark = pytest.mark.slow


def test_the_quick_config_beats_the_mean_layout(tmp_path):
    main.main(["--config=configs/mred.py:quick", f"--workdir={tmp_path}"])
    examples, model = list(catalogue.load("rendered/small", "validation")), load(tmp_path)
    mean = baseline.mean_layout(catalogue.load("rendered/small", "train"))
    learnt = scores.summarise([scores.score(each, scores.Prediction.of(model(each.image).layout)) for each in examples])
    guessed = scores.summarise([scores.score(each, mean(each)) for each in examples])
    assert learnt["keypoint_error"].high < guessed["keypoint_error"].low
    assert learnt["pixel_error"].high < guessed["pixel_error"].low
    assert learnt["type_accuracy"].low > guessed["type_accuracy"].high


def test_the_full_size_model_takes_a_step_of_20_photos_in_under_16_gb(python, tmp_path):
    data = (
        "data.train=(('rendered/tiny', 2),)",
        "data.validation=('rendered/tiny',)",
        "data.validation_limit=1",
        "steps=1",
    )
    python(
        "-m", "roomnet_jax.main", "--config=configs/mred.py", f"--workdir={tmp_path}", *(f"--config.{d}" for d in data)
    )
    assert (tmp_path / "model" / "roomnet.safetensors").stat().st_size > 4 * 107e6
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024) < 16e9


def test_each_published_normal_network_takes_a_step_at_full_size(python, tmp_path):
    data = "train=(('rendered/tiny', 1),)", "validation=('rendered/tiny',)", "validation_limit=1"
    for name, millions in (("global", 307), ("local", 331), ("full", 307 + 331 + 180)):
        own = {
            "global": ["layouts.source=rendered/tiny"],
            "full": [f"runs.{each}={tmp_path / each}" for each in ("global", "local")],
        }
        changes = (f"--config.{each}" for each in ("steps=1", *(f"data.{d}" for d in data), *own.get(name, [])))
        python(
            "-m", "roomnet_jax.main", f"--config=configs/normals_{name}.py", f"--workdir={tmp_path / name}", *changes
        )
        size = (tmp_path / name / "model" / "roomnet.safetensors").stat().st_size
        assert size == pytest.approx(4e6 * millions, rel=0.005)
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("name", stages.ABLATIONS)
def test_each_ablation_takes_a_step(name, tmp_path_factory):
    runs = tmp_path_factory.getbasetemp() / "ablations"
    for earlier in ("global", "local"):
        if not (runs / earlier).exists():
            main.main([f"--config=configs/normals_{earlier}.py:tiny", f"--workdir={runs / earlier}"])
    flags = (f"--config.runs.{each}={runs / each}" for each in ("global", "local"))
    main.main([f"--config=configs/normals_{name}.py:tiny", f"--workdir={runs / name}", *flags])
    assert list(Pipeline.load(runs / name).networks) == ["global"] * ("no_global" not in name) + ["local", "fusion"]


def test_the_notebook_trains_resumes_and_predicts(root, tmp_path):
    notebook = nbformat.read(root / "notebooks" / "train.ipynb", 4)
    notebook.cells[
        1
    ].source += f"\nFOLDER, CONFIG, DATA_SET = {str(tmp_path)!r}, 'configs/mred.py:tiny', 'rendered/tiny'"
    training = next(index for index, cell in enumerate(notebook.cells) if "roomnet_jax.main" in cell.source)
    notebook.cells.insert(training, nbformat.v4.new_code_cell(notebook.cells[training].source))
    nbclient.execute(notebook, cwd=tmp_path)
    first, second = ("".join(each.text for each in notebook.cells[training + run].outputs) for run in (0, 1))
    assert " 0/4 " in first and " 0/4 " not in second and " 4/4 " in second
    assert "image/jpeg" in notebook.cells[-1].outputs[-1].data
