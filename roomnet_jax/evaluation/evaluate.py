"""`roomnet evaluate`: scores a model, or a folder of anyone's predictions, on a labelled split."""

import collections
import heapq
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tqdm

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation import normal_scores, reports
from roomnet_jax.evaluation.predictions import Answer
from roomnet_jax.evaluation.scores import Prediction, Score, score, summarise
from roomnet_jax.evaluation.visible_scores import ClassScores, DepthScores
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.room_types import ROOM_TYPES
from roomnet_jax.io import photos

_WORST = 12


class _Layouts:
    def __init__(self) -> None:
        self._scores: list[Score] = []
        self.worst: list[tuple[float, str]] = []

    def add(self, example: Example, prediction: Prediction) -> None:
        self._scores.append(each := score(example, prediction))
        caption = f"{each.name}: {each.pixel_error:.1f}%, type {each.true_type} taken for {each.predicted_type}"
        figure = reports.figure(caption, example.image, example.surfaces, prediction.ids)
        self.worst = heapq.nlargest(_WORST, [*self.worst, (each.pixel_error, figure)])

    def table(self) -> list[tuple[object, ...]]:
        summary = summarise(self._scores).items()
        rows = [(name, f"{i.mean:.2f}", f"{i.low:.2f} to {i.high:.2f}", i.photos) for name, i in summary]
        return [("layout (%)", "mean", "95% interval", "photos"), *rows]

    def details(self) -> list[str]:
        return [
            reports.heading("Room types: true by row, predicted by column"),
            reports.table(["", *range(len(ROOM_TYPES)), "none"], _confusion(self._scores)),
            reports.heading("Worst pixel errors: the label, then the prediction"),
        ]


class _Normals:
    def __init__(self) -> None:
        self._pool = normal_scores.Pool()
        self.worst: list[tuple[float, str]] = []

    def add(self, example: Example, normals: Normals) -> None:
        self._pool.add(errors := normal_scores.errors(example.normals, normals))
        photo = photos.shrink(example.image, 210)
        maps = (to_picture(directions.resize(each, photo.shape[1::-1])) for each in (example.normals, normals))
        figure = reports.pictures(f"{example.name}: {errors.mean():.1f}°", [photo, *maps])
        self.worst = heapq.nlargest(_WORST, [*self.worst, (float(errors.mean()), figure)])

    def table(self) -> list[tuple[object, ...]]:
        rows = [(name, f"{value:.2f}", "", self._pool.photos) for name, value in self._pool.summary().items()]
        return [("normals (° and %)", "pooled", "", "photos"), *rows]

    def details(self) -> list[str]:
        return [reports.heading("Worst normals: the photo, the truth, then the prediction")]


class _Table:
    """A section with figures and no pictures."""

    def __init__(self, title: str, scores: DepthScores | ClassScores) -> None:
        self._title, self._scores, self.worst = title, scores, ()

    def add(self, example: Example, predicted: np.ndarray) -> None:
        self._scores.add(example, predicted)

    def table(self) -> list[tuple[object, ...]]:
        rows = [(name, f"{value:.2f}", "", self._scores.photos) for name, value in self._scores.summary().items()]
        return [(self._title, "", "", "photos"), *rows]

    def details(self) -> list[str]:
        return []


def evaluate(examples: Iterable[Example], predict: Callable[[Example], Answer], title: str, report: Path) -> str:
    """Scores whatever both the labels and the answers have, writes the HTML report, and returns the summary."""
    reports.check_writable(report)
    sections: dict[str, Any] = {"layout": _Layouts(), "normals": _Normals()}
    sections |= {"depth": _Table("depth (%)", DepthScores()), "classes": _Table("classes (%)", ClassScores())}
    scored, unanswered = {}, {}
    for example in tqdm.tqdm(examples, unit="photo"):
        if labelled := [name for name in sections if np.any(getattr(example, name))]:
            answer = predict(example)
            for name in labelled:
                if getattr(answer, name) is None:
                    unanswered[name] = example.name
                else:
                    scored[name] = sections[name]
                    sections[name].add(example, getattr(answer, name))

    scored = {name: section for name, section in sections.items() if name in scored}
    if not scored:
        lacking = f"The predictions have no {' or '.join(unanswered)}" if unanswered else "No photo has a label"
        raise RoomNetError(f"{lacking}, so there is nothing to score in this split.")
    for name in scored.keys() & unanswered.keys():
        raise RoomNetError(
            f"There is no prediction of the {name} for {unanswered[name]}, though other photos have one."
        )

    parts = [reports.table(header, rows) for header, *rows in (section.table() for section in scored.values())]
    for section in scored.values():
        parts += section.details() + [figure for _, figure in section.worst]
    reports.write_page(report, title, parts)
    return "\n".join([title, *("{:<26}{:>7}{:>18}{:>8}".format(*row) for s in scored.values() for row in s.table())])


def _confusion(scores: list[Score]) -> Iterator[list[object]]:
    counts = collections.Counter((each.true_type, each.predicted_type) for each in scores)
    types = [*range(len(ROOM_TYPES)), None]
    for true in types:
        yield ["none" if true is None else true, *(counts[true, predicted] or "" for predicted in types)]
