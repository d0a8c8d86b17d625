"""Trains RoomNet, with the paper's own encoder or on a frozen one's cached features."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import grain
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets import samples
from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation import scores
from roomnet_jax.evaluation.heatmaps import draw_heatmaps
from roomnet_jax.formats import photos
from roomnet_jax.inference import saved_model
from roomnet_jax.inference.predictor import Predictor
from roomnet_jax.models.roomnet import Outputs, RoomNet
from roomnet_jax.models.stems import pick
from roomnet_jax.tasks import common, layout_loss
from roomnet_jax.training.task import Validation, Variables


class Sample(NamedTuple):
    inputs: Any
    aspect: Any
    targets: samples.KeypointTargets
    dense: samples.DenseTargets | None


class LayoutTask:
    def __init__(self, config: ConfigDict) -> None:
        machine = config.machine
        self._config = config
        self._spec = saved_model.ModelSpec.from_dict(config.model.to_dict())
        self._trained = spec = common.at_training_size(self._spec, config.data)
        if config.data.kept_patches and (spec.architecture.steps or not spec.encoder):
            raise RoomNetError("data.kept_patches needs a frozen encoder, and model.architecture.steps at 0.")
        if config.data.kept_patches > (most := (spec.grid // 2) ** 2):
            raise RoomNetError(f"data.kept_patches is {config.data.kept_patches}, but a view has only {most}.")
        self._model = RoomNet(spec.architecture, train=True, dtype=common.compute_type(machine), remat=machine.remat)
        self._start = saved_model.load(common.model_location(config.start_from))[1] if config.start_from else None

        views, self.epoch_size = common.training_views(config)
        self._validation = common.validation_sets(config, "layout")
        self._cache = common.feature_cache(spec, machine)
        self._validation_cache = common.feature_cache(self._spec, machine)

        self.samples = views.map(self._sample)
        if self._cache or config.data.in_memory:
            self.samples = grain.MapDataset.source(common.in_memory(self.samples, "Preparing views"))
        if cache := self._cache:
            self.samples = self.samples.map(lambda sample: sample._replace(inputs=cache.read(sample.inputs)))

    def _sample(self, example: Example) -> Sample:
        """With a frozen encoder, `inputs` is the key to the picture's features."""
        height, width = example.image.shape[:2]
        square = photos.resize(example.image, (self._trained.input_size,) * 2)
        inputs = self._cache.add(square) if self._cache else square
        grid = self._trained.grid
        dense = samples.dense_targets(example, grid) if self._spec.architecture.dense_head else None
        return Sample(inputs, np.float32(width / height), samples.keypoint_targets(example, grid), dense)

    def initialise(self, key: Array) -> Variables:
        inputs = jnp.zeros((1, *self.samples[0].inputs.shape))  # type: ignore[union-attr]
        variables = self._model.clone(train=False).init(key, inputs, jnp.ones(1))
        return common.start_from(dict(variables), self._start, self._config.start_from)

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        apply = functools.partial(self._model.apply, rngs={"dropout": key}, mutable=["batch_stats"])
        config, targets, dense, kept, share = self._config.loss, batch.targets, batch.dense, None, 1.0
        peaks = layout_loss.gaussians(targets.keypoints, self._trained.grid, config.sigma)
        if count := self._config.data.kept_patches:
            side = batch.inputs.shape[1]
            kept = jax.random.uniform(jax.random.fold_in(key, 1), (len(valid), side**2)).argsort()[:, :count]
            peaks, dense = jax.tree.map(lambda maps: pick(maps, kept, side), (peaks, dense))
            share = count / side**2
        outputs, updated = apply(variables, batch.inputs, batch.aspect, valid, kept)

        def terms(outputs: Outputs) -> dict[str, Array]:
            truth = peaks, targets.type, config.background_weight
            return {
                "keypoints": layout_loss.keypoint_loss(outputs.heatmaps, *truth) / share,
                "type": layout_loss.type_loss(outputs.type_logits, targets.type),
                **(layout_loss.dense_losses(outputs.dense, dense) if outputs.dense and dense else {}),
            }

        supervised = slice(None) if config.deep_supervision else slice(-1, None)
        at_each_step = jax.vmap(terms)(outputs)
        weighted = {name: config.weights[name] * term[supervised].sum(0) for name, term in at_each_step.items()}
        return weighted, dict(updated)

    def validate(self, variables: Variables) -> Validation:
        predictor = Predictor(self._spec, jax.device_put(variables), self._validation_cache)
        scalars: dict[str, float] = {}
        pictures, errors = {}, []
        for label, examples in self._validation.items():
            results = [scores.score(each, scores.Prediction.of(predictor(each.image).layout)) for each in examples]
            summary = scores.summarise(results)
            errors.append(summary["pixel_error"].mean)
            scalars |= {f"{label}/{measure}": each.mean for measure, each in summary.items() if "gaps" not in measure}
            rows = [draw_heatmaps(each.image, predictor.look(each.image).outputs) for each in examples[:4]]
            pictures[f"heatmaps/{label}"] = np.vstack(rows)
        return Validation(float(np.mean(errors)), scalars, pictures)

    def export(self, variables: Variables, folder: Path) -> None:
        saved_model.save(folder, self._spec, variables)
