"""What the page holds in memory, and for how long."""

import asyncio
import secrets
import threading
import time
from typing import Any

from starlette.exceptions import HTTPException


class Store:
    """An item goes an hour after its last use, or sooner if newer ones need its memory."""

    def __init__(self, seconds: float = 3600, most_bytes: float = 2e9) -> None:
        self._seconds, self._most_bytes = seconds, most_bytes
        self._items: dict[str, tuple[Any, int, float]] = {}
        """The least recently used is first."""
        self._lock = threading.RLock()

    def add(self, item: Any, size: int) -> str:
        with self._lock:
            while self._items and size + sum(each for _, each, _ in self._items.values()) > self._most_bytes:
                self.remove(next(iter(self._items)))
            self._items[key := secrets.token_urlsafe(12)] = item, size, time.monotonic()
        return key

    def get[T](self, key: str, kind: type[T]) -> T:
        with self._lock:
            self.sweep()
            if key not in self._items or not isinstance(self._items[key][0], kind):
                raise HTTPException(410, "This result has expired. Open the photo again.")
            item, size, _ = self._items.pop(key)
            self._items[key] = item, size, time.monotonic()
        return item

    def remove(self, key: str) -> None:
        with self._lock:
            self._items.pop(key, None)

    def sweep(self) -> None:
        with self._lock:
            for key in [key for key, (_, _, used) in self._items.items() if time.monotonic() - used > self._seconds]:
                self.remove(key)

    async def sweep_for_ever(self) -> None:
        while True:
            await asyncio.sleep(min(60, self._seconds))
            self.sweep()
