import dataclasses
from pathlib import Path

import jax
import numpy as np
import pytest

from roomnet_jax import RoomNetError, load, main
from roomnet_jax.models.edges.task import labelled_strips
from roomnet_jax.models.frozen.task import FrozenTask
from roomnet_jax.models.roomnet.task import RoomNetTask
from roomnet_jax.training import flags
from roomnet_jax.training.batches import batches
from roomnet_jax.training.optimisers import make_optimiser
from roomnet_jax.training.step import initial_state, make_step

FILES = sorted(path.stem for path in (Path(__file__).parents[2] / "configs").glob("[a-z]*.py"))
VARIANTS = [
    name
    for name in FILES
    if not name.startswith(("base", "pretrained", "finetune", "normals", "refiner", "scene", "segmentation"))
]


@pytest.mark.parametrize(
    "name",
    [pytest.param(each, marks=[pytest.mark.slow] * (each != "mred_feedback")) for each in (*VARIANTS, "pretrained")],
)
@pytest.mark.usefixtures("unoptimised")
def test_every_config_takes_a_step_that_moves_every_kernel(name):
    config, _ = flags.load_config(f"configs/{name}.py:tiny")
    config.optimiser.update(name="sgd", learning_rate=1.0, weight_decay=0.0)
    task, optimiser = (
        (FrozenTask if name == "pretrained" else RoomNetTask)(config),
        make_optimiser(config.optimiser, 100),
    )
    state = initial_state(task, optimiser, 0)
    before = jax.tree.map(np.array, state["variables"]["params"])
    state, scalars = make_step(task, optimiser, 0)(state, *next(batches(task.samples, 4, 0, range(1))))
    assert np.isfinite(scalars["loss"])
    moved = jax.tree.map(
        lambda old, new: old.ndim < 2 or bool((old != new).any()), before, state["variables"]["params"]
    )
    assert all(jax.tree.leaves(moved)), moved


def test_the_variants_all_differ():
    assert len({flags.load_config(f"configs/{name}.py")[0].to_json() for name in VARIANTS}) == len(VARIANTS) == 9


def test_without_lsun_the_papers_config_stops_and_names_the_alternatives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RoomNetError, match=r"roomnet prepare lsun.*training\.mat.*:quick.*:houses.*:hedau"):
        main.main(["--config=configs/mred.py"])
    assert not list(tmp_path.iterdir())


def test_any_field_can_be_changed():
    changes = [
        "batch_size=8",
        "epochs=2",
        "optimiser.learning_rate=1e-3",
        "machine.remat=false",
        "data.train=[('a', 2)]",
    ]
    config, workdir = flags.parse(
        ["--config", "configs/mred.py:hedau", *(f"--config.{c}" for c in changes), "--config.seed", "3"]
    )
    assert (config.batch_size, config.epochs, config.optimiser.learning_rate, config.seed) == (8, 2.0, 1e-3, 3)
    assert (config.machine.remat, config.data.train, workdir) == (False, (("a", 2),), Path("runs/mred_hedau"))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--config.batchsize=8", "Did you mean --config.batch_size"),
        ("--config.learning_rate=1", "Did you mean --config.optimiser.learning_rate"),
        ("--config.batch_size=2.5", "takes a value like 20"),
        ("--config.batch_size=0", "at least 1"),
        ("--config.data.train=('hedau', 2)", "takes a value like"),
        ("--config=configs/mrde.py", "There are: configs/basic.py"),
        ("--config=configs/mred.py:qiuck", "It has: hedau, houses, quick"),
        ("--config.start_from=shipped", "holds a scene network, and this needs a RoomNet"),
        ("--config.model.input_size=100", "multiple of 32"),
        ("--config.model.architecture.dec5=(8,)", "dec5 must end as wide as enc4"),
        ("--config.machine.dtype=half", "float32 or bfloat16"),
    ],
)
def test_a_mistake_gets_a_plain_message(flag, message, tmp_path):
    with pytest.raises(RoomNetError, match=message):
        main.main(["--config=configs/mred.py", f"--workdir={tmp_path}", flag])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["data.kept_patches=4"], "steps at 0"),
        (["data.kept_patches=17", "model.architecture.steps=0"], "a view has only 16"),
        (["data.input_size=100"], "data.input_size must be a multiple of 28"),
        (["model.architecture.pooled_type=False"], "only with model.architecture.pooled_type"),
    ],
)
def test_a_view_that_the_model_cannot_train_on_gets_a_plain_message(changes, message, tmp_path):
    with pytest.raises(RoomNetError, match=message):
        main.main(["--config=configs/pretrained.py:tiny", f"--workdir={tmp_path}", *(f"--config.{c}" for c in changes)])


@pytest.mark.usefixtures("unoptimised")
def test_a_stem_trains_on_some_patches_predicts_at_a_larger_size_and_starts_the_whole_network(tmp_path, example):
    changes = "model.architecture.steps=0", "data.kept_patches=5", "data.validation_limit=1"
    main.main(["--config=configs/pretrained.py:tiny", f"--workdir={tmp_path}", *(f"--config.{c}" for c in changes)])
    stem = load(tmp_path).model
    assert stem(example.image).furniture.shape == (12, 12)

    config, _ = flags.parse(["--config=configs/pretrained.py:tiny", f"--config.start_from={tmp_path}"])
    started = jax.jit(FrozenTask(config).initialise)(jax.random.key(1))["params"]
    jax.tree.map(np.testing.assert_array_equal, started["stem"], stem.variables["params"]["stem"])
    assert "enc4" in started["core"] and "enc4" not in stem.variables["params"]["core"]


@pytest.mark.usefixtures("unoptimised")
def test_the_edge_finder_trains_and_takes_the_shipped_ones_place(tmp_path):
    main.main(["--config=configs/pretrained_edges.py:tiny", f"--workdir={tmp_path}"])
    assert load(tmp_path).edges.width == 4


def test_a_training_strip_has_its_edge_in_the_middle(example):
    flat = dataclasses.replace(example, image=np.dstack([example.surfaces * 50] * 3))
    cut = np.array([each.strips for each in labelled_strips(flat, 60, np.random.default_rng(0))], float)
    steps = np.abs(np.diff(cut[:, 4:12, 45:66].mean((1, 3))))
    assert len(cut) > 45 and np.median(np.abs(steps @ np.arange(20) / steps.sum(1) - 9.5)) < 1
