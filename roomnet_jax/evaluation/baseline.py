"""What a model must beat to have learnt anything: the same answer, whatever the photo."""

import collections
from collections.abc import Callable, Iterable

import numpy as np

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation.predictions import Answer
from roomnet_jax.evaluation.scores import Prediction
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.layout import Layout


def mean_answer(training: Iterable[Example]) -> Callable[[Example], Answer]:
    """`training` is read more than once."""
    layout, normals = mean_layout(training) if any(each.layout for each in training) else None, mean_normals(training)
    return lambda example: Answer(layout(example) if layout else None, normals if normals.any() else None)


def mean_layout(training: Iterable[Example]) -> Callable[[Example], Prediction]:
    """The commonest type, with its mean keypoints."""
    by_type = collections.defaultdict(list)
    for layout in (example.layout for example in training):
        if layout and layout.type is not None and layout.keypoints is not None:
            by_type[layout.type].append(rescale(layout.keypoints, layout.size, (1, 1)))
    if not by_type:
        raise RoomNetError("No training photo has keypoints to take a mean of.")
    commonest = max(sorted(by_type), key=lambda room_type: len(by_type[room_type]))
    mean = np.mean(by_type[commonest], axis=0)

    def predict(example: Example) -> Prediction:
        size = example.image.shape[1], example.image.shape[0]
        return Prediction.of(Layout.from_keypoints(*size, commonest, rescale(mean, (1, 1), size)))

    return predict


def mean_normals(training: Iterable[Example]) -> Normals:
    """The mean normal at each place in the picture."""
    return directions.unit(sum(directions.resize(example.normals, (40, 30)) for example in training))
