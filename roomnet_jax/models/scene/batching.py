"""Joins the calls of several threads into batches, which is what an accelerator needs to be busy."""

import collections
import threading
from collections.abc import Callable
from typing import Any

import jax
import numpy as np


class Batcher:
    """Calls `function` on batches of exactly `size`, so that it compiles once. It never waits for a batch to fill."""

    def __init__(self, function: Callable[[Any], Any], size: int) -> None:
        self._function, self._size = function, size
        self._waiting: collections.deque[tuple[Any, list[Any]]] = collections.deque()
        self._running = threading.Lock()

    def __call__(self, item: Any) -> Any:
        answer: list[Any] = []
        self._waiting.append((item, answer))
        while not answer:
            with self._running:
                if not answer:
                    self._run_batch()
        if isinstance(answer[0], BaseException):
            raise answer[0]
        return answer[0]

    def _run_batch(self) -> None:
        items, answers = zip(
            *(self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))), strict=True
        )
        padded = items + items[-1:] * (self._size - len(items))
        try:
            outputs = self._function(jax.tree.map(lambda *leaves: np.stack(leaves), *padded))
            results = [jax.tree.map(lambda leaf, row=row: leaf[row], outputs) for row in range(len(items))]
        except BaseException as error:  # Every caller in the batch must hear of it.
            results = [error] * len(items)
        for answer, result in zip(answers, results, strict=True):
            answer.append(result)
