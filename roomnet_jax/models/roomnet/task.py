"""Trains the paper's RoomNet."""

from pathlib import Path
from typing import Any

import grain
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets.example import Example
from roomnet_jax.models.roomnet import loss, spec
from roomnet_jax.models.roomnet.heatmaps import draw_heatmaps
from roomnet_jax.models.roomnet.model import RoomNetModel
from roomnet_jax.models.roomnet.network import RoomNet
from roomnet_jax.models.roomnet.samples import fresh_views, sample
from roomnet_jax.training import common
from roomnet_jax.training.task import Validation, Variables


class RoomNetTask:
    spec_type: type[spec.ModelSpec] = spec.ModelSpec

    def __init__(self, config: ConfigDict) -> None:
        self.config = config
        self.spec = self.spec_type.of_config(config.model.to_dict())
        self.spec.check()
        self.network = self.make_network(
            train=True, dtype=common.compute_type(config.machine), remat=config.machine.remat
        )
        self._start = spec.layers_of(Path(config.start_from)) if config.start_from else None

        views, self.epoch_size = common.training_views(config)
        self._validation = common.validation_sets(config, "layout")
        self.samples = fresh_views(config, self.spec) if config.data.get("fresh_views") else self.make_samples(views)

    def make_network(self, **options: Any) -> RoomNet:
        kind = common.named(self.config, "network") if "network" in self.config else RoomNet
        return kind(self.spec.architecture, **options)

    def make_samples(self, views: grain.MapDataset[Example]) -> grain.MapDataset[Any]:
        samples = views.map(lambda view: sample(view, self.spec))
        in_memory = self.config.data.in_memory
        return grain.MapDataset.source(common.in_memory(samples, "Preparing views")) if in_memory else samples

    def make_model(self, variables: Variables) -> RoomNetModel:
        return RoomNetModel(self.spec, jax.device_put(variables), network=type(self.network))

    def initialise(self, key: Array) -> Variables:
        batch = jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], self.samples[0])
        return common.start_from(dict(jax.jit(self.random_variables)(key, batch)), self._start, self.config.start_from)

    def random_variables(self, key: Array, batch: Any) -> Any:
        return self.network.clone(train=False).init(key, batch.inputs)

    def loss(self, variables: Variables, batch: Any, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        outputs, updated = self.network.apply(
            variables, batch.inputs, valid, rngs={"dropout": key}, mutable=["batch_stats"]
        )
        peaks = loss.gaussians(batch.targets.keypoints, self.spec.grid, self.config.loss.sigma)
        terms = jax.vmap(lambda step: self.equation_1(step, peaks, batch.targets.type))(outputs)
        return self.over_time(terms), dict(updated)

    def equation_1(self, outputs: Any, peaks: Array, room_type: Array) -> dict[str, Array]:
        return {
            "keypoints": loss.keypoint_loss(outputs.heatmaps, peaks, room_type, self.config.loss.background_weight),
            "type": loss.type_loss(outputs.type_logits, room_type),
        }

    def over_time(self, terms: dict[str, Array]) -> dict[str, Array]:
        """Figure 6: with deep supervision every time step has a loss, and without it only the last."""
        supervised = slice(None) if self.config.loss.deep_supervision else slice(-1, None)
        return {name: self.config.loss.weights[name] * term[supervised].sum(0) for name, term in terms.items()}

    def validate(self, variables: Variables) -> Validation:
        model = self.make_model(variables)
        pictures = {
            f"heatmaps/{name}": np.vstack(
                [draw_heatmaps(each.image, model.forward(each.image)) for each in examples[:4]]
            )
            for name, examples in self._validation.items()
        }
        return common.validate_layouts(self._validation, model)._replace(pictures=pictures)

    def export(self, variables: Variables, folder: Path) -> None:
        spec.save(folder, self.spec, variables, self.config.get("network"), self.config.get("quantise", False))
