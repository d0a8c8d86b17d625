"""Trains the edge finder, on strips cut along labelled edges and shifted at random."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import grain
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.fitting.edges import strips
from roomnet_jax.fitting.edges.network import CHOICES, OFFSETS, EdgeFinder
from roomnet_jax.fitting.edges.strips import COLUMNS
from roomnet_jax.io import model_files
from roomnet_jax.training import common
from roomnet_jax.training.task import Validation, Variables

_WIDE = COLUMNS + CHOICES - 1
_GROUP = 16  # strips in a sample
_LABEL_WINDOW = 24  # columns


class Sample(NamedTuple):
    strips: Any
    """Wide enough for any shift, with the edge in the middle."""
    kinds: Any


def labelled_strips(example: Example, count: int, rng: np.random.Generator) -> list[Sample]:
    """Cut along the example's box, and centred on its mask where the two differ a little."""
    places = strips.find_places(example.room, count) if example.room else None
    if not example.room or not places:
        return []
    size, faces = example.room.camera.size, np.full(256, -1)
    for surface, face in example.room.faces().items():
        faces[surface] = face
    seen = faces[strips.cut(example.surfaces, size, places, _LABEL_WINDOW, cv2.INTER_NEAREST)]
    first, second = (seen == places.faces[:, side, None, None] for side in (0, 1))
    shifts = (second.sum(2) - first.sum(2)).mean(1) / 2
    turned = (places.across @ (1, 1j)) * np.exp(1j * np.radians(rng.normal(0, 0.8, count)))
    places = places._replace(
        middles=places.middles + shifts[:, None] * places.across, across=np.c_[turned.real, turned.imag]
    )
    cut = strips.cut_photo(example.image, size, places, _WIDE)
    crosses = (first[..., -1].mean(1) > 0.5) & (second[..., 0].mean(1) > 0.5)
    return [Sample(cut[index], places.kinds[index]) for index in np.flatnonzero(crosses)]


def _shifted(batch: Sample, key: Array, recolour: bool) -> tuple[Array, Array]:
    """Strips of the network's width, and the offset of each one's edge."""
    wide, kinds = (jax.lax.collapse(each, 0, 2) for each in batch)
    keys = jax.random.split(key, 4)
    along, across = jax.random.bernoulli(keys[0], shape=(2, len(wide), 1, 1, 1))
    wide = jnp.where(along, wide[:, ::-1], wide)
    wide = jnp.where(across & (kinds == 2)[:, None, None, None], wide[:, :, ::-1], wide)
    starts = jax.random.randint(keys[1], (len(wide),), 0, CHOICES)
    cut = jax.vmap(lambda strip, start: jax.lax.dynamic_slice_in_dim(strip, start, COLUMNS, 1))(wide, starts)
    if recolour:
        cut = (cut * jnp.exp(jax.random.normal(keys[2], (len(cut), 1, 1, 3)) * 0.08)).clip(0, 255)
    return cut, (_WIDE - COLUMNS) / 2 - starts


class EdgeTask:
    def __init__(self, config: ConfigDict) -> None:
        self._config, self._model = config, EdgeFinder(config.model.width)
        train = [each for name, count in config.data.train for each in self._read(name, "train", count)]
        self.samples = grain.MapDataset.source(_grouped(train))
        self.epoch_size = len(self.samples)
        self._validation = {
            name: jax.tree.map(lambda *leaves: np.stack(leaves), *_grouped(self._read(name, "validation", _GROUP)))
            for name in config.data.validation
        }

    def _read(self, name: str, split: str, count: int) -> list[Sample]:
        examples = catalogue.load(name, split, self._config.machine.data_dir)
        cut = examples.seed(0).random_map(lambda example, rng: labelled_strips(example, count, rng))
        return [each for group in common.in_memory(cut, f"Cutting {name}") for each in group]

    def initialise(self, key: Array) -> Variables:
        return dict(jax.jit(self._model.init)(key, jnp.zeros((1, strips.ROWS, COLUMNS, 3)), jnp.zeros(1, int)))

    def _losses(self, variables: Variables, batch: Sample, key: Array, train: bool) -> Array:
        cut, offsets = _shifted(batch, key, train)
        logits: Any = self._model.apply(variables, cut, batch.kinds.ravel())
        target = jax.nn.softmax(-jnp.square(OFFSETS - offsets[:, None]) / 2)
        return optax.softmax_cross_entropy(logits, target).reshape(batch.kinds.shape).mean(1)

    def loss(self, variables: Variables, batch: Sample, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        return {"offset": self._losses(variables, batch, key, train=True)}, {}

    def validate(self, variables: Variables) -> Validation:
        losses = jax.jit(self._losses, static_argnums=3)
        scalars = {
            f"{name}/cross_entropy": float(losses(variables, batch, jax.random.key(0), False).mean())
            for name, batch in self._validation.items()
        }
        return Validation(float(np.mean(list(scalars.values()))), scalars, {})

    def export(self, variables: Variables, folder: Path) -> None:
        model_files.save(folder, {model_files.EDGES: self._config.model.width}, variables)


def _grouped(samples: list[Sample]) -> list[Sample]:
    """Shuffled into groups, since reading strips one by one would take longer than training on them."""
    order = np.random.default_rng(0).permutation(len(samples))[: len(samples) // _GROUP * _GROUP]
    return [
        Sample(*map(np.stack, zip(*(samples[i] for i in group), strict=True))) for group in order.reshape(-1, _GROUP)
    ]
