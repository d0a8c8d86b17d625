"""How far to trust a result, and why not. `roomnet_jax.calibrate` fits the two linear models here."""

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

Assessor = Callable[[Evidence, SceneEvidence, RoomFit], Verdict]
"""It takes the model's evidence, and then the shipped network's."""


class Features(NamedTuple):
    picture: Float[np.ndarray, " features"]
    layout: Float[np.ndarray, " features"]

    @classmethod
    def of(cls, evidence: Evidence, shipped: SceneEvidence, fit: RoomFit) -> "Features":
        """What the picture is comes from the shipped network, since fine-tuning on rooms alone forgets all else."""
        layout = features.of_layout(evidence if isinstance(evidence, SceneEvidence) else shipped, fit.box, fit.shell)
        return cls(features.of_picture(shipped.summary), np.array(list(layout.values())))


@dataclasses.dataclass(frozen=True)
class ConfidenceModel:
    """Each matrix gives logits, and has its bias in its last row."""

    model_digest: str
    """Of the file of the model that it is calibrated for."""
    picture: Float[np.ndarray, "features 4"]
    """For each of `PICTURES`."""
    good: Float[np.ndarray, " features"]

    @classmethod
    def load(cls, location: Path) -> "ConfidenceModel":
        with model_files.loading(location, model_files.CONFIDENCE) as (description, variables):
            return cls(description[model_files.CONFIDENCE], **variables)

    def save(self, folder: Path) -> None:
        variables = {"picture": self.picture.astype(np.float32), "good": self.good.astype(np.float32)}
        model_files.save(folder, {model_files.CONFIDENCE: self.model_digest}, variables, model_files.CALIBRATION_NAME)

    def __call__(self, evidence: Evidence, shipped: SceneEvidence, fit: RoomFit) -> Verdict:
        return self.judge(Features.of(evidence, shipped, fit))

    def judge(self, features: Features) -> Verdict:
        logits = np.append(features.picture, 1) @ self.picture
        is_ordinary = np.exp(logits[0] - np.logaddexp.reduce(logits))
        is_good = (1 + np.tanh(np.append(features.layout, 1) @ self.good / 2)) / 2
        if is_ordinary < TRUSTED:
            confidence, doubt = min(is_ordinary, is_good), PICTURES[1 + logits[1:].argmax()]
        else:
            confidence, doubt = is_good, "uncertain"
        return verdict(confidence, doubt)
