"""The furniture finder: a small network that marks furniture from a frozen encoder's features."""

import dataclasses
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from roomnet_jax import model_files, photos
from roomnet_jax.dinov2.encoder import Encoder, EncoderSpec
from roomnet_jax.geometry.evidence import Evidence
from roomnet_jax.layers import Maps, depth_to_space
from roomnet_jax.photos import Photo

_INPUT_SIZE = 392


class _Network(nn.Module):
    width: int

    @nn.compact
    def __call__(self, features: Maps) -> Any:
        x = nn.Dense(self.width)(features)
        for _ in range(2):
            x += nn.Dense(self.width)(nn.gelu(nn.Conv(self.width, (3, 3))(nn.LayerNorm()(x))))
        return nn.sigmoid(depth_to_space(nn.Dense(16)(nn.LayerNorm()(x)), 4))[..., 0]


class FurnitureFinder:
    def __init__(self, location: Path, encoder_folder: Path | None) -> None:
        with model_files.loading(location, model_files.FURNITURE) as (description, self._variables):
            self._apply = jax.jit(_Network(description[model_files.FURNITURE]).apply)
            spec = EncoderSpec(**description["encoder"])
        self._encode = Encoder(spec, _INPUT_SIZE, encoder_folder)

    def __call__(self, photo: Photo, evidence: Evidence) -> Evidence:
        features = self._encode(photos.resize(photo, (_INPUT_SIZE,) * 2)[None])
        # The classes would overrule it.
        return dataclasses.replace(
            evidence, classes=None, furniture=np.asarray(self._apply(self._variables, features))[0]
        )
