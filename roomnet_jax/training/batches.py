"""The batch for each step. It follows from the seed and the step alone, whatever the number of devices and hosts."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import grain
import jax
import numpy as np

from roomnet_jax.training.readers import Readers, stacked
from roomnet_jax.training.step import shardings


def batches(
    samples: grain.MapDataset[Any], size: int, seed: int, steps: range, processes: int = 0
) -> Iterator[tuple[Any, jax.Array]]:
    """Each batch, padded to divide over the devices, and which of its rows are real. A host reads only its own rows."""
    stream, sharding = samples.shuffle(seed).repeat(), shardings()[1]
    padded = -(-size // jax.device_count()) * jax.device_count()
    rows = np.split(np.arange(padded), jax.process_count())[jax.process_index()]

    def own_samples(step: int) -> list[Any]:
        return [stream[step * size + min(int(row), size - 1)] for row in rows]

    def on_devices(batch: Any) -> tuple[Any, jax.Array]:
        return jax.tree.map(lambda leaf: jax.make_array_from_process_local_data(sharding, leaf), (batch, rows < size))

    with contextlib.ExitStack() as stack:
        numbers = grain.MapDataset.source(steps)
        if processes:
            readers = stack.enter_context(contextlib.closing(Readers(own_samples, on_devices, processes)))
            ready = numbers.map(readers.read)
        else:
            ready = numbers.map(own_samples).map(stacked).map(on_devices)
        threads = processes or reading_threads()
        yield from ready.to_iter_dataset(grain.ReadOptions(num_threads=threads, prefetch_buffer_size=threads))


def reading_threads() -> int:
    return min(max(os.cpu_count() or 0, 4), 16)
