"""Trains the furniture finder on a frozen encoder's cached features."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import grain
import numpy as np
import optax
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets.example import FURNITURE, Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import photos
from roomnet_jax.inference.furniture import FurnitureMap
from roomnet_jax.inference.saved_model import ModelSpec
from roomnet_jax.models.dinov2 import PATCH
from roomnet_jax.models.furniture_finder import ENLARGED, FurnitureFinder
from roomnet_jax.tasks import common
from roomnet_jax.training.task import Validation, Variables


class Sample(NamedTuple):
    features: Any
    furniture: Any
    labelled: Any
    """Each is a share of a cell."""


class FurnitureTask:
    def __init__(self, config: ConfigDict) -> None:
        spec = common.at_training_size(ModelSpec.from_dict(config.model.to_dict()), config.data)
        cache = common.feature_cache(spec, config.machine)
        if not cache or not spec.encoder:
            raise RoomNetError("The furniture finder needs a frozen encoder.")
        self._cache, self._encoder, self._side = cache, spec.encoder, spec.input_size
        self._model = FurnitureFinder(config.width, train=True)
        views, self.epoch_size = common.training_views(config)
        self.samples = grain.MapDataset.source(common.in_memory(views.map(self._sample), "Preparing views")).map(
            self._read
        )
        validation = common.validation_sets(config, "furniture")
        self._validation = {name: [self._sample(each) for each in examples] for name, examples in validation.items()}

    def _sample(self, example: Example) -> Sample:
        """With the key to its features in their place."""
        size = (self._side // PATCH * ENLARGED,) * 2
        masks = example.furniture == FURNITURE, example.furniture > 0
        pooled = (cv2.resize(each.astype(np.float32), size, interpolation=cv2.INTER_AREA) for each in masks)
        return Sample(self._cache.add(photos.resize(example.image, (self._side,) * 2)), *pooled)

    def _read(self, sample: Sample) -> Sample:
        return sample._replace(features=self._cache.read(sample.features))

    def initialise(self, key: Array) -> Variables:
        return dict(self._model.clone(train=False).init(key, np.array(self.samples[0].features[None])))  # type: ignore[union-attr]

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        logits = self._model.apply(variables, batch.features, rngs={"dropout": key})
        losses = optax.sigmoid_binary_cross_entropy(logits, batch.furniture / (batch.labelled + 1e-6))
        return {"furniture": (losses * batch.labelled).mean((1, 2))}, {}

    def validate(self, variables: Variables) -> Validation:
        find, scalars = FurnitureMap(self._model.width, self._encoder, variables), {}
        for name, cases in self._validation.items():
            wrong = [
                np.where(find(each.features[None]) > 0.5, each.labelled - each.furniture, each.furniture).sum()
                for each in map(self._read, cases)
            ]
            scalars[f"{name}/pixel_error"] = float(100 * sum(wrong) / sum(each.labelled.sum() for each in cases))
        return Validation(float(np.mean(list(scalars.values()))), scalars, {})

    def export(self, variables: Variables, folder: Path) -> None:
        FurnitureMap(self._model.width, self._encoder, variables).save(folder)
