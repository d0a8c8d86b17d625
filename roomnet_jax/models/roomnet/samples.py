"""What RoomNet trains on: fixed views of each photo, or crops that are new in every epoch."""

import dataclasses
import functools
from pathlib import Path
from typing import Any, NamedTuple

import grain
import numpy as np
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue, model_labels
from roomnet_jax.datasets.crops import Crop, random_crop
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.views import recolour
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.room import Room
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.roomnet.loss import KeypointTargets, keypoint_targets
from roomnet_jax.models.roomnet.spec import ModelSpec
from roomnet_jax.training import common

_CROPPED = 0.75  # of the fresh views. The rest are whole photos.
_SPARE_DETAIL = 1.25  # The side of a photo in memory, over the input's.


class Sample(NamedTuple):
    inputs: Any
    targets: KeypointTargets


class _Source(NamedTuple):
    square: Photo
    room: Room


def sample(view: Example, spec: ModelSpec) -> Sample:
    return Sample(photos.resize(view.image, (spec.input_size,) * 2), keypoint_targets(view.layout, spec.grid))


def fresh_views(config: ConfigDict, spec: ModelSpec) -> grain.MapDataset[Sample]:
    """The photos are held in memory. In an epoch, each counts as often as its set's number of views."""
    data, side = config.data, round(_SPARE_DETAIL * spec.input_size)
    sets = [(catalogue.load(name, "train", config.machine.data_dir), views) for name, views in data.train]
    if folder := data.model_labelled.folder:
        paths = model_labels.find(Path(folder).expanduser())
        sets.append((grain.MapDataset.source(paths).map(model_labels.read_box), data.model_labelled.views))

    def source(example: Example) -> _Source:
        if not example.room:
            raise RoomNetError(f"{example.name} has no box to crop. Set --config.data.fresh_views=False.")
        return _Source(photos.resize(example.image, (side, side)), example.room)

    sources: list[_Source] = []
    for examples, views in sets:
        sources += common.in_memory(examples.map(source), "Preparing photos") * views
    return grain.MapDataset.source(sources).random_map(functools.partial(_fresh_view, spec), seed=config.seed)


def _fresh_view(spec: ModelSpec, source: _Source, rng: np.random.Generator) -> Sample:
    whole = source.room.camera
    crop = Crop(whole, random_crop(whole, rng) if rng.random() < _CROPPED else whole, mirrored=rng.random() < 0.5)
    layout = dataclasses.replace(source.room, camera=crop.new).layout()
    square = recolour(crop.warp(source.square, (spec.input_size,) * 2), rng)
    return Sample(square, keypoint_targets(layout.mirrored() if crop.mirrored else layout, spec.grid))
