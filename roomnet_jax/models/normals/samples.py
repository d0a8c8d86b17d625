"""What the global, local and fusion networks are trained on: whole photos, or patches that are cut on the fly."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import grain
import numpy as np

from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry import directions
from roomnet_jax.io.photos import resize_ids
from roomnet_jax.models.normals import edges, windows
from roomnet_jax.models.normals.codebook import Codebook
from roomnet_jax.models.normals.crops import Source, kinect_crop, recolour
from roomnet_jax.models.normals.layout_classes import Layouts, nearest_layout
from roomnet_jax.models.normals.networks import COARSE
from roomnet_jax.models.normals.pipeline import scaled
from roomnet_jax.models.normals.windows import CENTRE, FRAME, WINDOW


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


def whole_photos(
    sources: Sequence[Source], codebook: Codebook, layouts: Layouts, seed: int
) -> grain.MapDataset[Sample]:
    """A random view of each source, which is another in every epoch."""

    def cut(source: Source, rng: np.random.Generator) -> Sample:
        crop = kinect_crop(source.camera, rng)
        photo = recolour(crop.warp(source.photo, (2 * WINDOW, 2 * WINDOW)), rng)
        words = codebook.nearest(crop.normals(source.normals, (COARSE, COARSE)))
        layout = nearest_layout(layouts, crop.normals(source.room_normals, (COARSE, COARSE)))
        return Sample(scaled(photo, (WINDOW, WINDOW)), words, np.int32(layout))

    return grain.MapDataset.source(sources).random_map(cut, seed=seed)


def cropped(source: Source, rng: np.random.Generator) -> Example:
    """A random view, for the local and fusion networks to cut their patches from."""
    crop = kinect_crop(source.camera, rng)
    photo = recolour(crop.warp(source.photo, (400, 300)), rng)
    return Example("", photo, normals=crop.normals(source.normals, FRAME))


def frame(example: Example, inputs: np.ndarray) -> Frame:
    normals = directions.resize(example.normals, FRAME)
    if example.camera and example.depth.any():
        labels = edges.edge_labels(resize_ids(example.depth, FRAME), normals, example.camera)
    else:
        labels = np.broadcast_to(np.int8(edges.UNKNOWN), normals.shape[:2])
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
