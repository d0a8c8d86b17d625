"""Finds DINOv2's published weights, and turns pictures into its features."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import cv2
import huggingface_hub
import jax
import numpy as np
import safetensors.numpy
from jaxtyping import Array, Float, UInt8

from roomnet_jax import compilation
from roomnet_jax.errors import RoomNetError
from roomnet_jax.models.dinov2.network import PATCH, DinoV2

WEIGHTS_FILE = "model.safetensors"
RANDOM = "random"


@dataclasses.dataclass(frozen=True)
class EncoderSpec:
    """A DINOv2 model on the Hugging Face Hub, or "random" for fixed random weights that need no download."""

    repository: str
    revision: str
    width: int
    heads: int
    taps: tuple[int, ...]


class Encoder:
    """A frozen DINOv2. `folder` holds its `model.safetensors`, in place of the Hugging Face cache."""

    def __init__(self, spec: EncoderSpec, input_size: int, folder: Path | None = None) -> None:
        if spec.repository == RANDOM:
            module = DinoV2(spec.width, spec.heads, spec.taps)
            images = np.zeros((1, input_size, input_size, 3), np.uint8)
            variables = jax.jit(module.init)(jax.random.key(0, impl="rbg"), images)
        else:
            variables = {"params": published_params(spec, input_size // PATCH, folder)}
        self._apply = functools.partial(_encode, jax.device_put(variables), spec=spec)

    def __call__(self, images: UInt8[np.ndarray, "batch size size 3"]) -> Float[Array, "batch rows columns features"]:
        return self._apply(images)


@compilation.jit()
def _encode(variables: dict[str, Any], images: Any, spec: EncoderSpec) -> Any:
    return DinoV2(spec.width, spec.heads, spec.taps).apply(variables, images)


def _advice(spec: EncoderSpec) -> str:
    url = f"https://huggingface.co/{spec.repository}/resolve/{spec.revision}/{WEIGHTS_FILE}"
    return f"Download {url}, put it in a folder as {WEIGHTS_FILE}, and name that folder with --encoder."


def _download(spec: EncoderSpec) -> Path:
    try:
        # A revision that is a commit hash is served from the cache without any request.
        return Path(huggingface_hub.hf_hub_download(spec.repository, WEIGHTS_FILE, revision=spec.revision))
    except Exception as error:  # The hub client lets the errors of several HTTP libraries through.
        cause = f"The encoder {spec.repository} is not cached and could not be downloaded ({type(error).__name__})."
        raise RoomNetError(f"{cause} {_advice(spec)}") from error


def published_params(spec: EncoderSpec, side: int, folder: Path | None = None) -> dict[str, Any]:
    """The parameters of `DinoV2`, for `side` × `side` patches."""
    path = folder / WEIGHTS_FILE if folder else _download(spec)
    try:
        return _convert(safetensors.numpy.load_file(path), spec, side)
    except (OSError, safetensors.SafetensorError, KeyError, ValueError) as error:
        raise RoomNetError(f"{path} is missing, damaged or not {spec.repository}. {_advice(spec)}") from error


def _convert(weights: dict[str, np.ndarray], spec: EncoderSpec, side: int) -> dict[str, Any]:
    """From the names and axes of `transformers` to those of `DinoV2`."""

    def dense(name: str) -> dict[str, np.ndarray]:
        return {"kernel": weights[f"{name}.weight"].T, "bias": weights[f"{name}.bias"]}

    def norm(name: str) -> dict[str, np.ndarray]:
        return {"scale": weights[f"{name}.weight"], "bias": weights[f"{name}.bias"]}

    def block(name: str) -> dict[str, Any]:
        attention = {part: dense(f"{name}.attention.attention.{part}") for part in ("query", "key", "value")}
        return {
            "attention": attention | {"out": dense(f"{name}.attention.output.dense")},
            **{f"norm{i}": norm(f"{name}.norm{i}") for i in (1, 2)},
            **{f"fc{i}": dense(f"{name}.mlp.fc{i}") for i in (1, 2)},
            **{f"scale{i}": weights[f"{name}.layer_scale{i}.lambda1"] for i in (1, 2)},
        }

    positions = weights["embeddings.position_embeddings"][0]
    trained = round((len(positions) - 1) ** 0.5)
    # OpenCV's cubic kernel is PyTorch's; that of jax.image.resize is not.
    planes = positions[1:].T.reshape(spec.width, trained, trained)
    resized = [cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) for plane in planes]
    patches = "embeddings.patch_embeddings.projection"
    return {
        "patches": {"kernel": weights[f"{patches}.weight"].transpose(2, 3, 1, 0), "bias": weights[f"{patches}.bias"]},
        "positions": np.stack(resized, axis=-1),
        "class_token": weights["embeddings.cls_token"][0, 0] + positions[0],
        "norm": norm("layernorm"),
        **{f"block{depth + 1}": block(f"encoder.layer.{depth}") for depth in range(max(spec.taps))},
    }
