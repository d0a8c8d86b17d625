"""A run's work folder: the config that it belongs to, and its checkpoints."""

import json
from pathlib import Path
from typing import Any

import jax
import orbax.checkpoint as ocp
from flax import traverse_util
from jax.experimental import multihost_utils
from ml_collections import ConfigDict
from orbax.checkpoint import checkpoint_managers

from roomnet_jax.errors import RoomNetError
from roomnet_jax.files import replacing

_WRITTEN_BY_A_RUN = ("checkpoints", "model")
_FROZEN_ONLY = {
    **dict.fromkeys(("attention_width", "attention_depth", "rotary", "residual", "pooled_type", "dense_head"), 0),
    "attention_heads": 2,
}
_IDLE = {f"model.architecture.{name}": value for name, value in _FROZEN_ONLY.items()}
_IDLE |= {"data.input_size": 0, "data.kept_patches": 0}
"""Release 0.1.0 recorded these for the paper's runs too, where they did nothing."""


def check(workdir: Path, config: ConfigDict) -> None:
    """Refuses a folder that holds another config's run. `config.machine` may change, since results do not."""
    record, new = workdir / "config.json", _settings(config)
    advice = "Name another folder with --workdir."
    if not record.exists():
        if found := [name for name in _WRITTEN_BY_A_RUN if (workdir / name).exists()]:
            raise RoomNetError(f"{workdir} holds a `{found[0]}` that is not this run's. {advice}")
        return
    try:
        old = dict(json.loads(record.read_bytes()))
    except (ValueError, TypeError) as error:
        raise RoomNetError(f"{record} is not the record of a run. {advice}") from error
    old = {key: value for key, value in old.items() if key in new or key not in _IDLE or value != _IDLE[key]}
    if changes := [
        f"{key} was {old.get(key)}, now {new.get(key)}" for key in old | new if old.get(key) != new.get(key)
    ]:
        advice += f" To resume that run, give --config={record}."
        raise RoomNetError(f"{workdir} holds a run with another config: {'; '.join(changes[:5])}. {advice}")


def has_checkpoint(workdir: Path) -> bool:
    return any(each.name.isdigit() for each in workdir.glob("checkpoints/*"))


def _settings(config: ConfigDict) -> dict[str, Any]:
    return traverse_util.flatten_dict(
        {k: v for k, v in json.loads(config.to_json()).items() if k != "machine"}, sep="."
    )


def open_checkpoints(workdir: Path, config: ConfigDict) -> ocp.CheckpointManager:
    """Marks the folder as this config's. The manager keeps the last checkpoint and the best by validation."""
    multihost_utils.sync_global_devices("checked")
    if jax.process_index() == 0:
        with replacing(workdir / "config.json") as partial:
            partial.write_text(json.dumps(_settings(config), indent=2), encoding="utf-8")

    def error(metrics: Any) -> float:
        return metrics["error"]

    keep = [checkpoint_managers.LatestN(1), checkpoint_managers.BestN(get_metric_fn=error, reverse=True, n=1)]
    options = ocp.CheckpointManagerOptions(
        best_fn=error,
        best_mode="min",
        preservation_policy=checkpoint_managers.AnyPreservationPolicy(keep),
        cleanup_tmp_directories=True,
        enable_async_checkpointing=False,
    )
    return ocp.CheckpointManager(workdir.resolve() / "checkpoints", options=options)
