"""Trains RoomNet on a frozen encoder's cached features."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import grain
import jax
import numpy as np
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import photos
from roomnet_jax.models.dinov2.neck import pick
from roomnet_jax.models.frozen import dense
from roomnet_jax.models.frozen.feature_cache import FeatureCache
from roomnet_jax.models.frozen.model import FrozenModel, FrozenSpec
from roomnet_jax.models.frozen.network import FrozenOutputs, FrozenRoomNet
from roomnet_jax.models.roomnet import loss
from roomnet_jax.models.roomnet.task import RoomNetTask
from roomnet_jax.training import common
from roomnet_jax.training.task import Variables


class Sample(NamedTuple):
    inputs: Any
    targets: loss.KeypointTargets
    aspect: Any
    dense: dense.DenseTargets | None


class FrozenTask(RoomNetTask):
    spec_type = FrozenSpec

    def __init__(self, config: ConfigDict) -> None:
        spec = FrozenSpec.of_config(config.model.to_dict())
        self._shape = spec.architecture
        self._trained = dataclasses.replace(spec, input_size=config.data.input_size or spec.input_size)
        self._trained.check("data")
        if self._trained != spec and not self._shape.pooled_type:
            raise RoomNetError("data.input_size can differ from the model's only with model.architecture.pooled_type.")
        if config.data.kept_patches and self._shape.steps:
            raise RoomNetError("data.kept_patches needs model.architecture.steps at 0.")
        if config.data.kept_patches > (most := (self._trained.grid // 2) ** 2):
            raise RoomNetError(f"data.kept_patches is {config.data.kept_patches}, but a view has only {most}.")
        self._cache, self._validation_cache = (_cache(each, config.machine) for each in (self._trained, spec))
        super().__init__(config)

    def make_network(self, **options: Any) -> FrozenRoomNet:
        return FrozenRoomNet(self._shape, **options)

    def make_samples(self, views: grain.MapDataset[Example]) -> grain.MapDataset[Any]:
        grid = self._trained.grid

        def sample(view: Example) -> Sample:
            """With the key to the picture's features in their place."""
            key = self._cache.add(photos.resize(view.image, (self._trained.input_size,) * 2))
            aspect = np.float32(view.image.shape[1] / view.image.shape[0])
            maps = dense.targets(view, grid) if self._shape.dense_head else None
            return Sample(key, loss.keypoint_targets(view.layout, grid), aspect, maps)

        samples = grain.MapDataset.source(common.in_memory(views.map(sample), "Preparing views"))
        return samples.map(lambda each: each._replace(inputs=self._cache.read(each.inputs)))

    def make_model(self, variables: Variables) -> FrozenModel:
        return FrozenModel(self.spec, jax.device_put(variables), self._validation_cache)

    def random_variables(self, key: Array, batch: Sample) -> Any:
        return self.network.clone(train=False).init(key, batch.inputs, aspect=batch.aspect)

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        peaks = loss.gaussians(batch.targets.keypoints, self._trained.grid, self.config.loss.sigma)
        maps, kept, share = batch.dense, None, 1.0
        if count := self.config.data.kept_patches:
            side = batch.inputs.shape[1]
            kept = jax.random.uniform(jax.random.fold_in(key, 1), (len(valid), side**2)).argsort()[:, :count]
            peaks, maps = jax.tree.map(lambda each: pick(each, kept, side), (peaks, maps))
            share = count / side**2
        outputs, updated = self.network.apply(
            variables, batch.inputs, valid, batch.aspect, kept, rngs={"dropout": key}, mutable=["batch_stats"]
        )

        def terms(step: FrozenOutputs) -> dict[str, Array]:
            papers = self.equation_1(step, peaks, batch.targets.type)
            papers["keypoints"] /= share
            return papers | (dense.losses(step.dense, maps) if step.dense and maps else {})

        return self.over_time(jax.vmap(terms)(outputs)), dict(updated)


def _cache(spec: FrozenSpec, machine: ConfigDict) -> FeatureCache:
    assert spec.encoder is not None
    folder = catalogue.data_folder(machine.data_dir) / "roomnet_features"
    return FeatureCache(
        folder, spec.encoder, spec.input_size, Path(machine.encoder_dir) if machine.encoder_dir else None
    )
