"""A trained layout model: its description, and saving and loading it."""

import dataclasses
from pathlib import Path
from typing import Any

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import weights
from roomnet_jax.inference.decoders import DECODERS
from roomnet_jax.models.dinov2 import PATCH
from roomnet_jax.models.encoder import EncoderSpec
from roomnet_jax.models.roomnet import Architecture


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
        multiple = 2 * PATCH if self.encoder else 4 * 2 ** len(self.architecture.stem)
        if self.input_size <= 0 or self.input_size % multiple:
            raise RoomNetError(f"{section}.input_size must be a multiple of {multiple}, not {self.input_size}.")
        shape = self.architecture
        if not all((shape.enc4, shape.enc5, shape.dec5, shape.dec4)) or shape.dec5[-1] != shape.enc4[-1]:
            raise RoomNetError(
                "Each block needs a layer, and dec5 must end as wide as enc4 to use its pooling indices."
            )
        if shape.residual and not shape.attention_width and shape.stem[-1][-1] != shape.dec4[-1]:
            raise RoomNetError("With `residual`, dec4 must end as wide as the stem.")
        if self.decoder not in DECODERS:
            raise RoomNetError(f"model.decoder must be one of {', '.join(DECODERS)}, not {self.decoder}.")

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "ModelSpec":
        fields = weights.frozen(fields)
        encoder = EncoderSpec(**fields["encoder"]) if fields.get("encoder") else None
        return cls(Architecture(**fields["architecture"]), fields["input_size"], fields["decoder"], encoder)


def save(folder: Path, spec: ModelSpec, variables: dict[str, Any]) -> None:
    weights.save(folder, dataclasses.asdict(spec), variables)


def load(location: Path = weights.SHIPPED) -> tuple[ModelSpec, dict[str, Any]]:
    with weights.loading(location, weights.LAYOUT) as (description, variables):
        return ModelSpec.from_dict(description), variables
