"""The training loop: it resumes, steps, logs, validates, checkpoints and exports."""

import contextlib
from pathlib import Path
from typing import Any

import jax
import numpy as np
import tensorboardX
import tqdm
from ml_collections import ConfigDict

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import buckets, model_files
from roomnet_jax.training import checkpoints
from roomnet_jax.training import workdir as folders
from roomnet_jax.training.batches import batches
from roomnet_jax.training.optimisers import make_optimiser
from roomnet_jax.training.step import State, initial_state, make_step
from roomnet_jax.training.task import Task


def train(task: Task, config: ConfigDict, workdir: Path) -> State:
    """Trains to the end, from the folder's last checkpoint if it has one. `workdir/model` has the latest weights."""
    steps = config.steps or max(1, round(config.get("epochs", 1) * task.epoch_size / config.batch_size))
    optimiser = make_optimiser(config.optimiser, steps)
    is_leader = jax.process_index() == 0

    with contextlib.ExitStack() as stack:
        stack.enter_context(folders.claimed(workdir, config))
        manager = stack.enter_context(checkpoints.open_manager(workdir))
        state = checkpoints.restore_latest(manager, initial_state(task, optimiser, config.seed))
        start = manager.latest_step() or 0
        if start >= steps and is_leader:
            print(f"{workdir} had all its {steps} steps already. To train anew, name another folder with --workdir.")
            if not (workdir / "model" / model_files.FILE_NAME).exists():
                task.export(jax.device_get(state["variables"]), workdir / "model")
        logs = buckets.local(workdir) / "logs"
        if is_leader:
            stack.callback(_upload, logs, workdir)
        board = tensorboardX.SummaryWriter(str(logs), purge_step=start + 1, write_to_disk=is_leader)
        stack.enter_context(board)
        bar = stack.enter_context(tqdm.tqdm(total=steps, initial=start, unit="step", disable=not is_leader))

        train_step, recent = make_step(task, optimiser, config.seed, config.machine.most_per_device), []
        data = batches(
            task.samples, config.batch_size, config.seed, range(start, steps), config.machine.get("readers", 0)
        )
        for step, (batch, valid) in enumerate(data, start + 1):
            state, scalars = train_step(state, batch, valid)
            recent.append(scalars)
            if len(recent) > 1:  # Runs one step ahead of the devices, and no further.
                jax.block_until_ready(recent[-2])
            bar.update()

            saves = step % config.checkpoint_every == 0 or step == steps
            if saves or step % config.machine.log_every == 0:
                means = jax.tree.map(lambda *values: float(np.mean(values)), *jax.device_get(recent))
                recent.clear()
                _check_finite("The loss is", means, step, manager.latest_step())
                bar.set_postfix(loss=f"{means['loss']:.4g}")
                for name, value in means.items():
                    board.add_scalar(f"train/{name}", value, step)
            if saves:
                variables = jax.device_get(state["variables"])
                _check_finite("The weights are", variables, step, manager.latest_step())
                _validate(task, variables, step, board, bar)
                if is_leader:  # First, so that the model is never older than the last checkpoint.
                    task.export(variables, workdir / "model")
                    _upload(logs, workdir)
                checkpoints.save(manager, step, state)
    return state


def _upload(logs: Path, workdir: Path) -> None:
    """TensorBoard's own way to a bucket needs a default project, which signing in does not give."""
    for path in logs.glob("*") if buckets.is_remote(workdir) else ():
        buckets.upload(path, workdir / "logs" / path.name)


def _check_finite(subject: str, values: Any, step: int, last_saved: int | None) -> None:
    if not all(np.isfinite(each).all() for each in jax.tree.leaves(values)):
        kept = f"The checkpoint of step {last_saved} is kept." if last_saved else ""
        raise RoomNetError(f"{subject} not finite at step {step}; try a lower learning rate. {kept}")


def _validate(task: Task, variables: Any, step: int, board: tensorboardX.SummaryWriter, bar: tqdm.tqdm) -> None:
    validation = task.validate(variables)
    for name, value in (validation.scalars | {"error": validation.error}).items():
        board.add_scalar(f"validation/{name}", value, step)
    for name, picture in validation.pictures.items():
        board.add_image(name, picture, step, dataformats="HWC")
    board.flush()
    if not bar.disable:
        bar.write(f"step {step}: " + ", ".join(f"{name} {value:.2f}" for name, value in validation.scalars.items()))
