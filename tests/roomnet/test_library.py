"""The papers as a library: docs/library.md, and Flax's own tools."""

import re
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import roomnet_jax
from roomnet_jax import RoomNet, RoomNetError, main
from roomnet_jax.io.photos import EXAMPLE
from roomnet_jax.models.roomnet import spec
from roomnet_jax.training import flags


@pytest.fixture
def page(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return (root / "docs" / "library.md").read_text()


@pytest.mark.slow
def test_the_pages_examples_run(page):
    shutil.copy(EXAMPLE, "room.jpg")
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)), names := {})
    assert np.abs(names["gradients"]["core"]["enc4"]["w_previous0"]).max() > 0
    assert len(names["state"]["intermediates"]["core"]["dec4"]["__call__"]) == 3


def test_the_default_is_the_papers_full_model():
    shapes = jax.eval_shape(RoomNet().init, jax.random.key(0), np.zeros((1, 320, 320, 3)))
    assert sum(leaf.size for leaf in jax.tree.leaves(shapes["params"])) == pytest.approx(107.2e6, rel=1e-3)


def test_it_maps_over_pictures_tabulates_and_gives_its_activations(tiny_run):
    model, variables = roomnet_jax.load_network(tiny_run)
    images = np.random.default_rng(0).uniform(0, 255, (3, 32, 32, 3))
    each = jax.jit(jax.vmap(lambda image: model.apply(variables, image[None]).heatmaps[:, 0], out_axes=1))(images)
    np.testing.assert_allclose(each, jax.jit(model.apply)(variables, images).heatmaps, atol=1e-5)
    outputs, state = jax.jit(lambda: model.apply(variables, images, capture_intermediates=True))()
    np.testing.assert_allclose(each, outputs.heatmaps, atol=1e-5)
    assert [layers[-1].shape for layers in state["intermediates"]["core"]["dec4"]["__call__"]] == [(3, 4, 4, 4)] * 3
    assert "ConvBlock" in model.tabulate(jax.random.key(0), images, console_kwargs={"width": 300})


@pytest.mark.slow
def test_a_config_names_its_own_network_and_no_file_makes_it_run(page, tmp_path):
    (tmp_path / "mine.py").write_text(re.search(r"```py\n(.*?)```", page, re.S)[1])
    assert main.main(["--config=mine.py:tiny"]) == 0
    with pytest.raises(RoomNetError, match="load_network"):
        roomnet_jax.load("runs/mine_tiny")
    model, variables = roomnet_jax.load_network("runs/mine_tiny", __import__("mine").Standardised)
    assert type(model).__name__ == "Standardised" and variables["params"]["contrast"] != 60
    with pytest.raises(RoomNetError, match="cannot be found"):
        main.main(["--config=mine.py:tiny", "--config.task=mine:Missing", "--workdir=other"])


def test_the_named_roomnet_finds_a_room_and_is_what_its_recipe_trains(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = roomnet_jax.predict(example.image, model="mred", decoder="refined")
    assert result.model.weights == "mred" and np.mean(result.layout.draw() != example.surfaces) < 0.2

    config, _ = flags.parse(["--config=configs/mred.py:shipped"])
    assert spec.ModelSpec.of_config(config.model.to_dict()) == spec.load(Path("mred"))[0]
    assert spec.layers_of(Path("mred"))["params"]["core"]["enc4"]["w_previous0"].shape == (3, 3, 56, 56)


def test_a_folder_comes_before_a_name(tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_run / "model", "mred")
    assert roomnet_jax.load_network("mred")[0].shape.enc4 == (4,)


def test_8_bits_keep_each_weight_within_half_a_step(tiny_run, tmp_path):
    saved, exact = spec.load(tiny_run)
    spec.save(tmp_path, saved, exact, quantise=True)
    before, after = (each["params"]["core"]["dec4"]["w_current0"] for each in (exact, spec.load(tmp_path)[1]))
    errors = np.abs(after - before) / np.abs(before).max((0, 1, 2))
    assert 0.2 / 127 < errors.max() < 0.6 / 127
