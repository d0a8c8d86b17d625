"""The furniture finder: a small network that marks furniture from a frozen encoder's features."""

import dataclasses
from pathlib import Path
from typing import Any

import flax.linen as nn
import numpy as np

from roomnet_jax import model_files
from roomnet_jax.geometry.evidence import Evidence
from roomnet_jax.layers import Maps, depth_to_space
from roomnet_jax.photos import Photo
from roomnet_jax.stored.encoder_head import EncoderHead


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
        self._head = EncoderHead(location, model_files.FURNITURE, _Network, encoder_folder)

    def __call__(self, photo: Photo, evidence: Evidence) -> Evidence:
        features = self._head.features(photo)
        # The classes would overrule it.
        return dataclasses.replace(evidence, classes=None, furniture=np.asarray(self._head.apply(features))[0])
