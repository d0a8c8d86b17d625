"""A run's checkpoints. The last two are kept, so that a damaged one costs only its own steps."""

import warnings
from pathlib import Path

import orbax.checkpoint as ocp
from orbax.checkpoint import checkpoint_managers

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import buckets
from roomnet_jax.training.step import State


def has_any(workdir: Path) -> bool:
    folder = workdir / "checkpoints"
    return folder.exists() and any(_is_whole(each) for each in folder.iterdir())


def _is_whole(step: Path) -> bool:
    return step.name.isdigit() and ocp.utils.is_checkpoint_finalized(step)


def open_manager(workdir: Path) -> ocp.CheckpointManager:
    options = ocp.CheckpointManagerOptions(
        preservation_policy=checkpoint_managers.LatestN(2),
        cleanup_tmp_directories=True,
        enable_async_checkpointing=False,
    )
    folder = workdir if buckets.is_remote(workdir) else workdir.resolve()
    return ocp.CheckpointManager(folder / "checkpoints", options=options)


def save(manager: ocp.CheckpointManager, step: int, state: State) -> None:
    manager.save(step, args=ocp.args.StandardSave(state))


def restore_latest(manager: ocp.CheckpointManager, initial: State) -> State:
    """The latest state that can be read, or `initial` in a new run. Later checkpoints are deleted."""
    unreadable: dict[int, Exception] = {}
    for step in sorted(manager.all_steps(), reverse=True):
        try:
            state = manager.restore(step, args=ocp.args.StandardRestore(initial))
        except Exception as error:  # Its type depends on which file is damaged.
            unreadable[step] = error
            continue
        for later in unreadable:
            warnings.warn(f"The checkpoint of step {later} is damaged, so the run resumes from {step}.", stacklevel=1)
            manager.delete(later)
        return state
    if unreadable:
        cause = str(unreadable[max(unreadable)]).partition("\n")[0][:200]
        raise RoomNetError(
            f"No checkpoint in {manager.directory} can be read as this config's ({cause}). "
            "Name another folder with --workdir, and this one with --config.start_from to keep its model."
        )
    return initial
