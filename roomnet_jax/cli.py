"""The `roomnet` command. Each job imports what it needs, so that predicting loads no training library."""

import argparse
import functools
import sys
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from roomnet_jax.errors import RoomNetError, needs_extra, run_command

EXAMPLE = Path(__file__).parent / "example.jpg"


def _predict(args: argparse.Namespace) -> int:
    from roomnet_jax.compilation import cache_on_disk
    from roomnet_jax.geometry.known import Known
    from roomnet_jax.inference.batch import Options, predict_all

    known = Known(args.camera_height, args.room_height, args.wall_distance, args.fov)
    photos = args.photos + [EXAMPLE] * args.example
    if not photos:
        raise RoomNetError("Name a photo or a folder, or try --example.")
    cache_on_disk()
    options = Options(args.model, args.encoder, args.decoder, args.maps, known, args.mirror)
    return int(predict_all(photos, args.out, options) > 0)


def _serve(args: argparse.Namespace) -> int:
    with needs_extra("serve"):
        from roomnet_jax.compilation import cache_on_disk
        from roomnet_jax.inference.predictor import Predictor
        from roomnet_jax.serve import serve

    cache_on_disk()
    serve(Predictor.load(args.model, args.encoder), args.port)
    return 0


def _prepare(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue

    builder = catalogue.prepare(args.name, args.source, args.data_dir)
    sizes = ", ".join(f"{name} {split.num_examples}" for name, split in builder.info.splits.items())
    print(f"{args.name} is ready in {builder.data_dir}: {sizes}")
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
        predict = predictions.from_model(args.model, args.encoder, args.decoder)
    print(evaluate.evaluate(examples, predict, f"{subject}, on {args.name} {split}", args.report))
    print(f"The report is in {args.report}")
    return 0


def _check(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.evaluation.check_labels import check_labels

    return int(check_labels(args.folder, args.report) > 0)


def _units(args: argparse.Namespace) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue
        from roomnet_jax.evaluation.units import draw_units
        from roomnet_jax.inference.pipeline import Pipeline

    split = args.split or ("all" if catalogue.is_folder(args.name) else "validation")
    draw_units(Pipeline.load(args.model), catalogue.load(args.name, split, args.data_dir), args.report)
    print(f"The patches are in {args.report}")
    return 0


def _path(text: str) -> Path:
    return Path(text).expanduser() if text.startswith(("~/", "~\\")) else Path(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("roomnet", description="A room's walls, floor and ceiling from one photo.")
    parser.add_argument("--version", action="version", version=metadata.version("roomnet-jax"))
    jobs = parser.add_subparsers(required=True, metavar="COMMAND")
    predict = jobs.add_parser("predict", help="find the layout, the normals and the 3D room of photos")
    serve = jobs.add_parser("serve", help="open a page on this machine to try photos on")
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
    predict.add_argument("--maps", action="store_true", help="also draw the maps that the normals are fused from")
    predict.add_argument("--mirror", action="store_true", help="fit the box to the mirror image too, for fewer errors")
    lengths = predict.add_argument_group("one length sets the scale").add_mutually_exclusive_group()
    for name, meaning in (
        ("--camera-height", "above the floor (default: 1.5)"),
        ("--room-height", "from the floor to the ceiling"),
        ("--wall-distance", "from the camera to the front wall, or to the larger in the photo of two walls"),
    ):
        lengths.add_argument(name, type=float, metavar="METRES", help=meaning)
    predict.add_argument("--fov", type=float, metavar="DEGREES", help="the field of view across the photo's width")
    serve.add_argument("--port", type=int, help="default: the first free one from 7860")

    sets = "hedau, lsun, nyuv2, panoramas or rendered"
    prepare.add_argument("name", metavar="NAME", help=sets)
    for job in (evaluate, units):
        job.add_argument("name", metavar="NAME", help=f"{sets}, or a folder of labelled photos")
    evaluate.add_argument("--split", help="default: test where there is one, else validation; all of a folder")
    subject = evaluate.add_mutually_exclusive_group()
    subject.add_argument("--predictions", type=_path, metavar="DIR", help="score these files in place of a model")
    subject.add_argument("--baseline", action="store_true", help="score the training split's mean layout and normals")
    for group in (predict, serve, subject):
        group.add_argument("--model", type=_path, metavar="WORKDIR", help="a training run (default: the shipped model)")
    for job in (predict, evaluate):
        job.add_argument("--decoder", choices=("box", "refined", "argmax"), help="default: the model's own")
    for job in (predict, serve, evaluate):
        job.add_argument("--encoder", type=_path, metavar="DIR", help="a folder with DINOv2's model.safetensors")
    for job in (prepare, evaluate):
        job.add_argument("--source", type=_path, metavar="DIR", help="the data set's files, to prepare it from")
    for job in (prepare, evaluate, units):
        job.add_argument(
            "--data-dir", type=_path, metavar="DIR", help="default: $TFDS_DATA_DIR or ~/tensorflow_datasets"
        )

    units.add_argument("--model", type=_path, required=True, metavar="WORKDIR", help="a global, local or fusion run")
    units.add_argument("--split", help="default: validation; all of a folder")
    check.add_argument("folder", type=_path, metavar="FOLDER")
    for job, default in ((evaluate, "evaluation.html"), (check, "labels.html"), (units, "units.html")):
        job.add_argument("--report", type=_path, default=Path(default), metavar="FILE", help=f"default: {default}")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    return run_command(lambda: args.run(args))


if __name__ == "__main__":
    sys.exit(main())
