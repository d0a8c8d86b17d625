"""Trains the refiner to turn the scene network's chances of each material into the true ones."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grain
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue
from roomnet_jax.editing.refiner.network import Refiner
from roomnet_jax.geometry.materials import Chances, Material
from roomnet_jax.io import model_files
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.refiner import samples
from roomnet_jax.models.refiner.samples import Sample
from roomnet_jax.training import common
from roomnet_jax.training.task import Validation, Variables

_HOPELESS = 0.05
"""A pixel whose true material has less of a chance counts for little. A look at a crop cannot mend it."""


class RefinerTask:
    """`guess` gives a photo's chances, from the scene network run on a square of the given side."""

    def __init__(self, config: ConfigDict, guess: Callable[[Photo, int], Chances]) -> None:
        self._config, self._guess, self._model = config, guess, Refiner(config.model.width)
        crop = functools.partial(_crop, config.data.crop)
        train = [each for name, count in config.data.train for each in self._read(name, "train", count)]
        self.samples, self.epoch_size = (
            grain.MapDataset.source(train).repeat(1000).seed(config.seed).random_map(crop),
            len(train),
        )
        self._validation = {}
        for name in config.data.validation:
            whole = grain.MapDataset.source(self._read(name, "validation", config.data.validation_limit))
            self._validation[name] = whole.repeat(3).seed(0).random_map(crop).batch(config.batch_size)

    def _read(self, name: str, split: str, count: int) -> list[Sample]:
        def sample(example: Any, rng: np.random.Generator) -> Sample:
            return samples.whole(example, self._guess(example.image, rng.choice(self._config.data.guess_sides)))

        examples = catalogue.load(name, split, self._config.machine.data_dir).seed(0).shuffle()[:count]
        return common.in_memory(examples.random_map(sample), f"Guessing {name}")

    def initialise(self, key: Array) -> Variables:
        return dict(jax.jit(self._model.init)(key, jnp.zeros((1, 32, 32, 3)), jnp.zeros((1, 32, 32, len(Material)))))

    def loss(self, variables: Variables, batch: Sample, valid: Any, key: Any) -> tuple[dict[str, Array], Variables]:
        logits: Any = self._model.apply(variables, batch.photo, batch.chances)
        return losses(logits, batch.allowed), {}

    def validate(self, variables: Variables) -> Validation:
        scalars, loss = {}, jax.jit(self.loss)
        for name, batches in self._validation.items():
            before = [losses(np.log(batch.chances + 0.01), batch.allowed)["material"] for batch in batches]
            after = [loss(variables, batch, None, None)[0]["material"] for batch in batches]
            scalars[f"{name}/loss_against_guess"] = float(np.concatenate(after).mean() / np.concatenate(before).mean())
        return Validation(float(np.mean(list(scalars.values()))), scalars, {})

    def export(self, variables: Variables, folder: Path) -> None:
        model_files.save(folder, {model_files.REFINER: self._config.model.width}, variables, quantise=True)


def losses(logits: Any, allowed: Any) -> dict[str, Array]:
    """For each sample. `outline` asks the chances to change only where the truth does, which keeps edges clean."""
    chances = jax.nn.softmax(logits)
    right = (chances * allowed).sum(-1, keepdims=True) + 1e-6
    errors = chances - jax.lax.stop_gradient(chances * allowed / right)
    changes = sum(jnp.abs(jnp.diff(errors, axis=axis)).sum(-1).mean((1, 2)) for axis in (1, 2))
    return {"material": -jnp.log(right + _HOPELESS).mean((1, 2, 3)), "outline": jnp.asarray(changes)}


def _crop(side: int, sample: Sample, rng: np.random.Generator) -> Sample:
    return samples.crop(sample, side, rng)
