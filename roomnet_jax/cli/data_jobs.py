"""The jobs on data sets and labelled photos. They need the `train` extra."""

import argparse
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from roomnet_jax import load
from roomnet_jax.errors import needs_extra
from roomnet_jax.io import buckets


def prepare(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue

    builder = catalogue.prepare(args.name, args.source, args.data_dir)
    sizes = ", ".join(f"{name} {split.num_examples}" for name, split in builder.info.splits.items())
    place = buckets.path(args.data_dir) if buckets.is_remote(args.data_dir or "") else builder.data_dir
    print(f"{args.name} is ready in {place}: {sizes}")
    return 0


def evaluate(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue
        from roomnet_jax.evaluation import baseline, comparison, predictions
        from roomnet_jax.evaluation import evaluate as scoring

    if args.source:
        catalogue.prepare(args.name, args.source, args.data_dir)
    split = args.split or catalogue.default_split(args.name, args.data_dir)
    examples = catalogue.load(args.name, split, args.data_dir)
    subjects: dict[str, Any]
    if args.predictions:
        subjects = {str(args.predictions): functools.partial(predictions.from_folder, args.predictions)}
    elif args.baseline:
        subjects = {"The training mean": baseline.mean_answer(catalogue.load(args.name, "train", args.data_dir))}
    else:
        runs = args.model or [None]
        subjects = {str(each or "The shipped model"): _answers_of(each, args.encoder, args.decoder) for each in runs}
    title = f" with the {args.decoder} decoder" * bool(args.decoder) + f", on {args.name} {split}"
    if len(subjects) > 1:
        print(comparison.compare(examples, subjects, f"{len(subjects)} models{title}", args.report))
    else:
        [(subject, predict)] = subjects.items()
        print(scoring.evaluate(examples, predict, subject + title, args.report))
    if catalogue.is_folder(args.name) and not args.split and split != "all":
        print(f"Scored only the {split} split, which training leaves out. For every photo, add --split all.")
    print(f"The report is in {args.report}")
    return 0


def _answers_of(model: Path | None, encoder: Path | None, decoder: str | None) -> Callable[..., Any]:
    from roomnet_jax.evaluation import predictions
    from roomnet_jax.io import model_files
    from roomnet_jax.models.normals.pipeline import Pipeline

    kind = model_files.kind_of(model or model_files.SHIPPED)
    if model and kind == model_files.NORMALS:
        pipeline = Pipeline.load(model)
        return lambda example: predictions.Answer(normals=pipeline(example.image)["normals"])
    predictor = load(model, encoder, accelerator=True)
    if kind == model_files.ROOMNET:  # A paper's score must owe nothing to the shipped network.
        predictor = dataclasses.replace(predictor, shipped=None)
    return lambda example: predictions.from_result(predictor(example.image, decoder), example)


def check(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.evaluation.check_labels import check_labels

    return int(check_labels(buckets.fetch(args.folder), args.report) > 0)


def units(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue
        from roomnet_jax.models.normals.pipeline import Pipeline
        from roomnet_jax.models.normals.units import draw_units

    split = args.split or ("all" if catalogue.is_folder(args.name) else "validation")
    draw_units(Pipeline.load(args.model), catalogue.load(args.name, split, args.data_dir), args.report)
    print(f"The patches are in {args.report}")
    return 0
