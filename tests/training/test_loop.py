import json
import os
import shutil
import signal
import socket
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grain
import jax
import numpy as np
import optax
import orbax.checkpoint as ocp
import pytest

from roomnet_jax import RoomNetError, main
from roomnet_jax.models.roomnet import spec
from roomnet_jax.models.roomnet.task import RoomNetTask
from roomnet_jax.training import flags, loop
from roomnet_jax.training.batches import batches
from roomnet_jax.training.optimisers import make_optimiser
from roomnet_jax.training.step import initial_state, make_step
from roomnet_jax.training.task import Validation
from roomnet_jax.training.workdir import check

TINY = "--config=configs/mred.py:tiny"
# SGD, because Adam turns the rounding noise in a zero gradient into a full-sized step. Five rows divide over nothing.
UNEVEN = TINY, "--config.batch_size=5", "--config.optimiser.name=sgd", "--config.optimiser.learning_rate=0.001"


def last_checkpoint(workdir):
    with ocp.CheckpointManager(workdir / "checkpoints") as manager:
        shapes = ocp.StandardCheckpointer().metadata(workdir / "checkpoints" / "4" / "default").item_metadata.tree
        return manager.restore(
            4, args=ocp.args.StandardRestore(jax.tree.map(lambda m: np.zeros(m.shape, m.dtype), shapes))
        )


def saved_steps(workdir):
    return sorted(path.name for path in (workdir / "checkpoints").iterdir())


def assert_same_state(first, second, tolerance=0):
    states = last_checkpoint(first), last_checkpoint(second)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance), *states)


def test_a_killed_run_resumes_to_the_same_weights_bit_for_bit(tiny_run, python, tmp_path):
    """The kill comes while the last checkpoint is half written."""
    script = """
import os, signal, sys, threading, time, pathlib
from roomnet_jax import main
def kill():
    while not list(pathlib.Path(sys.argv[1]).glob("checkpoints/4.*")):
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGKILL)
threading.Thread(target=kill, daemon=True).start()
main.main([sys.argv[2], f"--workdir={sys.argv[1]}"])
"""
    python("-c", script, tmp_path, TINY, status=-signal.SIGKILL)
    assert (tmp_path / "checkpoints" / "2").exists() and not (tmp_path / "checkpoints" / "4").exists()
    main.main([TINY, f"--workdir={tmp_path}"])
    assert_same_state(tmp_path, tiny_run)
    jax.tree.map(np.testing.assert_array_equal, spec.load(tmp_path)[1], spec.load(tiny_run)[1])


@pytest.fixture(scope="module")
def on_one_device(tmp_path_factory, python):
    python(
        "-m",
        "roomnet_jax.main",
        *UNEVEN,
        f"--workdir={(workdir := tmp_path_factory.mktemp('one'))}",
        JAX_PLATFORMS="cpu",
    )
    return workdir


@pytest.mark.slow
def test_eight_devices_give_the_same_update_and_one_can_resume_it(on_one_device, python, tmp_path):
    devices = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "8"}
    python("-m", "roomnet_jax.main", *UNEVEN, f"--workdir={tmp_path}", **devices)
    assert_same_state(tmp_path, on_one_device, 2e-4)
    shutil.rmtree(tmp_path / "checkpoints" / "4")
    main.main([*UNEVEN, f"--workdir={tmp_path}", "--config.machine.dtype=float32"])
    assert_same_state(tmp_path, on_one_device, 2e-4)


@pytest.mark.slow
def test_two_processes_on_loopback_give_the_same_update(on_one_device, python, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def host(number):
        machine = [f"--config.machine.{flag}" for flag in (f"coordinator={address}", "hosts=2", f"host={number}")]
        environment = {"JAX_PLATFORMS": "cpu", "no_proxy": "127.0.0.1"}
        python("-m", "roomnet_jax.main", *UNEVEN, *machine, f"--workdir={tmp_path}", **environment)

    with ThreadPoolExecutor() as pool:
        list(pool.map(host, range(2)))
    assert_same_state(tmp_path, on_one_device, 2e-4)


class Line:
    """A task that is no layout: one weight that falls by the learning rate at every step."""

    epoch_size = 4

    def __init__(self, poisoned_below=-np.inf):
        self.samples, self.poisoned_below = grain.MapDataset.range(4), poisoned_below

    def initialise(self, key):
        return {"params": {"w": np.float32(0)}}

    def loss(self, variables, batch, valid, key):
        w = variables["params"]["w"]
        return {"w": (w + 0 * batch) * jax.numpy.where(w < self.poisoned_below, np.nan, 1)}, {}

    def validate(self, variables):
        return Validation(abs(float(variables["params"]["w"]) + 4), {}, {})

    def export(self, variables, folder):
        folder.mkdir(exist_ok=True)
        (folder / "w").write_text(str(variables["params"]["w"]))


@pytest.fixture
def line_config():
    config = flags.load_config("configs/mred.py")[0]
    config.update(batch_size=2, epochs=5, checkpoint_every=2)
    config.optimiser.update(learning_rate=1.0, momentum=0.0, weight_decay=0.0, drop_at=())
    return config


def test_the_last_weights_are_exported_though_others_validated_better(line_config, tmp_path, capsys):
    for _ in range(2):
        assert loop.train(Line(), line_config, tmp_path)["variables"]["params"]["w"] == -10
        assert saved_steps(tmp_path) == ["10", "8"]
        assert (tmp_path / "model" / "w").read_text() == "-10.0"
        (tmp_path / "model" / "w").unlink()
    assert capsys.readouterr().out.count("had all its 10 steps already") == 1


def truncate(folder, pattern="*"):
    for path in filter(Path.is_file, folder.rglob(pattern)):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # From Orbax's unfinished reads.
@pytest.mark.parametrize("damaged", ["*", "d/*"])
def test_a_damaged_checkpoint_costs_only_its_own_steps(damaged, line_config, tmp_path):
    line_config.epochs = 2
    loop.train(Line(), line_config, tmp_path)
    truncate(tmp_path / "checkpoints" / "4", damaged)
    with pytest.warns(UserWarning, match="step 4 is damaged, so the run resumes from 2"):
        assert loop.train(Line(), line_config, tmp_path)["variables"]["params"]["w"] == -4
    truncate(tmp_path / "checkpoints", damaged)
    with pytest.raises(RoomNetError, match="No checkpoint"):
        loop.train(Line(), line_config, tmp_path)
    assert saved_steps(tmp_path) == ["2", "4"]


def test_a_second_run_is_kept_out_of_a_live_folder(line_config, tmp_path):
    class Disturbed(Line):
        def validate(self, variables):
            with pytest.raises(RoomNetError, match="Another run is using"):
                loop.train(Line(), line_config, tmp_path)
            return super().validate(variables)

    line_config.epochs = 1
    assert loop.train(Disturbed(), line_config, tmp_path)["variables"]["params"]["w"] == -2


def test_a_run_is_refused_once_its_photos_or_labels_change(line_config, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for name in ("a.jpg", "a.json"):
        (photos / name).write_text("{}")
    line_config.epochs, line_config.data.train = 1, ((str(photos), 2),)
    loop.train(Line(), line_config, tmp_path / "run")
    (photos / "labels.html").write_text("no label")
    check(tmp_path / "run", line_config)
    for name in ("a.jpg", "a.json", "b.jpg"):
        (photos / name).write_text("{ }")
        with pytest.raises(RoomNetError, match="have changed"):
            loop.train(Line(), line_config, tmp_path / "run")
        (photos / name).write_text("{}")


def test_a_dropped_field_matters_only_if_it_was_switched_on(tiny_run, tmp_path):
    config, _ = flags.parse([TINY, "--config.checkpoint_every=3"])
    recorded = json.loads((tiny_run / "config.json").read_text()) | {"model.heads": 2, "model.rotary": False}
    (tmp_path / "config.json").write_text(json.dumps(recorded))
    check(tmp_path, config)
    (tmp_path / "config.json").write_text(json.dumps(recorded | {"model.rotary": True}))
    with pytest.raises(RoomNetError, match="rotary was True"):
        check(tmp_path, config)


@pytest.mark.parametrize(("option", "photos"), [("", 4000), ("hedau", 163)])
def test_all_that_the_papers_run_ever_writes_fits_in_a_free_drive(option, photos):
    config, _ = flags.load_config(f"configs/mred.py:{option}")
    saves = np.ceil(config.epochs * photos / config.batch_size / config.checkpoint_every)
    assert saves * (0.86 + 0.43) < 12  # GB: a checkpoint, and a model


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(line_config, tmp_path):
    with pytest.raises(RoomNetError, match=r"not finite.*step 4 is kept"):
        loop.train(Line(poisoned_below=-4.5), line_config, tmp_path)
    assert saved_steps(tmp_path) == ["2", "4"]


def test_another_configs_folder_is_refused(tiny_run):
    before = {path: path.stat().st_mtime_ns for path in tiny_run.rglob("*")}
    with pytest.raises(RoomNetError, match="batch_size was 4, now 8"):
        main.main([TINY, f"--workdir={tiny_run}", "--config.batch_size=8"])
    assert before == {path: path.stat().st_mtime_ns for path in tiny_run.rglob("*")}


def test_each_epoch_holds_every_sample_once_and_a_resumed_run_gets_the_same_batches():
    def read(steps):
        return [np.asarray(batch)[np.asarray(valid)].tolist() for batch, valid in batches(Line().samples, 3, 0, steps)]

    whole = read(range(8))
    assert read(range(5, 8)) == whole[5:]
    assert (np.sort(np.reshape(whole, (6, 4))) == np.arange(4)).all()


def test_reading_processes_give_the_same_batches_as_threads():
    samples = grain.MapDataset.range(50).map(lambda number: {"number": number, "row": np.full(4096, number, "f4")})
    by_threads, by_processes = (list(batches(samples, 3, 0, range(2, 20), processes)) for processes in (0, 2))
    jax.tree.map(np.testing.assert_array_equal, by_threads, by_processes)


def test_a_reading_process_that_dies_gets_a_plain_message():
    parent = os.getpid()
    samples = grain.MapDataset.range(4).map(lambda number: number if os.getpid() == parent else os._exit(1))
    with pytest.raises(RoomNetError, match="A reading process died"):
        next(batches(samples, 2, 0, range(2), processes=1))


def test_sgd_is_caffes_with_the_papers_schedule():
    optimiser = make_optimiser(flags.load_config("configs/mred.py")[0].optimiser, steps=225)
    weight, expected, velocity = np.float32(1), 1.0, 0.0
    state, update = optimiser.init(weight), jax.jit(optimiser.update)
    for epoch in range(225):
        change, state = update(np.float32(50), state, weight)
        weight = optax.apply_updates(weight, change)
        velocity = 0.9 * velocity + 1e-5 / 5 ** ((epoch >= 150) + (epoch >= 200)) * (50 + 5e-4 * expected)
        expected -= velocity
    assert weight == pytest.approx(expected, abs=1e-5)


def test_a_run_starts_from_the_matching_layers_of_another(tiny_run):
    config, _ = flags.parse(["--config=configs/feedback.py:tiny", f"--config.start_from={tiny_run}"])
    new, old = (
        jax.jit(RoomNetTask(config).initialise)(jax.random.key(1))["params"],
        spec.load(tiny_run)[1]["params"],
    )
    jax.tree.map(np.testing.assert_array_equal, new["stem"], old["stem"])
    assert new["core"]["enc4"]["w_current0"].shape != old["core"]["enc4"]["w_current0"].shape


def test_tensorboard_gets_scalars_and_heatmaps(tiny_run):
    [events] = (tiny_run / "logs").iterdir()
    for tag in (b"train/loss", b"validation/tiny/pixel_error", b"heatmaps/tiny", b"\x89PNG"):
        assert tag in events.read_bytes()


class Regression(Line):
    def initialise(self, key):
        return {"params": {"w": np.float32(1)}}

    def loss(self, variables, batch, valid, key):
        return {"miss": (variables["params"]["w"] * batch - 3) ** 2}, {}


def test_a_batch_in_pieces_gives_the_whole_batchs_step():
    batch, valid, optimiser = np.arange(6.0), np.arange(6) < 5, optax.sgd(0.1)
    for most in (0, 4, 1):
        state, scalars = make_step(Regression(), optimiser, 0, most)(
            initial_state(Regression(), optimiser, 0), batch, valid
        )
        # The misses are -3, -2, -1, 0 and 1.
        assert scalars["loss"] == pytest.approx(3) and state["variables"]["params"]["w"] == pytest.approx(1, abs=1e-6)
        state, _ = make_step(Regression(), optimiser, 0, most)(state, batch + 1, valid)
        assert state["variables"]["params"]["w"] == pytest.approx(1 - 0.1 * 2 * 10 / 5)


def test_a_config_names_its_own_task(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "own_task", types.SimpleNamespace(Task=lambda config: Line()))
    changes = "--config.task=own_task:Task", "--config.optimiser.name=sgd", "--config.optimiser.learning_rate=1.0"
    assert main.main(["--config=configs/mred.py:tiny", f"--workdir={tmp_path}", *changes]) == 0
    assert float((tmp_path / "model" / "w").read_text()) < -4
