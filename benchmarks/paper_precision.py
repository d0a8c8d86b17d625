"""Why the paper's network gives other heatmaps in bfloat16. It prints the table in docs/paper.md.

    pip install torch && python benchmarks/paper_precision.py RUN

RUN is a work folder of configs/mred.py, with any option. It needs hedau from `roomnet prepare`.
"""

import argparse
import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import numpy as np
import torch
from peer import Peer
from torch.nn import functional

from roomnet_jax.datasets import catalogue
from roomnet_jax.io import photos
from roomnet_jax.models.roomnet import network, spec
from roomnet_jax.models.roomnet.network import Architecture, RoomNet


@contextlib.contextmanager
def without_pooling_indices() -> Iterator[None]:
    """Both sides unpool each value to all four cells of its window."""
    with (
        mock.patch.object(network, "unpool", lambda x, _: x.repeat(2, 1).repeat(2, 2)),
        mock.patch.object(functional, "max_unpool2d", lambda x, *_: functional.interpolate(x, scale_factor=2)),
    ):
        yield


def row(label: str, shape: Architecture, variables: dict[str, Any], pixels: np.ndarray) -> None:
    def ours(dtype: str) -> np.ndarray:
        return np.asarray(jax.jit(RoomNet(shape, dtype=dtype).apply)(variables, pixels).heatmaps)

    def theirs(dtype: str) -> np.ndarray:
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, dtype == "bfloat16"):
            return Peer(shape, variables, "cpu")(torch.tensor(pixels))[0].float().numpy()

    our_exact, our_rough = ours("float32"), ours("bfloat16")
    their_exact, their_rough = theirs("float32"), theirs("bfloat16")
    pairs = (our_exact, their_exact), (our_rough, their_rough), (our_rough, our_exact), (their_rough, their_exact)
    print(f"| {label} |", *(f"{np.linalg.norm(a - b) / np.linalg.norm(b):.1%} |" for a, b in pairs), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    trained, variables = spec.load(parser.parse_args().run)
    size = trained.input_size, trained.input_size
    rooms = np.array([photos.resize(each.image, size) for each in catalogue.load("hedau", "validation")])
    noise = np.random.default_rng(0).integers(0, 256, (1, 320, 320, 3), np.uint8)

    def random(shape: Architecture, pixels: np.ndarray) -> dict[str, Any]:
        return jax.jit(RoomNet(shape).init)(jax.random.key(0, impl="rbg"), pixels)

    print("| Network | The two, float32 | The two, bfloat16 | Ours, both precisions | PyTorch, both precisions |")
    print("| --- " * 5 + "|")
    full = random(Architecture(), noise)
    row("Full size, random, on noise", Architecture(), full, noise)
    with without_pooling_indices():
        row("The same, without pooling indices", Architecture(), full, noise)
    row("The run's size, random, on photos", trained.architecture, random(trained.architecture, rooms), rooms)
    row("The run, on photos", trained.architecture, variables, rooms)


if __name__ == "__main__":
    main()
