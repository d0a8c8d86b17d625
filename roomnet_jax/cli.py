"""The `roomnet` command. Each job imports what it needs, so that predicting loads no training library."""

import argparse
import atexit
import contextlib
import dataclasses
import functools
import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from roomnet_jax import __version__, buckets, load
from roomnet_jax.errors import RoomNetError, needs_extra, run_command


@contextlib.contextmanager
def _quick_imports() -> Iterator[None]:
    """Modules leave no garbage, and searching them for it, here and on exit, would take a fifth of a photo's run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)


def _predict(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.compilation import cache_on_disk
        from roomnet_jax.photos import EXAMPLE
        from roomnet_jax.predicting.batch import Options, predict_all
        from roomnet_jax.results.known import Known

    known = Known(args.camera_height, args.room_height, args.wall_distance, args.distance, args.fov)
    photos = args.photos + [EXAMPLE] * args.example
    if not photos:
        raise RoomNetError("Name a photo or a folder, or try --example.")
    if known.distance and (len(photos) > 1 or photos[0].is_dir()):
        raise RoomNetError("--distance names two pixels of one photo, so give it one photo at a time.")
    cache_on_disk()
    options = Options(args.model, args.encoder, args.decoder, args.maps, known, args.mirror)
    return int(predict_all(photos, args.out, options) > 0)


def _repaint(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.predicting.edits import edit

    walls = [each for group in args.walls or () for each in group] or None
    return edit(args, "repainted", lambda result: result.repaint(args.colour, walls))


def _refloor(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.predicting.edits import edit

    surfaces = [each for group in args.walls or () for each in group] or "floor"
    return edit(args, "refloored", lambda result: result.retexture(args.texture, args.width, surfaces, args.angle))


def _export(args: argparse.Namespace) -> int:
    from roomnet_jax.results.coco import export_folder

    print(f"{export_folder(args.folder, args.out)} photos are in {args.out}")
    return 0


def _serve(args: argparse.Namespace) -> int:
    with needs_extra("serve"):
        from roomnet_jax.compilation import cache_on_disk, keep_to_cpu
        from roomnet_jax.page.app import listen, serve

    listener = listen(args.port)
    keep_to_cpu()
    cache_on_disk()
    serve(load(args.model, args.encoder), listener)
    return 0


def _prepare(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue

    builder = catalogue.prepare(args.name, args.source, args.data_dir)
    sizes = ", ".join(f"{name} {split.num_examples}" for name, split in builder.info.splits.items())
    place = buckets.path(args.data_dir) if buckets.is_remote(args.data_dir or "") else builder.data_dir
    print(f"{args.name} is ready in {place}: {sizes}")
    return 0


def _evaluate(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue
        from roomnet_jax.evaluation import baseline, evaluate, predictions

    if args.source:
        catalogue.prepare(args.name, args.source, args.data_dir)
    split = args.split or catalogue.default_split(args.name, args.data_dir)
    examples = catalogue.load(args.name, split, args.data_dir)
    predict: Callable[..., Any]
    if args.predictions:
        subject, predict = str(args.predictions), functools.partial(predictions.from_folder, args.predictions)
    elif args.baseline:
        subject, predict = "The training mean", baseline.mean_answer(catalogue.load(args.name, "train", args.data_dir))
    else:
        subject = f"{args.model or 'The shipped model'}" + (f" with the {args.decoder} decoder" if args.decoder else "")
        predict = _answers_of(args.model, args.encoder, args.decoder)
    print(evaluate.evaluate(examples, predict, f"{subject}, on {args.name} {split}", args.report))
    if catalogue.is_folder(args.name) and not args.split and split != "all":
        print(f"Scored only the {split} split, which training leaves out. For every photo, add --split all.")
    print(f"The report is in {args.report}")
    return 0


def _answers_of(model: Path | None, encoder: Path | None, decoder: str | None) -> Callable[..., Any]:
    from roomnet_jax import model_files
    from roomnet_jax.evaluation import predictions
    from roomnet_jax.normals.pipeline import Pipeline

    kind = model_files.kind_of(model or model_files.SHIPPED)
    if model and kind == model_files.NORMALS:
        pipeline = Pipeline.load(model)
        return lambda example: predictions.Answer(normals=pipeline(example.image)["normals"])
    predictor = load(model, encoder, accelerator=True)
    if kind == model_files.ROOMNET:  # A paper's score must owe nothing to the shipped network.
        predictor = dataclasses.replace(predictor, guard=None)
    return lambda example: predictions.from_result(predictor(example.image, decoder), example)


def _check(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.evaluation.check_labels import check_labels

    return int(check_labels(buckets.fetch(args.folder), args.report) > 0)


def _units(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue
        from roomnet_jax.normals.pipeline import Pipeline
        from roomnet_jax.normals.units import draw_units

    split = args.split or ("all" if catalogue.is_folder(args.name) else "validation")
    draw_units(Pipeline.load(args.model), catalogue.load(args.name, split, args.data_dir), args.report)
    print(f"The patches are in {args.report}")
    return 0


def _path(text: str) -> Path:
    if "://" in text:
        raise argparse.ArgumentTypeError(f"{text} is an address, and this must be on a local or mounted disk")
    return Path(text).expanduser() if text.startswith(("~/", "~\\")) else Path(text)


def _path_or_bucket(text: str) -> Path:
    return Path(text) if "://" in text else _path(text)


def _numbers(text: str) -> tuple[str, ...]:
    return tuple(part.strip("()[] ") for part in text.split(","))


def _walls(text: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in _numbers(text)]


def _add_lengths(job: argparse.ArgumentParser) -> None:
    lengths = job.add_argument_group(
        "one length sets the scale, in place of an estimate"
    ).add_mutually_exclusive_group()
    for name, meaning in (
        ("--camera-height", "above the floor"),
        ("--room-height", "from the floor to the ceiling"),
        ("--wall-distance", "from the camera to the front wall, or to the larger in the photo of two walls"),
    ):
        lengths.add_argument(name, type=float, metavar="METRES", help=meaning)
    lengths.add_argument("--distance", type=_numbers, metavar="X1,Y1,X2,Y2,METRES", help="between two pixels")


def _add_editing(jobs: Any) -> None:
    repaint = jobs.add_parser("repaint", help="paint a photo's walls")
    refloor = jobs.add_parser("refloor", help="lay a texture on a photo's floor, or on walls, at its true size")
    repaint.add_argument("--colour", "--color", required=True, help="a name, or six hex digits such as 7a9e7e")
    refloor.add_argument("--texture", type=_path, required=True, metavar="PICTURE", help="one tile of the new surface")
    refloor.add_argument("--width", type=float, required=True, metavar="METRES", help="that the texture shows")
    refloor.add_argument("--angle", type=float, default=0, metavar="DEGREES", help="to turn it by")
    _add_lengths(refloor)
    for job, run, default in ((repaint, _repaint, "all"), (refloor, _refloor, "the floor")):
        job.add_argument("source", type=_path, metavar="PHOTO_OR_RESULT", help="a photo, or its folder of results")
        job.add_argument("--walls", type=_walls, nargs="+", metavar="WALL", help=f"ids or names (default: {default})")
        job.add_argument("--photo", type=_path, help="the photo of a folder of results, if it has moved")
        job.add_argument("--out", type=_path, metavar="FILE", help="default: a new name in this folder")
        job.set_defaults(run=run)

    export = jobs.add_parser("export", help="gather a folder of results into one file of COCO polygons")
    export.add_argument("folder", type=_path, metavar="DIR")
    export.add_argument("--out", type=_path, default=Path("coco.json"), metavar="FILE", help="default: coco.json")
    export.set_defaults(run=_export)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("roomnet", description="A room's walls, floor and ceiling from one photo.")
    parser.add_argument("--version", action="version", version=__version__)
    jobs = parser.add_subparsers(required=True, metavar="COMMAND")
    predict = jobs.add_parser("predict", help="find the layout, depth, normals, classes and 3D room of photos")
    serve = jobs.add_parser("serve", help="open a page on this machine to try photos on")
    _add_editing(jobs)
    prepare = jobs.add_parser("prepare", help="build a data set for training or scoring")
    evaluate = jobs.add_parser("evaluate", help="score a model, or a folder of predictions")
    check = jobs.add_parser("check", help="check and draw the labels in a folder of your own photos")
    units = jobs.add_parser("units", help="draw the patches that most excite a normal network's units")
    runs = {predict: _predict, serve: _serve, prepare: _prepare, evaluate: _evaluate, check: _check, units: _units}
    for job, run in runs.items():
        job.set_defaults(run=run)

    predict.add_argument("photos", nargs="*", type=_path, metavar="PHOTO_OR_FOLDER")
    predict.add_argument("--out", type=_path, default=Path("results"), metavar="DIR", help="default: results")
    predict.add_argument("--example", action="store_true", help="predict the bundled picture of a rendered room")
    predict.add_argument("--maps", action="store_true", help="also draw the maps that the normals are made from")
    predict.add_argument(
        "--mirror", action="store_true", help="for a RoomNet on a frozen encoder: use the mirror image too"
    )
    _add_lengths(predict)
    predict.add_argument("--fov", type=float, metavar="DEGREES", help="the field of view across the photo's width")
    serve.add_argument("--port", type=int, help="default: the first free one from 7860")

    sets = "hedau, houses, lsun, nyuv2, panoramas or rendered"
    prepare.add_argument("name", metavar="NAME", help=sets)
    for job in (evaluate, units):
        job.add_argument("name", metavar="NAME", help=f"{sets}, or a folder of labelled photos")
    evaluate.add_argument("--split", help="default: test where there is one, else validation; a folder also has all")
    subject = evaluate.add_mutually_exclusive_group()
    subject.add_argument("--predictions", type=_path, metavar="DIR", help="score these files in place of a model")
    subject.add_argument("--baseline", action="store_true", help="score the training split's mean layout and normals")
    for group in (predict, serve, subject):
        group.add_argument(
            "--model", type=_path_or_bucket, metavar="WORKDIR", help="a training run (default: the shipped model)"
        )
    for job in (predict, evaluate):
        job.add_argument("--decoder", choices=("box", "refined", "argmax"), help="for a RoomNet; default: its own")
    for job in (predict, serve, evaluate):
        job.add_argument(
            "--encoder", type=_path, metavar="DIR", help="DINOv2's folder, for a model on a frozen encoder"
        )
    for job in (prepare, evaluate):
        job.add_argument(
            "--source", type=_path_or_bucket, metavar="DIR", help="the data set's files, to prepare it from"
        )
    for job in (prepare, evaluate, units):
        job.add_argument(
            "--data-dir", type=_path_or_bucket, metavar="DIR", help="default: $TFDS_DATA_DIR or ~/tensorflow_datasets"
        )

    units.add_argument(
        "--model", type=_path_or_bucket, required=True, metavar="WORKDIR", help="a global, local or fusion run"
    )
    units.add_argument("--split", help="default: validation; all of a folder")
    check.add_argument("folder", type=_path_or_bucket, metavar="FOLDER")
    for job, default in ((evaluate, "evaluation.html"), (check, "labels.html"), (units, "units.html")):
        job.add_argument("--report", type=_path, default=Path(default), metavar="FILE", help=f"default: {default}")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    def command() -> int:
        args = _parser().parse_args(arguments)
        return args.run(args)

    return run_command(command)


if __name__ == "__main__":
    sys.exit(main())
