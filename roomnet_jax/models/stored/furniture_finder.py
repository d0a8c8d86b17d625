"""The furniture finder: a small network that marks furniture from a frozen encoder's features."""

import dataclasses
from pathlib import Path
from typing import Any

import flax.linen as nn
import numpy as np

from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.reconstruction import VisibleMaps
from roomnet_jax.geometry.upsampling import Upsampler
from roomnet_jax.io import model_files
from roomnet_jax.io.photos import Photo
from roomnet_jax.layers import Maps, depth_to_space
from roomnet_jax.models.stored.encoder_head import EncoderHead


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

    def __call__(self, photo: Photo, evidence: SceneEvidence, maps: VisibleMaps) -> VisibleMaps:
        """The classes go, since they would overrule it."""
        own_surface = Upsampler(photo)(self.chances(photo)) < 0.5
        return dataclasses.replace(maps, own_surface=own_surface, classes=None, finishes=None)

    def chances(self, photo: Photo) -> np.ndarray:
        return np.asarray(self._head.apply(self._head.features(photo)))[0]
