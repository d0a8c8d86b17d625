"""The training loop: it resumes, steps, logs, validates, checkpoints and exports."""

import contextlib
import functools
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
import tensorboardX
import tqdm
from jax.experimental import multihost_utils
from ml_collections import ConfigDict

from roomnet_jax.errors import RoomNetError
from roomnet_jax.training import workdir as folders
from roomnet_jax.training.batches import batches
from roomnet_jax.training.optimisers import make_optimiser
from roomnet_jax.training.step import State, initial_state, make_step, shardings
from roomnet_jax.training.task import Task


def train(task: Task, config: ConfigDict, workdir: Path) -> State:
    """Trains to the end, from the folder's last checkpoint if it has one. `workdir/model` is the best by validation."""
    folders.check(workdir, config)
    steps = config.steps or max(1, round(config.get("epochs", 1) * task.epoch_size / config.batch_size))
    optimiser = make_optimiser(config.optimiser, steps)
    is_leader = jax.process_index() == 0

    with contextlib.ExitStack() as stack:
        checkpoints = stack.enter_context(folders.open_checkpoints(workdir, config))
        initialise = functools.partial(initial_state, task, optimiser, config.seed)
        state = jax.jit(initialise, out_shardings=shardings()[0])()
        start = checkpoints.latest_step() or 0
        if start:
            state = checkpoints.restore(start, args=ocp.args.StandardRestore(state))
        board = tensorboardX.SummaryWriter(str(workdir / "logs"), purge_step=start + 1, write_to_disk=is_leader)
        stack.enter_context(board)
        bar = stack.enter_context(tqdm.tqdm(total=steps, initial=start, unit="step", disable=not is_leader))

        train_step, recent = make_step(task, optimiser, config.seed), []
        data = batches(task.samples, config.batch_size, config.seed, range(start, steps))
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
                if not np.isfinite(list(means.values())).all():
                    kept = f"The checkpoint of step {last} is kept." if (last := checkpoints.latest_step()) else ""
                    raise RoomNetError(f"The loss is not finite at step {step}; try a lower learning rate. {kept}")
                bar.set_postfix(loss=f"{means['loss']:.4g}")
                for name, value in means.items():
                    board.add_scalar(f"train/{name}", value, step)
            if saves:
                variables = jax.device_get(state["variables"])
                error = _validate(task, variables, step, board, bar)
                checkpoints.save(step, args=ocp.args.StandardSave(state), metrics={"error": error})
                if is_leader and checkpoints.best_step() == step:
                    task.export(variables, workdir / "model")

        if start:  # The run may have been killed between saving its best checkpoint and exporting it.
            best = checkpoints.restore(checkpoints.best_step(), args=ocp.args.StandardRestore(state))
            if is_leader:
                task.export(jax.device_get(best["variables"]), workdir / "model")
    return state


def _validate(task: Task, variables: Any, step: int, board: tensorboardX.SummaryWriter, bar: tqdm.tqdm) -> float:
    validation = task.validate(variables)
    for name, value in validation.scalars.items():
        board.add_scalar(f"validation/{name}", value, step)
    for name, picture in validation.pictures.items():
        board.add_image(name, picture, step, dataformats="HWC")
    board.flush()
    if not bar.disable:
        bar.write(f"step {step}: " + ", ".join(f"{name} {value:.2f}" for name, value in validation.scalars.items()))
    # Hosts must agree on which checkpoint is best, even if their arithmetic differs in the last bit.
    return float(multihost_utils.broadcast_one_to_all(np.float32(validation.error)))
