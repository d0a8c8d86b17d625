"""The tiny networks. Their layout labels, and the rest of a prediction, come from the shipped model."""

import contextlib
import io

import numpy as np
import pytest
from PIL import Image

import roomnet_jax
from roomnet_jax import cli, main, stages
from roomnet_jax.datasets import catalogue
from roomnet_jax.io.photos import EXAMPLE
from roomnet_jax.models.normals import samples
from roomnet_jax.models.normals.pipeline import Pipeline
from roomnet_jax.models.normals.task import own_rooms
from roomnet_jax.models.normals.units import top_patches
from roomnet_jax.training.flags import load_config


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages")
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert stages.main(["--option=tiny", f"--runs={folder}"]) == 0
    rows = [line.split("|")[1].strip() for line in output.getvalue().splitlines() if line.startswith("|")]
    assert rows[2:] == ["the mean normals", "global", "local", "full"]
    return {name: folder / f"normals_{name}_tiny" for name in ("global", "local", "full")}


def test_each_row_of_table_2_reads_its_own_channels():
    channels = {name: load_config(f"configs/normals_{name}.py")[0].model.inputs for name in (*stages.ABLATIONS, "full")}
    assert [3 * len(each) for each in channels.values()] == [9, 12, 12, 12, 9, 18] and len(set(channels.values())) == 6


def test_fusion_trains_on_the_rooms_that_the_others_never_see():
    names = {
        stage: {each.name for each in own_rooms("rendered/tiny", load_config(f"configs/normals_{stage}.py:tiny")[0])}
        for stage in ("global", "local", "full")
    }
    assert names["global"] == names["local"] and not names["local"] & names["full"]
    assert (len(names["local"]), len(names["full"])) == (15, 7)


def test_a_patchs_targets_are_those_of_its_centre():
    numbers = np.arange(195 * 260).reshape(195, 260)
    frame = samples.Frame(np.pad(numbers, 21), numbers, np.full((195, 260), 3, np.int8))
    patches = list(samples.patches([frame], 3000, seed=0))
    assert all(
        (patch.inputs[21:34, 21:34] == patch.words).all() and patch.inputs.shape == (55, 55) for patch in patches
    )
    corners = np.array([divmod(patch.words[0, 0], 260) for patch in patches])
    assert (corners.min(0).tolist(), corners.max(0).tolist()) == ([0, 0], [182, 247])


@pytest.mark.slow
def test_the_fusion_run_holds_all_three_networks_and_draws_every_map(runs, tmp_path):
    full, local = (Pipeline.load(runs[name]) for name in ("full", "local"))
    photo = np.asarray(Image.open(EXAMPLE))
    np.testing.assert_array_equal(full(photo)["local"], local(photo)["normals"])

    command = ["predict", "--example", "--out", str(tmp_path), "--model", str(runs["full"])]
    assert cli.main([*command, "--maps"]) == 0
    maps = sorted(tmp_path.glob("example/map_*.png"))
    assert [path.stem[4:] for path in maps] == ["aligned", "coarse", "edges", "layout", "local"]
    assert {Image.open(path).size for path in maps} == {(640, 480)}
    written = np.asarray(Image.open(tmp_path / "example" / "normals.png").resize((260, 195), Image.Resampling.NEAREST))
    np.testing.assert_allclose(written / 127.5 - 1, full(photo)["normals"], atol=0.005)
    assert cli.main(command) == 0 and not list(tmp_path.glob("example/map_*"))


@pytest.mark.slow
def test_a_pipeline_is_scored_on_its_normals_alone(runs, tmp_path, capsys):
    assert cli.main(["evaluate", "rendered/tiny", f"--model={runs['global']}", f"--report={tmp_path / 'a.html'}"]) == 0
    output = capsys.readouterr().out
    assert "within_11.25" in output and "pixel_error" not in output


@pytest.mark.parametrize("name", ["global", "local", "full"])
@pytest.mark.slow
def test_the_patches_that_excite_each_unit(name, runs, tmp_path):
    examples = catalogue.load("rendered/tiny", "validation")
    for found in top_patches(Pipeline.load(runs[name]), examples[:3]).values():
        responses = [response for response, _ in found]
        assert responses == sorted(responses, reverse=True) and [patch.shape for _, patch in found] == [(31, 31, 3)] * 3
    if name == "global":
        assert cli.main(["units", "rendered/tiny", f"--model={runs[name]}", f"--report={tmp_path / 'a.html'}"]) == 0
        assert (tmp_path / "a.html").read_text().count("<figure>") == 2


@pytest.mark.slow
def test_fusion_refuses_missing_wrong_or_leaking_runs(runs, tiny_run, tmp_path):
    for change, message in {
        f"runs.global={tmp_path / 'none'}": "Train configs/normals_global.py first",
        f"runs.global={runs['local']}": "holds no global network",
        f"runs.global={tiny_run}": "holds a RoomNet",
        "data.held_back=2": "has seen this run's rooms",
        "model.inputs=('photo', 'depth')": "among: photo, coarse",
    }.items():
        flags = (
            f"--config.{each}" for each in (f"runs.global={runs['global']}", f"runs.local={runs['local']}", change)
        )
        with pytest.raises(roomnet_jax.RoomNetError, match=message):
            main.main(["--config=configs/normals_full.py:tiny", f"--workdir={tmp_path}", *flags])
