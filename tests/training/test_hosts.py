"""JAX's own reading of Slurm's variables, with its connection to the other hosts left out."""

from unittest import mock

import pytest
from jax._src import distributed
from ml_collections import ConfigDict

from roomnet_jax.errors import RoomNetError
from roomnet_jax.training import hosts

MACHINE = ConfigDict({"coordinator": "", "distributed": True})


@pytest.fixture
def settings(monkeypatch):
    """What JAX sets in its config."""
    changed = {}
    monkeypatch.setattr(distributed, "_jax", mock.Mock())
    monkeypatch.setattr(distributed, "global_state", distributed.State())
    monkeypatch.setattr(distributed.config, "update", changed.__setitem__)
    monkeypatch.setattr(distributed.xla_bridge, "backends_are_initialized", lambda: False)
    monkeypatch.setattr(distributed.clusters.ClusterEnv, "_cluster_types", [distributed.clusters.SlurmCluster])
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    return changed


@pytest.mark.parametrize(
    ("job", "gpus"),
    [
        ({"SLURM_NTASKS": "2", "SLURM_LOCALID": "0"}, "all"),
        ({"SLURM_NTASKS": "8", "SLURM_LOCALID": "1"}, "1"),
        ({"SLURM_NTASKS": "2", "SLURM_LOCALID": "0", "JAX_LOCAL_DEVICE_IDS": "2,3"}, "2,3"),
    ],
)
def test_a_slurm_task_that_is_alone_on_its_host_takes_every_gpu(job, gpus, settings, monkeypatch):
    step = {"SLURM_JOB_ID": "7", "SLURM_STEP_NODELIST": "localhost", "SLURM_STEP_NUM_NODES": "2", "SLURM_PROCID": "1"}
    for name, value in (step | job).items():
        monkeypatch.setenv(name, value)
    hosts.connect(MACHINE)
    assert distributed.global_state.num_processes == int(job["SLURM_NTASKS"])
    assert settings.get("jax_cuda_visible_devices", "all") == gpus


def test_distributed_outside_a_cluster_gets_a_message(settings):
    with pytest.raises(RoomNetError, match="Start it with srun"):
        hosts.connect(MACHINE)
