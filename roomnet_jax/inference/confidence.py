"""How far to trust a layout, and why not. `roomnet_jax.calibrate` fits the three linear models here."""

import dataclasses
from pathlib import Path

import numpy as np
from jaxtyping import Float

from roomnet_jax.formats import weights
from roomnet_jax.formats.reasons import NO_ROOM, TRUSTED
from roomnet_jax.geometry.fitting import Fit
from roomnet_jax.geometry.room_types import ROOM_TYPES
from roomnet_jax.inference import signs
from roomnet_jax.inference.estimate import Estimate

FILE_NAME = "confidence.safetensors"
GOOD = 0.1
"""The confidence is the chance that less than this share of the pixels is wrong."""
TYPES = len(ROOM_TYPES) + 1
"""The last is for a view that is none of the 11."""


@dataclasses.dataclass(frozen=True)
class Clues:
    scene: Float[np.ndarray, " features"]
    signs: Float[np.ndarray, " signs"]
    type: int

    @classmethod
    def of(cls, estimate: Estimate, fit: Fit) -> "Clues":
        room_type, values = fit.room.layout().type, list(signs.signs(estimate, fit).values())
        return cls(signs.scene(estimate), np.array(values), TYPES - 1 if room_type is None else room_type)


@dataclasses.dataclass(frozen=True)
class Judge:
    """Each matrix gives logits, and has its bias in its last row."""

    layout: str
    """The digest of the layout model that it is calibrated for."""
    scene: Float[np.ndarray, "features 3"]
    """For a room, and then for each of `NO_ROOM`."""
    not_a_box: Float[np.ndarray, " signs"]
    good: Float[np.ndarray, " signs"]
    good_by_type: Float[np.ndarray, " types"]

    @classmethod
    def load(cls, location: Path) -> "Judge":
        with weights.loading(location, weights.JUDGE) as (description, variables):
            return cls(description[weights.JUDGE], **variables)

    @classmethod
    def beside(cls, model: Path | None) -> "Judge":
        """The one in a layout model's folder, or else the shipped one."""
        own = weights.file_of(model or weights.SHIPPED).with_name(FILE_NAME)
        return cls.load(own if own.exists() else weights.SHIPPED / FILE_NAME)

    def save(self, folder: Path) -> None:
        variables = {name: np.float32(each) for name, each in vars(self).items() if name != "layout"}
        weights.save(folder, {weights.JUDGE: self.layout}, variables, FILE_NAME)

    def __call__(self, estimate: Estimate, fit: Fit) -> tuple[float, str | None]:
        return self.weigh(Clues.of(estimate, fit))

    def weigh(self, clues: Clues) -> tuple[float, str | None]:
        """The confidence, and the doubt if it is too low to trust."""
        kinds = np.append(clues.scene, 1) @ self.scene
        is_room = np.exp(kinds[0] - np.logaddexp.reduce(kinds))
        is_box = _sigmoid(-np.append(clues.signs, 1) @ self.not_a_box)
        is_good = _sigmoid(np.append(clues.signs, 1) @ self.good + self.good_by_type[clues.type])
        doubt: str | None
        if is_room < TRUSTED:
            confidence, doubt = is_room * is_good, NO_ROOM[kinds[1:].argmax()]
        elif is_box < TRUSTED:
            confidence, doubt = min(is_box, is_good), "not_a_box"
        else:
            confidence, doubt = is_good, "uncertain" if is_good < TRUSTED else None
        return float(np.floor(1000 * confidence) / 1000), doubt


def _sigmoid(logit: float) -> float:
    return (1 + np.tanh(logit / 2)) / 2
