"""All that describes a RoomNet, and saving and loading one."""

import dataclasses
from pathlib import Path
from typing import Any

import msgspec

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import model_files
from roomnet_jax.models.roomnet.network import Architecture

DECODERS = ("box", "refined", "argmax")
_OWN_NETWORK = "network"


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    architecture: Architecture
    input_size: int
    """The side of the square that photos are squashed to."""
    decoder: str
    """The one to use unless the user names another."""

    @classmethod
    def of_config(cls, fields: dict[str, Any]) -> Any:
        try:
            return msgspec.convert(fields, cls)
        except msgspec.ValidationError as error:
            raise RoomNetError(f"config.model is wrong: {error}") from error

    @property
    def stride(self) -> int:
        """Input pixels to a cell of the output maps."""
        return 2 ** len(self.architecture.stem)

    @property
    def grid(self) -> int:
        """The side of the output maps, in cells."""
        return self.input_size // self.stride

    def check(self, section: str = "model") -> None:
        """`section` is the part of the config that the input size came from."""
        shape = self.architecture
        multiple = 4 * self.stride  # The encoder-decoder pools twice.
        if self.input_size <= 0 or self.input_size % multiple:
            raise RoomNetError(f"{section}.input_size must be a multiple of {multiple}, not {self.input_size}.")
        if not all((shape.enc4, shape.enc5, shape.dec5, shape.dec4)) or shape.dec5[-1] != shape.enc4[-1]:
            raise RoomNetError(
                "Each block needs a layer, and dec5 must end as wide as enc4 to use its pooling indices."
            )
        if self.decoder not in DECODERS:
            raise RoomNetError(f"model.decoder must be one of {', '.join(DECODERS)}, not {self.decoder}.")


def save(
    folder: Path, spec: ModelSpec, variables: dict[str, Any], own_network: str | None = None, quantise: bool = False
) -> None:
    description = dataclasses.asdict(spec) | ({_OWN_NETWORK: own_network} if own_network else {})
    model_files.save(folder, description, variables, quantise=quantise)


def load(location: Path, kind: type[ModelSpec] = ModelSpec, has_network: bool = False) -> tuple[Any, dict[str, Any]]:
    """A file never makes code run, so the caller must have any network of the user's own that it names."""
    with model_files.loading(location, model_files.ROOMNET) as (description, variables):
        if _OWN_NETWORK in description and not has_network:
            raise RoomNetError(
                f"{location} is a run of {description[_OWN_NETWORK]}, which is not one of this package's networks. "
                "Open it with roomnet_jax.load_network, and give that class."
            )
        return msgspec.convert(description, kind), variables


def layers_of(location: Path) -> dict[str, Any]:
    """The variables to start a run from: another RoomNet's, or those that pretraining on segmentation gave."""
    is_pretrained = model_files.kind_of(location) == model_files.SEGMENTATION
    with model_files.loading(location, model_files.SEGMENTATION if is_pretrained else model_files.ROOMNET) as (
        _,
        layers,
    ):
        return layers
