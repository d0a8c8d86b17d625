"""Makes batches in other processes, since Python's threads cannot keep a fast GPU busy.

They are forked, so that they share the pictures in memory. Grain's own would each need a copy.
"""

import concurrent.futures
import gc
import mmap
import multiprocessing
import queue
import warnings
from collections.abc import Callable
from typing import Any

import cv2
import jax
import numpy as np

from roomnet_jax.errors import RoomNetError

_job: Any = None
"""In a reading process: what gives a step's samples, and the shared batches to stack them in."""


def stacked(samples: list[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *samples)


class Readers:
    """`read` may be called from as many threads as there are processes."""

    def __init__(self, samples_of: Callable[[int], list[Any]], on_devices: Callable[[Any], Any], count: int) -> None:
        first = stacked(samples_of(0))
        self._on_devices = on_devices
        self._slots = [jax.tree.map(_shared_like, first) for _ in range(count)]
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for slot in range(count):
            self._free.put(slot)
        cv2.setNumThreads(0)  # A forked process would wait for threads that it does not have.
        context = multiprocessing.get_context("fork")
        self._pool = concurrent.futures.ProcessPoolExecutor(count, context, _begin, (samples_of, self._slots))
        with warnings.catch_warnings(action="ignore"):  # JAX warns of any fork, but these never use a device.
            self._pool.submit(int).result()

    def read(self, step: int) -> Any:
        slot = self._free.get()
        try:
            self._pool.submit(_fill, step, slot).result()
            batch = self._slots[slot]
            if jax.default_backend() == "cpu":  # It would go on using the slot's own memory.
                batch = jax.tree.map(np.copy, batch)
            return jax.block_until_ready(self._on_devices(batch))
        except concurrent.futures.BrokenExecutor as error:
            raise RoomNetError("A reading process died, perhaps for lack of memory. Lower machine.readers.") from error
        finally:
            self._free.put(slot)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _shared_like(array: np.ndarray) -> np.ndarray:
    return np.ndarray(array.shape, array.dtype, mmap.mmap(-1, array.nbytes))


def _begin(*job: Any) -> None:
    global _job
    _job = job
    gc.freeze()  # The parent's garbage may hold device memory, which is not this process's to free.


def _fill(step: int, slot: int) -> None:
    samples_of, slots = _job
    jax.tree.map(lambda out, *leaves: np.stack(leaves, out=out), slots[slot], *samples_of(step))
