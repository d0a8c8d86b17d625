"""Opens a run of either paper as a plain Flax module and its variables."""

from pathlib import Path
from typing import Any

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import model_files
from roomnet_jax.models.frozen.model import is_frozen_variant
from roomnet_jax.models.normals.networks import NormalNetwork
from roomnet_jax.models.normals.pipeline import Pipeline
from roomnet_jax.models.roomnet import spec
from roomnet_jax.models.roomnet.network import RoomNet


def load_network(run: Path, network: type[RoomNet] | None) -> tuple[Any, dict[str, Any]]:
    if model_files.kind_of(run) == model_files.NORMALS:
        *_, last = Pipeline.load(run).networks.values()
        return NormalNetwork(last.stage), last.variables
    saved, variables = spec.load(run, has_network=network is not None)
    if network is None and is_frozen_variant(run):
        raise RoomNetError(f"{run} reads a frozen encoder's features, and not pictures. Open it with roomnet_jax.load.")
    return (network or RoomNet)(saved.architecture), variables
