"""Joins the hosts of one run."""

import jax
from ml_collections import ConfigDict


def connect(machine: ConfigDict) -> None:
    """Call this before any other use of JAX. On a TPU pod or under Slurm, `distributed` alone is enough."""
    if machine.coordinator:
        jax.distributed.initialize(
            machine.coordinator, machine.hosts, machine.host, cluster_detection_method="deactivate"
        )
    elif machine.distributed:
        jax.distributed.initialize()
