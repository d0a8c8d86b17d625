"""The trained weights that a run starts from."""

from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np
from ml_collections import ConfigDict

from roomnet_jax import model_files
from roomnet_jax.dinov2 import network as dinov2
from roomnet_jax.dinov2.encoder import EncoderSpec, published_params
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.classes import Class
from roomnet_jax.scene.model import SceneModel
from roomnet_jax.scene.shape import PATCH, Architecture

Params = dict[str, Any]


def starting_params(config: ConfigDict, shape: Architecture) -> Params:
    """Those of another scene network, or else DINOv2's, with the neck of a RoomNet that was trained on it frozen."""
    start = model_files.locate(config.start_from) if config.start_from else None
    if start and model_files.kind_of(start) != model_files.ROOMNET:
        return jax.device_get(SceneModel.load(start).params)
    params = _from_roomnet(start) if start else {}
    if config.encoder.repository:
        spec = EncoderSpec(config.encoder.repository, config.encoder.revision, shape.width, shape.heads, (shape.depth,))
        folder = Path(config.machine.encoder_dir).expanduser() if config.machine.encoder_dir else None
        params["encoder"] = _from_dinov2(published_params(spec, shape.input_size // PATCH, folder))
    return params


def _from_dinov2(params: Params) -> Params:
    """Shrinking one of our patches to DINOv2's smaller one is linear, so it folds into the first kernel."""
    shrink = cv2.resize(np.eye(PATCH, dtype=np.float32), (PATCH, dinov2.PATCH), interpolation=cv2.INTER_AREA)
    kernel = np.einsum("ijcw,ia,jb->abcw", params["patches"]["kernel"], shrink, shrink, optimize=True)
    patches = params["patches"] | {"kernel": kernel.reshape(-1, kernel.shape[-1])}
    return params | {"patches": patches} | {f"tap{number}": params["norm"] for number in range(1, 5)}


def _from_roomnet(location: Path) -> Params:
    """Its dense head reads the neck twice, once through the recurrent block. Here the two are taken as alike."""
    with model_files.loading(location, model_files.ROOMNET) as (description, variables):
        if not (description["encoder"] and description[model_files.ROOMNET]["dense_head"]):
            raise RoomNetError(f"{location} is no run of configs/pretrained.py, so it has no neck to start from.")
        hidden, head = (variables["params"]["core"][name] for name in ("dense0", "dense"))

    # From its channels to ours, undoing the factors of `SceneNetwork`: classes, edges, and the two maps of normals.
    # Its normals were taught their direction alone, and come out about 6 and 4 long.
    to_ours = np.zeros((13, 14 + len(Class)), np.float32)
    to_ours[range(12), [*range(9), 10, 11, 12]] = [0.5] * 6 + [1 / 3] * 3 + [1 / 2] * 3
    bias = head["bias"] @ to_ours
    bias[3:6] += 0.5
    decoder = {
        "neck_hidden": hidden | {"kernel": sum(np.split(hidden["kernel"], 2))},
        "neck_head": {"kernel": head["kernel"] @ to_ours, "bias": bias},
    }
    return {"neck": variables["params"]["stem"], "decoder": decoder}
