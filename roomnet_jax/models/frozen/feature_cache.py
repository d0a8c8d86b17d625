"""A cache of the frozen encoder's features, one file for each picture.

A file is named after the pixels that the encoder saw. So the labels can change without touching the cache, a mirrored
view is encoded afresh, and an interrupted run carries on where it stopped.
"""

import functools
import hashlib
import threading
from pathlib import Path

import numpy as np
from jaxtyping import Float

from roomnet_jax.io.files import replacing
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.dinov2.encoder import Encoder, EncoderSpec


class FeatureCache:
    def __init__(self, folder: Path, spec: EncoderSpec, input_size: int, encoder_folder: Path | None = None) -> None:
        self._folder = folder / hashlib.sha256(repr(spec).encode()).hexdigest()[:16]
        self._encoder = functools.cache(lambda: Encoder(spec, input_size, encoder_folder))
        self._loading = threading.Lock()

    def add(self, image: Photo) -> str:
        """Encodes a picture of the encoder's input size, unless it is cached already. Returns its key."""
        key = hashlib.sha256(image.tobytes()).hexdigest()[:32]
        if not (self._folder / f"{key}.npy").exists():
            with self._loading:
                encoder = self._encoder()
            with replacing(self._folder / f"{key}.npy") as partial:
                np.save(partial, np.asarray(encoder(image[None]), np.float16)[0])
        return key

    def read(self, key: str) -> Float[np.ndarray, "rows columns features"]:
        return np.load(self._folder / f"{key}.npy", mmap_mode="r")

    def __call__(self, images: np.ndarray) -> Float[np.ndarray, "batch rows columns features"]:
        """Stands in for the encoder."""
        return np.stack([self.read(self.add(image)) for image in images])
