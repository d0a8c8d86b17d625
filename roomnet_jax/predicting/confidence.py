"""How far to trust a result, and why not. `roomnet_jax.calibrate` fits the linear models here."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from roomnet_jax.fitting.room import RoomFit
from roomnet_jax.formats.reasons import TRUSTED, Verdict, verdict
from roomnet_jax.geometry.evidence import Evidence, SceneEvidence
from roomnet_jax.io import model_files
from roomnet_jax.predicting import features

GOOD = 0.1
"""A layout is good if less than this share of its pixels is wrong."""
PICTURES = ("room", "not_a_room", "panorama", "distorted_lens")
_SQUARE = 1.02

Assessor = Callable[[Evidence, SceneEvidence, RoomFit], Verdict]
"""It takes the model's evidence, and then the shipped network's."""


class Features(NamedTuple):
    picture: Float[np.ndarray, " features"]
    layout: Float[np.ndarray, " features"]
    is_square: bool = False

    @classmethod
    def of(cls, evidence: Evidence, shipped: SceneEvidence, fit: RoomFit) -> Features:
        """What the picture is comes from the shipped network, since fine-tuning on rooms alone forgets all else."""
        layout = features.of_layout(evidence if isinstance(evidence, SceneEvidence) else shipped, fit.box, fit.shell)
        is_square = max(fit.box.size) < _SQUARE * min(fit.box.size)
        return cls(features.of_picture(shipped.summary), np.array(list(layout.values())), is_square)


@dataclasses.dataclass(frozen=True)
class ConfidenceModel:
    """Each matrix gives logits, and has its bias in its last row."""

    model_digest: str
    """Of the file of the model that it is calibrated for."""
    picture: Float[np.ndarray, "features 4"]
    """For each of `PICTURES`."""
    good: Float[np.ndarray, " features"]
    squashed: Float[np.ndarray, " features"] | None = None
    """Whether a square picture was resized to that shape. The room's geometry cannot tell, but familiar things can."""
    shipped_digest: str = ""
    """Of the shipped network whose summaries `picture` and `squashed` read."""

    @classmethod
    def load(cls, location: Path) -> ConfidenceModel:
        with model_files.loading(location, model_files.CONFIDENCE) as (description, variables):
            return cls(description[model_files.CONFIDENCE], **variables, shipped_digest=description.get("shipped", ""))

    def save(self, folder: Path) -> None:
        description = {model_files.CONFIDENCE: self.model_digest, "shipped": self.shipped_digest}
        matrices = {"picture": self.picture, "good": self.good, "squashed": self.squashed}
        variables = {name: each.astype(np.float32) for name, each in matrices.items() if each is not None}
        model_files.save(folder, description, variables, model_files.CALIBRATION_NAME)

    def __call__(self, evidence: Evidence, shipped: SceneEvidence, fit: RoomFit) -> Verdict:
        return self.judge(Features.of(evidence, shipped, fit))

    def judge(self, features: Features) -> Verdict:
        logits = np.r_[features.picture, 1] @ self.picture
        is_ordinary = np.exp(logits[0] - np.logaddexp.reduce(logits))
        is_good = _chance(features.layout, self.good)
        if is_ordinary < TRUSTED:
            return verdict(min(is_ordinary, is_good), PICTURES[1 + logits[1:].argmax()])
        if features.is_square and self.squashed is not None:
            is_true_shape = 1 - _chance(features.picture, self.squashed)
            if is_true_shape < TRUSTED:
                return verdict(min(is_true_shape, is_good), "squashed")
        return verdict(is_good, "uncertain")


def _chance(inputs: Float[np.ndarray, " features"], weights: Float[np.ndarray, " features+1"]) -> float:
    return (1 + np.tanh(np.r_[inputs, 1] @ weights / 2)) / 2
