"""The trained weights that a run starts from."""

from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np
from ml_collections import ConfigDict

from roomnet_jax.models.dinov2 import network as dinov2
from roomnet_jax.models.dinov2.encoder import EncoderSpec, published_params
from roomnet_jax.models.scene.model import SceneModel
from roomnet_jax.models.scene.shape import PATCH, Architecture

Params = dict[str, Any]


def starting_params(config: ConfigDict, shape: Architecture) -> Params:
    """Those of another scene network, or else DINOv2's for the encoder. A network of another width gives its neck."""
    if not config.start_from:
        return _published(config, shape)
    start = SceneModel.load(Path(config.start_from))
    params = jax.device_get(start.params)
    return params if start.shape.width == shape.width else _published(config, shape) | {"neck": params["neck"]}


def _published(config: ConfigDict, shape: Architecture) -> Params:
    if not config.encoder.repository:
        return {}
    spec = EncoderSpec(config.encoder.repository, config.encoder.revision, shape.width, shape.heads, (shape.depth,))
    folder = Path(config.machine.encoder_dir).expanduser() if config.machine.encoder_dir else None
    return {"encoder": from_dinov2(published_params(spec, shape.input_size // PATCH, folder))}


def from_dinov2(params: Params) -> Params:
    """Shrinking one of our patches to DINOv2's smaller one is linear, so it folds into the first kernel."""
    shrink = cv2.resize(np.eye(PATCH, dtype=np.float32), (PATCH, dinov2.PATCH), interpolation=cv2.INTER_AREA)
    kernel = np.einsum("ijcw,ia,jb->abcw", params["patches"]["kernel"], shrink, shrink, optimize=True)
    patches = params["patches"] | {"kernel": kernel.reshape(-1, kernel.shape[-1])}
    return params | {"patches": patches} | {f"tap{number}": params["norm"] for number in range(1, 5)}
