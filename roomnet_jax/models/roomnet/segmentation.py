"""Section 3.3's pretraining: RoomNet's stem, encoder and decoder learn semantic segmentation, as a SegNet does."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.classes import Class
from roomnet_jax.io import model_files, photos
from roomnet_jax.layers import Maps
from roomnet_jax.models.roomnet.layers import Step, Valid
from roomnet_jax.models.roomnet.network import EncoderDecoder, Memory, RoomNet, head
from roomnet_jax.models.roomnet.spec import ModelSpec
from roomnet_jax.training import common
from roomnet_jax.training.task import Validation, Variables


class _WithClasses(EncoderDecoder):
    @nn.compact
    def __call__(self, x: Maps, previous: Memory, valid: Valid, step: Step) -> tuple[Memory, Any]:
        now, _, decoded = self.encode_and_decode(x, previous, valid, step)
        return now, head("classes", decoded, (), len(Class))


class Segmenter(RoomNet):
    """Returns each time step's logits. Its layers have RoomNet's names, so that `start_from` finds them."""

    @nn.compact
    def __call__(self, images: Maps, valid: Valid | None = None) -> Any:
        return self.run(_WithClasses, images, valid)


class Sample(NamedTuple):
    image: Any
    shares: Any
    """Of each class in each cell. Where some pixels have no label, they add up to less than 1."""


class SegmentationTask:
    def __init__(self, config: ConfigDict) -> None:
        self._spec = ModelSpec.of_config(config.model.to_dict())
        self._spec.check()
        dtype = common.compute_type(config.machine)
        self._network = Segmenter(self._spec.architecture, True, dtype, config.machine.remat)
        self._validation = common.validation_sets(config, "classes")
        views, self.epoch_size = common.training_views(config)
        self.samples = views.map(self._sample)

    def _sample(self, example: Example) -> Sample:
        if example.classes.size == 1:
            raise RoomNetError(f"{example.name} has no classes. Pretrain on nyuv2 or houses.")
        side, grid, stride = self._spec.input_size, self._spec.grid, self._spec.stride
        ids = photos.resize_ids(example.classes, (side, side)).reshape(grid, stride, grid, stride, 1)
        return Sample(photos.resize(example.image, (side, side)), (ids == list(Class)).mean((1, 3), np.float32))

    def initialise(self, key: Array) -> Variables:
        images = jnp.zeros((1, self._spec.input_size, self._spec.input_size, 3))
        return dict(jax.jit(self._network.clone(train=False).init)(key, images))

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        logits, updated = self._network.apply(
            variables, batch.image, valid, rngs={"dropout": key}, mutable=["batch_stats"]
        )
        by_step = -(batch.shares * jax.nn.log_softmax(logits)).sum(-1).mean((2, 3))
        return {"classes": by_step.sum(0)}, dict(updated)

    def validate(self, variables: Variables) -> Validation:
        apply, scalars = jax.jit(self._network.clone(train=False).apply), {}
        for name, examples in self._validation.items():
            right = labelled = 0.0
            for image, shares in map(self._sample, examples):
                found = np.asarray(apply(variables, image[None]))[-1, 0].argmax(-1)
                right, labelled = (
                    right + np.take_along_axis(shares, found[..., None], -1).sum(),
                    labelled + shares.sum(),
                )
            scalars[f"{name}/class_error"] = float(100 * (1 - right / labelled))
        return Validation(float(np.mean(list(scalars.values()))), scalars, {})

    def export(self, variables: Variables, folder: Path) -> None:
        model_files.save(folder, {model_files.SEGMENTATION: dataclasses.asdict(self._spec)}, variables)
