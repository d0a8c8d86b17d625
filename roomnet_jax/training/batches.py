"""The batch for each step. It follows from the seed and the step alone, whatever the number of devices and hosts."""

import os
from collections.abc import Iterator
from typing import Any

import grain
import jax
import numpy as np

from roomnet_jax.training.step import shardings


def batches(samples: grain.MapDataset[Any], size: int, seed: int, steps: range) -> Iterator[tuple[Any, jax.Array]]:
    """Each batch, padded to divide over the devices, and which of its rows are real. A host reads only its own rows."""
    stream = samples.shuffle(seed).repeat()
    padded = -(-size // jax.device_count()) * jax.device_count()
    rows = np.split(np.arange(padded), jax.process_count())[jax.process_index()]

    def read(step: int) -> tuple[Any, np.ndarray]:
        own = [stream[step * size + min(int(row), size - 1)] for row in rows]
        return jax.tree.map(lambda *leaves: np.stack(leaves), *own), rows < size

    local = grain.MapDataset.source(steps).map(read)
    sharding, threads = shardings()[1], min(max(os.cpu_count() or 0, 4), 16)
    for batch in local.to_iter_dataset(grain.ReadOptions(num_threads=threads, prefetch_buffer_size=threads)):
        yield jax.tree.map(lambda leaf: jax.make_array_from_process_local_data(sharding, leaf), batch)
