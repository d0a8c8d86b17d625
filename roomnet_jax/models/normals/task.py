"""Trains one of Wang, Fouhey and Gupta's three networks.

The fusion network trains on the rooms that are held back from the other two. On rooms that they have learnt by heart,
it would learn to copy them.
"""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grain
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.views import all_views
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.room import Room
from roomnet_jax.io import model_files
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.normals import layout_classes, model_labelled
from roomnet_jax.models.normals.codebook import Codebook
from roomnet_jax.models.normals.crops import Source
from roomnet_jax.models.normals.networks import NormalNetwork, Stage
from roomnet_jax.models.normals.pipeline import MADE_BY, Network, Pipeline, stacked
from roomnet_jax.models.normals.samples import Frame, Sample, cropped, frame, patches, whole_photos
from roomnet_jax.models.normals.windows import WINDOW
from roomnet_jax.training import common
from roomnet_jax.training.task import Validation, Variables


class StageTask:
    samples: grain.MapDataset[Any]

    def __init__(self, config: ConfigDict, load_labeller: Callable[[str], Callable[[Photo], Room]]) -> None:
        """`load_labeller` opens the model that fits a box to a photo without one, for the global network's classes."""
        self._config, self._load_labeller = config, load_labeller
        self._stage = stage = Stage(**model_files.frozen(config.model.to_dict()))
        _check(stage, config)
        self._model = NormalNetwork(stage, train=True, dtype=common.compute_type(config.machine))
        self._validation = common.validation_sets(config, "normals")
        self._earlier = Pipeline(_earlier_networks(stage, config), config.data.held_back)
        self._start = None
        if config.start_from:
            self._start = list(Pipeline.load(Path(config.start_from)).networks.values())[-1].variables["params"]

        self._sets = [(own_rooms(name, config), views) for name, views in config.data.train]
        self._model_labelled = _model_labelled(config)
        self._constants: dict[str, np.ndarray] = {}
        self.samples = self._whole_photos() if stage.name == "global" else self._patches()
        self.epoch_size = len(self.samples)

    def _codebook(self, maps: list[np.ndarray]) -> Codebook:
        codebook = Codebook.learn(np.array(maps), self._stage.words)
        self._constants["words"] = codebook.words
        return codebook

    def _whole_photos(self) -> grain.MapDataset[Sample]:
        config, machine = self._config.layouts, self._config.machine
        rooms = [each.room for each in catalogue.load(config.source, "train", machine.data_dir) if each.room]
        layouts = self._constants["layouts"] = layout_classes.learn_layouts(rooms, config.views, self._stage.layouts)
        fit_room = self._load_labeller(config.labeller)

        def with_room(example: Example) -> Source:
            assert example.camera is not None
            room = example.room or fit_room(example.image)
            return Source(example.camera, example.image, example.normals, room.normal_map((80, 60)))

        sets = [(examples.map(with_room), views) for examples, views in self._sets]
        sources: list[Source] = []
        for photos, views in sets + self._model_labelled:
            sources += common.in_memory(photos.map(Source.shrunk), "Preparing photos") * views
        stride = 1 + len(sources) // 1000  # A thousand photos are enough for a codebook.
        codebook = self._codebook([each.normals[::4, ::4] for each in sources[::stride]])
        return whole_photos(sources, codebook, layouts, self._config.seed)

    def _patches(self) -> grain.MapDataset[Sample]:
        def prepared(example: Example) -> Frame:
            return frame(example, stacked(self._earlier.maps(example.image), self._stage))

        sets = [all_views(*each) for each in self._sets]
        sets += [photos.repeat(views).random_map(cropped, seed=0) for photos, views in self._model_labelled]
        frames = common.in_memory(grain.MapDataset.concatenate(sets).map(prepared), "Preparing views")
        codebook = self._codebook([each.normals[::8, ::8] for each in frames])
        frames = [each._replace(normals=codebook.nearest(each.normals)) for each in frames]
        return patches(frames, self._config.data.patches, self._config.seed)

    def initialise(self, key: Array) -> Variables:
        inputs = jnp.zeros((1, WINDOW, WINDOW, 3 * len(self._stage.inputs)))
        params = jax.jit(self._model.clone(train=False).init)(key, inputs)["params"]
        return {"params": common.start_from(params, self._start, self._config.start_from), "constants": self._constants}

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        """Equation 1 of the slides, summed over pixels, and a softmax loss on the layout or the edge."""
        logits: Any = self._model.apply({"params": variables["params"]}, batch.inputs, rngs={"dropout": key})
        terms = {"normals": _softmax_loss(logits.normals, batch.words).sum((1, 2))}
        if logits.classes is not None:
            terms["classes"] = _softmax_loss(logits.classes, batch.label)
        return {name: self._config.loss.weights[name] * term for name, term in terms.items()}, {}

    def _pipeline(self, variables: Variables) -> Pipeline:
        networks = self._earlier.networks | {self._stage.name: Network(self._stage, variables)}
        return dataclasses.replace(self._earlier, networks=networks)

    def validate(self, variables: Variables) -> Validation:
        pipeline = self._pipeline(variables)
        return common.validate_normals(self._validation, lambda example: pipeline(example.image)["normals"])

    def export(self, variables: Variables, folder: Path) -> None:
        self._pipeline(variables).save(folder)


def own_rooms(name: str, config: ConfigDict) -> grain.MapDataset[Example]:
    """The examples of a set that this config's network trains on."""
    examples = catalogue.load(name, "train", config.machine.data_dir)
    labelled = {index: each.name for index, each in enumerate(examples) if each.normals.any()}
    numbers = np.unique(catalogue.rooms(name, list(labelled.values())), return_inverse=True)[1]
    held_back = numbers % config.data.held_back == 1
    if not held_back.any():
        raise RoomNetError(f"{name} needs at least two training rooms with depth, to hold one back for fusion.")
    own = np.array(list(labelled))[held_back == (config.model.name == "fusion")]
    return grain.MapDataset.source(own.tolist()).map(examples.__getitem__)


def _model_labelled(config: ConfigDict) -> list[tuple[grain.MapDataset[Source], int]]:
    """The model-labelled photos that this config's network trains on, with the views of each, if it has any."""
    settings = config.data.get("model_labelled")
    if not settings or not settings.folder:
        return []
    paths = model_labelled.find(Path(settings.folder).expanduser(), held_back=config.model.name == "fusion")
    return [(grain.MapDataset.source(paths[: settings.limit or None]).map(model_labelled.read), settings.views)]


def _softmax_loss(logits: Array, labels: Array) -> Array:
    return optax.softmax_cross_entropy(logits, labels[..., None] == jnp.arange(logits.shape[-1]))


def _check(stage: Stage, config: ConfigDict) -> None:
    if stage.name not in ("global", "local", "fusion"):
        raise RoomNetError(f"model.name is global, local or fusion, not {stage.name}.")
    known = list(MADE_BY) if stage.name == "fusion" else ["photo"]
    if not set(stage.inputs) <= set(known):
        raise RoomNetError(f"The {stage.name} network's model.inputs are among: {', '.join(known)}.")
    if len(stage.trunk) != 4 or any(width % 2 for width in stage.trunk[1:]):
        raise RoomNetError("model.trunk has four widths, and the last three are even, to divide into two groups.")
    if stage.words < 4 or config.data.held_back < 2:
        raise RoomNetError("model.words must be at least 4, and data.held_back at least 2.")


def _earlier_networks(stage: Stage, config: ConfigDict) -> dict[str, Network]:
    networks: dict[str, Network] = {}
    for name in ("global", "local"):
        if name in map(MADE_BY.get, stage.inputs):
            run = Path(config.runs[name]).expanduser()
            if not run.exists():
                advice = f"Train configs/normals_{name}.py first, or name its folder with --config.runs.{name}."
                raise RoomNetError(f"Fusion reads the {name} network, and {run} does not exist. {advice}")
            pipeline = Pipeline.load(run)
            if name not in pipeline.networks:
                raise RoomNetError(f"{run} holds no {name} network.")
            if pipeline.held_back != config.data.held_back:
                raise RoomNetError(f"{run} has seen this run's rooms: its data.held_back is {pipeline.held_back}.")
            networks[name] = pipeline.networks[name]
    return networks
