"""Trains the scene network, from DINOv2's published weights or from another run's."""

import functools
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.errors import RoomNetError
from roomnet_jax.models.dinov2 import attention
from roomnet_jax.models.scene.model import SceneModel
from roomnet_jax.models.scene.network import SceneNetwork, deepened
from roomnet_jax.models.scene.shape import PATCH, Architecture
from roomnet_jax.models.scene.training import products
from roomnet_jax.models.scene.training.augment import augment
from roomnet_jax.models.scene.training.losses import losses
from roomnet_jax.models.scene.training.mixture import mixture
from roomnet_jax.models.scene.training.starts import starting_params
from roomnet_jax.models.scene.training.views import Sample, cut
from roomnet_jax.training import common
from roomnet_jax.training.optimisers import is_frozen
from roomnet_jax.training.task import Validation, Variables


class SceneTask:
    def __init__(self, config: ConfigDict) -> None:
        self._config, self._shape = config, Architecture(**config.model.to_dict())
        shape = self._shape
        self._side = config.data.input_size or shape.input_size
        if not shape.input_size or shape.input_size % PATCH or config.data.input_size % PATCH:
            raise RoomNetError(f"model.input_size and data.input_size must be multiples of {PATCH}.")
        if not (shape.depth and shape.heads and config.steps) or shape.depth % 4 or shape.width % shape.heads:
            raise RoomNetError("steps must be above 0, model.depth a multiple of 4, and model.width of model.heads.")
        self._network = SceneNetwork(
            shape, True, config.drop_path, common.compute_type(config.machine), remat=config.machine.remat
        )
        if self._network.dtype == jnp.bfloat16 and jax.default_backend() == "cpu":
            self._network = self._network.clone(dtype=jnp.float32, dot_general=products.dot_general)
        if self._network.dtype == jnp.bfloat16 and attention.can_fuse():
            self._network = self._network.clone(attend=attention.fused)
        self._start = starting_params(config, shape)

        self._validation = {
            label: common.validation_sets(config, label, needed=False) for label in ("layout", "normals")
        }
        if not any(self._validation.values()):
            raise RoomNetError("No validation photo is labelled with its layout or its depth.")
        self.samples = mixture(config, self._side)
        self.epoch_size = len(self.samples)

    def initialise(self, key: Array) -> Variables:
        initialise = jax.jit(self._network.clone(train=False).init)
        params = initialise(key, jnp.zeros((1, PATCH, PATCH, 3)), jnp.ones(1))["params"]
        return {"params": common.start_from(params, self._start, self._config.start_from or "DINOv2")}

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        params, frozen = variables["params"], self._config.optimiser.frozen_blocks
        if frozen:  # The backward pass then stops above them.
            low = {name: each for name, each in params["encoder"].items() if is_frozen(name, frozen)}
            params = params | {"encoder": params["encoder"] | jax.lax.stop_gradient(low)}
        keys = jax.vmap(jax.random.fold_in, (None, 0))(key, jnp.arange(len(valid)))
        views = jax.vmap(functools.partial(cut, side=self._side))(batch)
        images = jax.vmap(augment)(views.image, keys)
        outputs: Any = self._network.apply({"params": params}, images, batch.facts.aspect, rngs={"dropout": key})
        terms = losses(outputs, views, batch.facts)
        return {name: self._config.loss.weights[name] * term for name, term in terms.items()}, {}

    def validate(self, variables: Variables) -> Validation:
        """The error is the layout's, in percent, and a quarter of the normals', in degrees."""
        model, parts = SceneModel(self._shape, variables["params"]), []
        if sets := self._validation["layout"]:
            parts.append(common.validate_layouts(sets, model))
        if sets := self._validation["normals"]:
            normals = common.validate_normals(sets, lambda example: model(example.image).normals)
            parts.append(normals._replace(error=normals.error / 4))
        scalars = {name: value for part in parts for name, value in part.scalars.items()}
        return Validation(sum(part.error for part in parts), scalars, parts[-1].pictures)

    def export(self, variables: Variables, folder: Path) -> None:
        params = deepened(variables["params"], self._config.depth_correction)
        SceneModel(self._shape, params).save(folder, self._config.quantise)
