"""Times rivals in turn, so that a machine's changing load falls on all alike."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from roomnet_jax.io import photos


def interleaved(*works: Callable[[], object], rounds: int) -> np.ndarray:
    """Seconds, as (works, rounds), after one round that is not counted."""
    times = np.zeros((len(works), rounds + 1))
    for turn in range(rounds + 1):
        for index, work in enumerate(works):
            time.sleep(0.1)  # The last one's threads spin for a while.
            start = time.perf_counter()
            work()
            times[index, turn] = time.perf_counter() - start
    return times[:, 1:]


def row(work: str, times: np.ndarray, note: str = "") -> None:
    """Prints the medians of ours and the peer's, then the median, least and greatest of the rounds' ratios."""
    ours, peer = times
    low, middle, high = np.percentile(ours / peer, [0, 50, 100])
    seconds = " | ".join(f"{np.median(each):.3g} s" for each in times)
    print(f"| {work} | {seconds} | {middle:.2f} ({low:.2f} to {high:.2f}) | {note} |", flush=True)


def phone_photo(source: Path, size: tuple[int, int]) -> Image.Image:
    """An enlarged picture is too smooth to time JPEG and PNG with, so it gets a sensor's noise."""
    noise = np.random.default_rng(0).integers(-6, 7, (*size[::-1], 1), np.int16)
    return Image.fromarray((photos.resize(photos.read_photo(source), size) + noise).clip(0, 255).astype(np.uint8))
