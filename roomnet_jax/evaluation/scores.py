"""Scores for single photos, and their means with bootstrap intervals."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry import metrics
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.io.photos import resize_ids

MEASURES = ("keypoint_error", "pixel_error", "pixel_error_gaps_counted", "type_accuracy")


class Prediction(NamedTuple):
    """Without a `layout`, only the pixel errors are known."""

    ids: metrics.Ids
    layout: Layout | None

    @classmethod
    def of(cls, layout: Layout) -> Prediction:
        return cls(layout.draw(), layout)


@dataclasses.dataclass(frozen=True)
class Score:
    """The measures are percentages, and NaN where they cannot be taken."""

    name: str
    true_type: int | None
    predicted_type: int | None
    keypoint_error: float
    pixel_error: float
    pixel_error_gaps_counted: float
    type_accuracy: float


class Interval(NamedTuple):
    """A mean over photos, with the middle 95% of its bootstrap distribution."""

    mean: float
    low: float
    high: float
    photos: int


def score(example: Example, prediction: Prediction) -> Score:
    truth, layout = example.layout, prediction.layout
    assert truth is not None
    true_ids = resize_ids(example.surfaces, truth.size)
    labelled, gaps_counted = metrics.pixel_errors(true_ids, prediction.ids)
    keypoints = same_type = np.nan
    if layout and truth.keypoints is not None:
        predicted = np.zeros((0, 2)) if layout.keypoints is None else layout.keypoints
        keypoints, same_type = metrics.keypoint_error(truth.keypoints, predicted, truth.size), layout.type == truth.type
    percentages = (100.0 * each for each in (keypoints, labelled, gaps_counted, same_type))
    return Score(example.name, truth.type, layout.type if layout else None, *percentages)


def summarise(scores: Sequence[Score]) -> dict[str, Interval]:
    """Each measure that could be taken on at least one photo."""
    summary = {}
    for measure in MEASURES:
        values = np.array([getattr(each, measure) for each in scores])
        if len(values := values[~np.isnan(values)]):
            summary[measure] = interval(values.tolist())
    return summary


def interval(values: Sequence[float]) -> Interval:
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(1)
    low, high = np.percentile(means, (2.5, 97.5)).tolist()
    return Interval(float(np.mean(values)), low, high, len(values))
