"""What the global, local and fusion networks are trained on: whole photos, or patches that are cut on the fly."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import grain
import numpy as np

from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry import directions
from roomnet_jax.normals import edges, windows
from roomnet_jax.normals.windows import CENTRE, FRAME, WINDOW
from roomnet_jax.photos import resize_ids


class Sample(NamedTuple):
    """A target of -1 is unknown."""

    inputs: Any
    words: Any
    label: Any
    """The layout's class, or the edge's."""


class Frame(NamedTuple):
    inputs: Any
    """Padded, so that every pixel can be in a window's centre."""
    normals: Any
    """Vectors, until a codebook turns them into words."""
    edges: Any


def frame(example: Example, inputs: np.ndarray) -> Frame:
    normals = directions.resize(example.normals, FRAME)
    depth = resize_ids(example.depth, FRAME)
    assert example.camera is not None
    labels = edges.edge_labels(depth, normals, example.camera)
    return Frame(windows.pad(inputs.astype(np.float16)), normals.astype(np.float16), labels)


def patches(frames: Sequence[Frame], count: int, seed: int) -> grain.MapDataset[Sample]:
    """Windows at random places in random frames."""
    places = np.random.default_rng(seed).integers((len(frames), *np.subtract(FRAME, CENTRE - 1)), size=(count, 3))

    def cut(index: int) -> Sample:
        number, x, y = places[index].tolist()
        inputs, words, labels = frames[number]
        centre = np.s_[y : y + CENTRE, x : x + CENTRE]
        return Sample(
            inputs[y : y + WINDOW, x : x + WINDOW], words[centre], np.int32(edges.window_label(labels[centre]))
        )

    return grain.MapDataset.range(count).map(cut)
