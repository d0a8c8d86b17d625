"""Where the answers to be scored come from: a model, or a folder of anyone's files."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation.scores import Prediction
from roomnet_jax.formats import labels, weights
from roomnet_jax.formats.normal_pictures import read_normals
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.inference.pipeline import Pipeline
from roomnet_jax.inference.predictor import Predictor


class Answer(NamedTuple):
    layout: Prediction | None
    normals: Normals | None


def from_model(model: Path | None, encoder: Path | None, decoder: str | None) -> Callable[[Example], Answer]:
    if model and weights.kind_of(model) == weights.PIPELINE:
        pipeline = Pipeline.load(model)
        return lambda example: Answer(None, pipeline(example.image)["normals"])
    predictor = Predictor.load(model, encoder)

    def predict(example: Example) -> Answer:
        result = predictor(example.image, decoder)
        return Answer(Prediction.of(result.layout), result.maps.get("normals") if example.normals.any() else None)

    return predict


def from_folder(folder: Path, example: Example) -> Answer:
    """NAME/surfaces.png or NAME.png gives the pixels, NAME/layout.json the keypoints, and NAME/normals.png."""
    size, own = (example.image.shape[1], example.image.shape[0]), folder / example.name
    layout = labels.read_layout(own / "layout.json", size) if (own / "layout.json").exists() else None
    normals = read_normals(own / "normals.png", size) if (own / "normals.png").exists() else None
    for path in (own / "surfaces.png", folder / f"{example.name}.png"):
        if path.exists():
            return Answer(Prediction(labels.read_mask(path, size), layout), normals)
    if layout is None and normals is None:
        raise RoomNetError(f"{folder} has no prediction for {example.name}.")
    return Answer(Prediction.of(layout) if layout else None, normals)
