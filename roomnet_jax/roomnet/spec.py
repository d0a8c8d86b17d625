"""All that describes a RoomNet, and saving and loading one."""

import dataclasses
from pathlib import Path
from typing import Any

from roomnet_jax import model_files
from roomnet_jax.dinov2.encoder import EncoderSpec
from roomnet_jax.dinov2.network import PATCH
from roomnet_jax.errors import RoomNetError
from roomnet_jax.roomnet.frozen.network import FrozenArchitecture
from roomnet_jax.roomnet.network import Architecture

DECODERS = ("box", "refined", "argmax")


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

    def check(self, section: str = "model") -> None:
        """`section` is the part of the config that the input size came from."""
        shape = self.architecture
        multiple = 2 * PATCH if self.encoder else 4 * 2 ** len(shape.stem)
        if self.input_size <= 0 or self.input_size % multiple:
            raise RoomNetError(f"{section}.input_size must be a multiple of {multiple}, not {self.input_size}.")
        if not all((shape.enc4, shape.enc5, shape.dec5, shape.dec4)) or shape.dec5[-1] != shape.enc4[-1]:
            raise RoomNetError(
                "Each block needs a layer, and dec5 must end as wide as enc4 to use its pooling indices."
            )
        if self.decoder not in DECODERS:
            raise RoomNetError(f"model.decoder must be one of {', '.join(DECODERS)}, not {self.decoder}.")

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "ModelSpec":
        fields = model_files.frozen(fields)
        shape: Architecture = FrozenArchitecture(**fields["architecture"])
        papers = {field.name: getattr(shape, field.name) for field in dataclasses.fields(Architecture)}
        if shape == FrozenArchitecture(**papers):
            shape = Architecture(**papers)
        encoder = EncoderSpec(**fields["encoder"]) if fields.get("encoder") else None
        return cls(shape, fields["input_size"], fields["decoder"], encoder)


def save(folder: Path, spec: ModelSpec, variables: dict[str, Any]) -> None:
    model_files.save(folder, dataclasses.asdict(spec), variables)


def load(location: Path) -> tuple[ModelSpec, dict[str, Any]]:
    with model_files.loading(location, model_files.ROOMNET) as (description, variables):
        return ModelSpec.from_dict(description), variables
