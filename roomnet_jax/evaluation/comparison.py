"""Scores several models on the same photos. Each difference from the first has a paired interval."""

import collections
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import tqdm

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation import normal_scores, reports, scores
from roomnet_jax.evaluation.predictions import Answer
from roomnet_jax.evaluation.visible_scores import ClassScores, DepthScores

_HEADER = "measure", "model", "mean", "95% interval", "less the first", "95% interval", "photos"


def compare(
    examples: Iterable[Example], models: dict[str, Callable[[Example], Answer]], title: str, report: Path
) -> str:
    """Writes the HTML report, and returns its table as text."""
    reports.check_writable(report)
    values: dict[str, dict[str, dict[int, float]]] = collections.defaultdict(lambda: collections.defaultdict(dict))
    for number, example in enumerate(tqdm.tqdm(examples, unit="photo")):
        for model, predict in models.items():
            for measure, value in _measures(example, predict(example)):
                if not np.isnan(value):
                    values[measure][model][number] = value
    if not values:
        raise RoomNetError("No model predicts what these photos are labelled with, so there is nothing to score.")

    rows = [(measure, *row) for measure, by_model in values.items() for row in _rows(by_model)]
    reports.write_page(report, title, [reports.table(_HEADER, rows)])
    widths = [max(map(len, column)) for column in zip(_HEADER, *rows, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in (_HEADER, *rows))
    return "\n".join([title, *map(str.rstrip, lines)])


def _measures(example: Example, answer: Answer) -> Iterator[tuple[str, float]]:
    """Of one photo."""
    if example.layout and answer.layout:
        score = scores.score(example, answer.layout)
        yield from ((name, getattr(score, name)) for name in scores.MEASURES)
    if example.normals.any() and answer.normals is not None:
        (pool := normal_scores.Pool()).add(normal_scores.errors(example.normals, answer.normals))
        yield from ((f"normals_{name}", value) for name, value in pool.summary().items())
    for name, own in (("depth", DepthScores()), ("classes", ClassScores())):
        if getattr(example, name).any() and getattr(answer, name) is not None:
            own.add(example, getattr(answer, name))
            yield next(iter(own.summary().items()))


def _rows(by_model: dict[str, dict[int, float]]) -> Iterator[tuple[str, ...]]:
    first = next(iter(by_model.values()))
    for model, own in by_model.items():
        mean, difference = scores.interval(list(own.values())), ("", "")
        if own is not first and (shared := sorted(own.keys() & first.keys())):
            paired = scores.interval([own[photo] - first[photo] for photo in shared])
            difference = f"{paired.mean:+.2f}", f"{paired.low:+.2f} to {paired.high:+.2f}"
        yield model, f"{mean.mean:.2f}", f"{mean.low:.2f} to {mean.high:.2f}", *difference, str(mean.photos)
