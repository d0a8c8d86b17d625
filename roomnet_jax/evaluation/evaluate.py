"""`roomnet evaluate`: scores a model, or a folder of anyone's predictions, on a labelled split."""

import collections
import heapq
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import tqdm

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation.scores import Prediction, Score, score, summarise
from roomnet_jax.formats import labels, pages
from roomnet_jax.geometry.room_types import ROOM_TYPES
from roomnet_jax.inference.predictor import Predictor

_WORST = 12
_HEADER = ("measure (%)", "mean", "95% interval", "photos")


def model_prediction(predictor: Predictor, decoder: str | None, example: Example) -> Prediction:
    return Prediction.of(predictor(example.image, decoder).layout)


def read_prediction(folder: Path, example: Example) -> Prediction:
    """From NAME/surfaces.png or NAME.png for the pixels, and from NAME/layout.json for the rest. One is enough."""
    size = example.image.shape[1], example.image.shape[0]
    json_path = folder / example.name / "layout.json"
    layout = labels.read_layout(json_path, size) if json_path.exists() else None
    for path in (folder / example.name / "surfaces.png", folder / f"{example.name}.png"):
        if path.exists():
            return Prediction(labels.read_mask(path, size), layout)
    if layout is None:
        raise RoomNetError(f"{folder} has no prediction for {example.name}.")
    return Prediction.of(layout)


def evaluate(examples: Iterable[Example], predict: Callable[[Example], Prediction], title: str, report: Path) -> str:
    """Scores the examples that have a layout, writes the HTML report, and returns the summary as text."""
    pages.check_writable(report)
    scores: list[Score] = []
    worst: list[tuple[float, str]] = []
    for example in tqdm.tqdm(examples, unit="photo"):
        if example.layout:
            prediction = predict(example)
            scores.append(each := score(example, prediction))
            caption = f"{each.name}: {each.pixel_error:.1f}%, type {each.true_type} taken for {each.predicted_type}"
            figure = pages.figure(caption, example.image, example.surfaces, prediction.ids)
            worst = heapq.nlargest(_WORST, [*worst, (each.pixel_error, figure)])
    if not scores:
        raise RoomNetError("No photo in this split has a layout to score against.")

    rows = [(name, f"{i.mean:.2f}", f"{i.low:.2f} to {i.high:.2f}", i.photos) for name, i in summarise(scores).items()]
    parts = [
        pages.table(_HEADER, rows),
        pages.heading("Room types: true by row, predicted by column"),
        pages.table(["", *range(len(ROOM_TYPES)), "none"], _confusion(scores)),
        pages.heading("Worst pixel errors: the label, then the prediction"),
    ]
    pages.write_page(report, title, parts + [figure for _, figure in worst])
    return "\n".join([title, *("{:<26}{:>7}{:>18}{:>8}".format(*row) for row in (_HEADER, *rows))])


def _confusion(scores: list[Score]) -> Iterator[list[object]]:
    counts = collections.Counter((each.true_type, each.predicted_type) for each in scores)
    types = [*range(len(ROOM_TYPES)), None]
    for true in types:
        yield ["none" if true is None else true, *(counts[true, predicted] or "" for predicted in types)]
