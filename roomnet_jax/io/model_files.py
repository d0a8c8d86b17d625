"""A trained model as one safetensors file, with its description in the file's metadata.

Format 1 holds each array as it is. Format 2 may also hold one in 16 bits, or in 8 bits beside its `NAME:step`.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import buckets
from roomnet_jax.io.files import replacing

Tree = dict[str, Any]

FORMAT_VERSION = 2
FILE_NAME, CALIBRATION_NAME = "roomnet.safetensors", "confidence.safetensors"
SHIPPED = Path(__file__).parents[1] / "weights"
NAMED = {"shipped": SHIPPED, "mred": SHIPPED / "mred"}
"""The models that come with the package. A folder of the same name comes first."""
# Each kind of model is known by a key of its description.
SCENE, ROOMNET, NORMALS, EDGES, CONFIDENCE = "scene", "architecture", "stages", "edge_width", "confidence"
REFINER, SEGMENTATION = "refiner_width", "segmentation"
FUSION_HEAD, FURNITURE, ROOMNET_CONFIDENCE = "head", "furniture_width", "calibrated_for"
_CALLED = {
    SCENE: "a scene network",
    ROOMNET: "a RoomNet",
    NORMALS: "a global, local or fusion network",
    EDGES: "an edge finder",
    SEGMENTATION: "a network that was pretrained on segmentation",
    CONFIDENCE: "a calibration",
    REFINER: "the edits' refiner",
    FUSION_HEAD: "a normals head",
    FURNITURE: "a furniture finder",
    ROOMNET_CONFIDENCE: "a RoomNet's calibration",
}
_STEP = ":step"
_LARGE = 100_000  # numbers in an array


def file_of(location: Path) -> Path:
    """`location` is a training run's work folder, the `model` folder inside it, the file inside that, or a name."""
    location = buckets.path(location)
    if str(location) in NAMED and not location.exists():
        location = NAMED[str(location)]
    for path in (location, location / FILE_NAME, location / "model" / FILE_NAME):
        if path.exists() and not path.is_dir():
            buckets.fetch(path.with_name(CALIBRATION_NAME))
            return buckets.fetch(path)
    raise RoomNetError(f"{location} holds no {FILE_NAME}. A training run writes one at its first checkpoint.")


def save(folder: Path, description: Tree, variables: Tree, name: str = FILE_NAME, quantise: bool = False) -> None:
    """With `quantise`, the file has about a quarter of the size."""
    arrays = dict(_flattened(variables))
    metadata = {"roomnet": json.dumps({"format_version": FORMAT_VERSION, **description})}
    with replacing(folder / name) as partial:
        partial.write_bytes(safetensors.numpy.save(_quantised(arrays) if quantise else arrays, metadata))


def kind_of(location: Path) -> str:
    with _opened(location) as (description, _):
        [kind] = _CALLED.keys() & description.keys()
        return kind


@contextlib.contextmanager
def loading(location: Path, kind: str) -> Iterator[tuple[Tree, Tree]]:
    """The description and the variables. A description that the block cannot use is reported as a damaged file."""
    if (found := kind_of(location)) != kind:
        raise RoomNetError(f"{location} holds {_CALLED[found]}, and this needs {_CALLED[kind]}.")
    with _opened(location) as (description, file):
        variables: Tree = {}
        for name in (each for each in file.keys() if not each.endswith(_STEP)):  # noqa: SIM118
            *parents, leaf = name.split("/")
            branch = variables
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[leaf] = _read(file, name)
        yield description, variables


def digest(variables: Tree) -> str:
    arrays = sorted(_flattened(variables), key=lambda item: item[0].split("/"))
    return hashlib.sha256(b"".join(array.tobytes() for _, array in arrays)).hexdigest()


def frozen(value: Any) -> Any:
    """A description with tuples for its lists, so that what is built from it can be hashed."""
    if isinstance(value, dict):
        return {key: frozen(item) for key, item in value.items()}
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def _flattened(tree: Tree, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}/")
        else:
            yield prefix + key, np.asarray(value, order="C")


def _quantised(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The kernels of transformer blocks and of RoomNet's core get 8 bits, with a step for each output; all else 16."""
    packed = {}
    for name, array in arrays.items():
        if ("/block" in name and array.size > _LARGE) or (name.startswith("params/core/") and array.ndim > 1):
            step = np.abs(array).max(tuple(range(array.ndim - 1))) / np.float32(127) + np.float32(1e-12)
            packed[name], packed[name + _STEP] = np.round(array / step).astype(np.int8), step
        else:
            packed[name] = array.astype(np.float16)
    return packed


def _read(file: Any, name: str) -> np.ndarray:
    array = file.get_tensor(name)
    if array.dtype == np.int8:
        return array * _read(file, name + _STEP)
    array = array.astype(np.float32) if array.dtype == np.float16 else array
    if not np.isfinite(array).all():
        raise FloatingPointError(name)
    return array


@contextlib.contextmanager
def _opened(location: Path) -> Iterator[tuple[Tree, Any]]:
    path = file_of(location)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = frozen(json.loads(file.metadata()["roomnet"]))
            if description["format_version"] > FORMAT_VERSION:
                raise RoomNetError(f"{path} was saved by a newer roomnet-jax. Upgrade to open it.")
            yield description, file
    except FloatingPointError as error:
        raise RoomNetError(f"{path} is damaged: its weights {error} are not all finite.") from error
    except (safetensors.SafetensorError, msgspec.ValidationError, KeyError, TypeError, ValueError) as error:
        raise RoomNetError(f"{path} is damaged, or is not a roomnet-jax model.") from error
