"""Trains the shipped model's fusion head, on the outputs of a layout model that stays as it is."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import grain
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.room import Room
from roomnet_jax.inference import head_normals
from roomnet_jax.inference.estimate import Estimate
from roomnet_jax.inference.head_normals import HeadNormals
from roomnet_jax.inference.predictor import squares
from roomnet_jax.models.normal_head import Evidence, NormalHead, blend
from roomnet_jax.tasks import common
from roomnet_jax.tasks.layout_loss import direction_loss
from roomnet_jax.training.task import Validation, Variables

_ON_LAYOUT = np.cos(np.radians(20))


class Sample(NamedTuple):
    evidence: Evidence
    normals: Any
    """Their length is their weight."""


class HeadTask:
    def __init__(self, config: ConfigDict) -> None:
        self._config = config
        self._model = NormalHead(tuple(config.model.widths), train=True)
        self._layout = common.layout_predictor(config.model.layout_model, config.machine)
        cache = common.feature_cache(self._layout.spec, config.machine)
        if not (cache and self._layout.spec.architecture.dense_head):
            raise RoomNetError(
                f"The head needs a frozen encoder and dense outputs, and {config.model.layout_model} lacks one."
            )
        self._cache = cache
        self._start = None
        if config.start_from:
            self._start = HeadNormals.load(common.model_location(config.start_from, head_normals.SHIPPED)).variables

        views, self.epoch_size = common.training_views(config)
        self._validation = common.validation_sets(config, "normals")
        self._validation_inputs = functools.cache(self._inputs)
        self._views = common.in_memory(views.map(self._view), "Fitting rooms")
        self.samples = grain.MapDataset.range(2 * len(views)).map(self._sample)

    def _inputs(self, example: Example) -> tuple[Estimate, Room]:
        estimate = self._layout.estimate(example.image)
        return estimate, self._layout.room(example.image, estimate)

    def _view(self, example: Example) -> tuple[Sample, list[str]]:
        """The keys to the features of the view and of its mirror image come second."""
        evidence = head_normals.gather(example.image, *self._inputs(example))
        normals = directions.resize(example.normals, evidence.layout.shape[:2]).astype(np.float16)
        keys = [self._cache.add(square) for square in squares(example.image, self._layout.spec.input_size)]
        return Sample(evidence, normals), keys

    def _sample(self, index: int) -> Sample:
        (evidence, normals), keys = self._views[index // 2]
        features = self._cache.read(keys[index % 2])
        if index % 2:
            return Sample(evidence.mirrored(features), normals[:, ::-1] * np.array([-1, 1, 1], np.float16))
        return Sample(evidence._replace(features=features), normals)

    def initialise(self, key: Array) -> Variables:
        batch = jax.tree.map(lambda leaf: jnp.zeros((1, *leaf.shape)), self.samples[0].evidence)  # type: ignore[union-attr]
        return common.start_from(
            dict(self._model.clone(train=False).init(key, batch)), self._start, self._config.start_from
        )

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        choice: Any = self._model.apply(variables, batch.evidence, rngs={"dropout": key})
        layout, truth = batch.evidence.layout.astype(jnp.float32), batch.normals.astype(jnp.float32)
        normals = jax.vmap(functools.partial(blend, xp=jnp))(choice, layout, batch.evidence.axes)
        # The angle alone would settle for a wall that is half flat. This term asks for a yes or a no.
        on_layout = (directions.unit(truth, jnp) * layout).sum(-1) > _ON_LAYOUT
        gate = optax.sigmoid_binary_cross_entropy(choice.on_layout[..., 0], on_layout) * jnp.linalg.norm(truth, axis=-1)
        # Without a term of its own, the free normal drifts wherever the gates hide it, and shows when they are wrong.
        terms = {
            "normals": direction_loss(normals, truth),
            "free": direction_loss(choice.free, truth),
            "on_layout": gate,
        }
        return {name: self._config.loss.weights[name] * term.mean((1, 2)) for name, term in terms.items()}, {}

    def _head(self, variables: Variables) -> HeadNormals:
        spec = self._layout.spec
        assert spec.encoder is not None
        return HeadNormals(self._model.widths, spec.encoder, variables)

    def validate(self, variables: Variables) -> Validation:
        head = self._head(variables)
        return common.validate_normals(
            self._validation, lambda example: head(example.image, *self._validation_inputs(example))["normals"]
        )

    def export(self, variables: Variables, folder: Path) -> None:
        self._head(variables).save(folder)
