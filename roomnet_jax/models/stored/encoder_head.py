"""A small saved network that reads a frozen encoder's features."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax

from roomnet_jax.io import model_files, photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.dinov2.encoder import Encoder, EncoderSpec

_INPUT_SIZE = 392


class EncoderHead:
    def __init__(self, location: Path, kind: str, network: Callable[[Any], nn.Module], folder: Path | None) -> None:
        """`network` takes what the file's description holds for this `kind`. `folder` is the encoder's."""
        with model_files.loading(location, kind) as (description, variables):
            self.apply = functools.partial(jax.jit(network(description[kind]).apply), variables)
            spec = EncoderSpec(**description["encoder"])
        self._encode = Encoder(spec, _INPUT_SIZE, folder)

    def features(self, photo: Photo) -> Any:
        """For a batch of one."""
        return self._encode(photos.resize(photo, (_INPUT_SIZE,) * 2)[None])
