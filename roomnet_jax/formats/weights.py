"""A trained model as one safetensors file, with its description in the file's metadata."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from flax import traverse_util

from roomnet_jax.errors import RoomNetError
from roomnet_jax.files import replacing

FORMAT_VERSION = 1
FILE_NAME = "roomnet.safetensors"
SHIPPED = Path(__file__).parent.parent / "weights"
# Each kind of model is known by a key of its description.
LAYOUT, HEAD, PIPELINE = "architecture", "head", "stages"
EDGES, FURNITURE, JUDGE = "edge_width", "furniture_width", "calibrated_for"
_CALLED = {
    LAYOUT: "a layout model",
    HEAD: "a normals head",
    PIPELINE: "a global, local or fusion network",
    EDGES: "an edge finder",
    FURNITURE: "a furniture finder",
    JUDGE: "a calibration",
}


def save(folder: Path, description: dict[str, Any], variables: dict[str, Any], name: str = FILE_NAME) -> None:
    flat = traverse_util.flatten_dict(variables, sep="/")
    tensors = {key: np.asarray(each, order="C") for key, each in flat.items()}
    metadata = {"roomnet": json.dumps({"format_version": FORMAT_VERSION, **description})}
    with replacing(folder / name) as partial:
        partial.write_bytes(safetensors.numpy.save(tensors, metadata))


def digest(variables: dict[str, Any]) -> str:
    arrays = (np.asarray(each).tobytes() for _, each in sorted(traverse_util.flatten_dict(variables).items()))
    return hashlib.sha256(b"".join(arrays)).hexdigest()


def file_of(location: Path) -> Path:
    """`location` is a training run's work folder, the `model` folder inside it, or the file inside that."""
    path = next((p for p in (location, location / FILE_NAME, location / "model" / FILE_NAME) if p.is_file()), None)
    if path is None:
        raise RoomNetError(f"{location} holds no {FILE_NAME}. A training run writes one at its first checkpoint.")
    return path


def kind_of(location: Path) -> str:
    with _opened(location) as (description, _):
        [kind] = _CALLED.keys() & description.keys()
        return kind


@contextlib.contextmanager
def loading(location: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """The description and the variables. A description that the block cannot use is reported as a damaged file."""
    if (found := kind_of(location)) != kind:
        raise RoomNetError(f"{location} holds {_CALLED[found]}, and this needs {_CALLED[kind]}.")
    with _opened(location) as (description, file):
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        yield description, traverse_util.unflatten_dict(tensors, sep="/")


def frozen(value: Any) -> Any:
    """A description with tuples for its lists, so that what is built from it can be hashed."""
    if isinstance(value, dict):
        return {key: frozen(item) for key, item in value.items()}
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


@contextlib.contextmanager
def _opened(location: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    path = file_of(location)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = frozen(json.loads(file.metadata()["roomnet"]))
            if description["format_version"] > FORMAT_VERSION:
                raise RoomNetError(f"{path} was saved by a newer roomnet-jax. Upgrade to open it.")
            yield description, file
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise RoomNetError(f"{path} is damaged, or is not a roomnet-jax model.") from error
