"""A trained model as one safetensors file, with its description in the file's metadata."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from flax import traverse_util

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.files import replacing
from roomnet_jax.inference.decoders import DECODERS
from roomnet_jax.models.dinov2 import PATCH
from roomnet_jax.models.encoder import EncoderSpec
from roomnet_jax.models.roomnet import Architecture

FORMAT_VERSION = 1
FILE_NAME = "roomnet.safetensors"
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    architecture: Architecture
    input_size: int
    """The side of the square that photos are squashed to."""
    decoder: str
    """The one to use unless the user names another."""
    encoder: EncoderSpec | None = None

    @property
    def grid(self) -> int:
        """The side of the output maps, in cells."""
        return 2 * self.input_size // PATCH if self.encoder else self.input_size // 2 ** len(self.architecture.stem)

    def check(self) -> None:
        multiple = 2 * PATCH if self.encoder else 4 * 2 ** len(self.architecture.stem)
        if self.input_size <= 0 or self.input_size % multiple:
            raise RoomNetError(f"model.input_size must be a multiple of {multiple}, not {self.input_size}.")
        shape = self.architecture
        if not all((shape.enc4, shape.enc5, shape.dec5, shape.dec4)) or shape.dec5[-1] != shape.enc4[-1]:
            raise RoomNetError(
                "Each block needs a layer, and dec5 must end as wide as enc4 to use its pooling indices."
            )
        if self.decoder not in DECODERS:
            raise RoomNetError(f"model.decoder must be one of {', '.join(DECODERS)}, not {self.decoder}.")

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "ModelSpec":
        def frozen(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: frozen(item) for key, item in value.items()}
            return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

        fields = frozen(fields)
        encoder = EncoderSpec(**fields["encoder"]) if fields.get("encoder") else None
        return cls(Architecture(**fields["architecture"]), fields["input_size"], fields["decoder"], encoder)


def save(folder: Path, spec: ModelSpec, variables: dict[str, Any]) -> None:
    tensors = {
        name: np.asarray(each, order="C") for name, each in traverse_util.flatten_dict(variables, sep="/").items()
    }
    description = json.dumps({"format_version": FORMAT_VERSION, **dataclasses.asdict(spec)})
    with replacing(folder / FILE_NAME) as partial:
        partial.write_bytes(safetensors.numpy.save(tensors, {"roomnet": description}))


def load(location: Path) -> tuple[ModelSpec, dict[str, Any]]:
    """`location` is a training run's work folder, the `model` folder inside it, or the file inside that."""
    path = next((p for p in (location, location / FILE_NAME, location / "model" / FILE_NAME) if p.is_file()), None)
    if path is None:
        raise RoomNetError(f"{location} holds no {FILE_NAME}. A training run writes one at its first checkpoint.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = json.loads(file.metadata()["roomnet"])
            if description["format_version"] > FORMAT_VERSION:
                raise RoomNetError(f"{path} was saved by a newer roomnet-jax. Upgrade to open it.")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return ModelSpec.from_dict(description), traverse_util.unflatten_dict(tensors, sep="/")
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise RoomNetError(f"{path} is damaged, or is not a roomnet-jax model.") from error
