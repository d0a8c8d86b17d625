"""Joins the hosts of one run."""

import os

import jax
from ml_collections import ConfigDict

from roomnet_jax.errors import RoomNetError


def connect(machine: ConfigDict) -> None:
    """Call this before any other use of JAX. On a TPU pod or under Slurm, `distributed` alone is enough."""
    try:
        if machine.coordinator:
            jax.distributed.initialize(
                machine.coordinator, machine.hosts, machine.host, cluster_detection_method="deactivate"
            )
        elif machine.distributed:
            # Left to itself, JAX gives each Slurm task one GPU. An empty list sets no limit.
            jax.distributed.initialize(local_device_ids=[] if _has_the_whole_host() else None)
    except ValueError as error:
        advice = "Start it with srun or on a TPU pod, or set config.machine's coordinator, hosts and host."
        raise RoomNetError(f"Cannot join the other hosts: {error} {advice}") from error


def _has_the_whole_host() -> bool:
    """Whether Slurm started one task on each host, and the user has named no devices for it."""
    hosts = os.environ.get("SLURM_STEP_NUM_NODES")
    one_task_each = hosts is not None and hosts == os.environ.get("SLURM_NTASKS")
    return one_task_each and "JAX_LOCAL_DEVICE_IDS" not in os.environ
