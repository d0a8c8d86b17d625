"""Trains RoomNet, with the paper's own encoder or on a frozen one's cached features."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import grain
import jax
import jax.numpy as jnp
import numpy as np
import tqdm
from flax import traverse_util
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue, samples
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.features import FeatureCache
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation import scores
from roomnet_jax.evaluation.heatmaps import draw_heatmaps
from roomnet_jax.formats import photos
from roomnet_jax.inference import saved_model
from roomnet_jax.inference.predictor import Predictor
from roomnet_jax.models.roomnet import Outputs, RoomNet
from roomnet_jax.tasks import layout_loss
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
        self._spec = spec = saved_model.ModelSpec.from_dict(config.model.to_dict())
        spec.check()
        dtype = machine.dtype or ("float32" if jax.default_backend() == "cpu" else "bfloat16")
        if dtype not in ("float32", "bfloat16"):
            raise RoomNetError(f"machine.dtype is float32 or bfloat16, not {dtype}.")
        self._model = RoomNet(spec.architecture, train=True, dtype=jnp.dtype(dtype), remat=machine.remat)
        self._start = None
        if config.start_from:
            shipped = config.start_from == "shipped"
            self._start = saved_model.load(saved_model.SHIPPED if shipped else Path(config.start_from))[1]

        sets = [(catalogue.load(name, "train", machine.data_dir), views) for name, views in config.data.train]
        self.epoch_size = sum(len(examples) for examples, _ in sets)
        self._validation = {name: self._validation_examples(name) for name in config.data.validation}
        self._cache = None
        if spec.encoder:
            folder = catalogue.data_folder(machine.data_dir) / "roomnet_features"
            encoder_folder = Path(machine.encoder_dir) if machine.encoder_dir else None
            self._cache = FeatureCache(folder, spec.encoder, spec.input_size, encoder_folder)

        self.samples = grain.MapDataset.concatenate([samples.all_views(*each) for each in sets]).map(self._sample)
        if self._cache or config.data.in_memory:
            reader = self.samples.to_iter_dataset(grain.ReadOptions(num_threads=3, prefetch_buffer_size=16))
            self.samples = grain.MapDataset.source(list(tqdm.tqdm(reader, "Preparing views", len(self.samples))))
        if cache := self._cache:
            self.samples = self.samples.map(lambda sample: sample._replace(inputs=cache.read(sample.inputs)))

    def _validation_examples(self, name: str) -> list[Example]:
        examples = catalogue.load(name, "validation", self._config.machine.data_dir)
        stride = -(-len(examples) // (self._config.data.validation_limit or len(examples)))
        return [example for example in examples[::stride] if example.layout]

    def _sample(self, example: Example) -> Sample:
        """With a frozen encoder, `inputs` is the key to the picture's features."""
        height, width = example.image.shape[:2]
        square = photos.resize(example.image, (self._spec.input_size,) * 2)
        inputs = self._cache.add(square) if self._cache else square
        grid = self._spec.grid
        dense = samples.dense_targets(example, grid) if self._spec.architecture.dense_head else None
        return Sample(inputs, np.float32(width / height), samples.keypoint_targets(example, grid), dense)

    def initialise(self, key: Array) -> Variables:
        inputs = jnp.zeros((1, *self.samples[0].inputs.shape))  # type: ignore[union-attr]
        variables = traverse_util.flatten_dict(self._model.clone(train=False).init(key, inputs, jnp.ones(1)))
        if self._start:
            start = traverse_util.flatten_dict(self._start)
            matching = {k: start[k] for k, value in variables.items() if k in start and start[k].shape == value.shape}
            if not matching:
                raise RoomNetError(f"No layer of {self._config.start_from} matches this model in name and shape.")
            print(f"Starting from {self._config.start_from}: {len(matching)} of {len(variables)} arrays match.")
            variables |= matching
        return traverse_util.unflatten_dict(variables)

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        apply = functools.partial(self._model.apply, rngs={"dropout": key}, mutable=["batch_stats"])
        outputs, updated = apply(variables, batch.inputs, batch.aspect, valid)
        config, targets = self._config.loss, batch.targets

        def terms(outputs: Outputs) -> dict[str, Array]:
            truth = targets.keypoints, targets.type, config.sigma, config.background_weight
            return {
                "keypoints": layout_loss.keypoint_loss(outputs.heatmaps, *truth),
                "type": layout_loss.type_loss(outputs.type_logits, targets.type),
                **(layout_loss.dense_losses(outputs.dense, batch.dense) if outputs.dense and batch.dense else {}),
            }

        supervised = slice(None) if config.deep_supervision else slice(-1, None)
        at_each_step = jax.vmap(terms)(outputs)
        weighted = {name: config.weights[name] * term[supervised].sum(0) for name, term in at_each_step.items()}
        return weighted, dict(updated)

    def validate(self, variables: Variables) -> Validation:
        predictor = Predictor(self._spec, variables, self._cache)
        scalars: dict[str, float] = {}
        pictures, errors = {}, []
        for name, examples in self._validation.items():
            label = Path(name).name
            results = [scores.score(each, scores.Prediction.of(predictor(each.image).layout)) for each in examples]
            summary = scores.summarise(results)
            errors.append(summary["pixel_error"].mean)
            scalars |= {f"{label}/{measure}": each.mean for measure, each in summary.items() if "gaps" not in measure}
            rows = [draw_heatmaps(each.image, predictor.outputs(each.image)) for each in examples[:4]]
            pictures[f"heatmaps/{label}"] = np.vstack(rows)
        return Validation(float(np.mean(errors)), scalars, pictures)

    def export(self, variables: Variables, folder: Path) -> None:
        saved_model.save(folder, self._spec, variables)
