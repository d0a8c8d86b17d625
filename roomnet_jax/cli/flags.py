"""The command's jobs and their flags."""

import argparse
import functools
import re
from pathlib import Path
from typing import Any

from roomnet_jax import __version__
from roomnet_jax.cli import data_jobs, photo_jobs


def _path(text: str) -> Path:
    if "://" in text:
        raise argparse.ArgumentTypeError(f"{text} is an address, and this must be on a local or mounted disk")
    return Path(text).expanduser() if text.startswith(("~/", "~\\")) else Path(text)


def _path_or_bucket(text: str) -> Path:
    return Path(text) if "://" in text else _path(text)


def _parts(text: str) -> tuple[str, ...]:
    return tuple(part.strip("()[] ") for part in text.split(","))


def _walls(text: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in _parts(text)]


def _touch_up(kind: str, text: str) -> tuple[str, Any]:
    if not re.fullmatch(r"[-\d.,()\[\] ]+", text):
        return kind, _path(text)
    numbers = _parts(text)
    if len(numbers) % 2:
        raise argparse.ArgumentTypeError(f"a stroke is pairs of X,Y, and {text} has an odd count")
    return kind, list(zip(numbers[::2], numbers[1::2], strict=True))


def _wall_length(text: str) -> tuple[int, float]:
    try:
        wall, metres = _parts(text)
        return int(wall), float(metres)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a wall's id and its metres, as in 2,3.45, not {text}") from None


def _add_lengths(job: argparse.ArgumentParser) -> Any:
    lengths = job.add_argument_group(
        "one length sets the scale, in place of an estimate"
    ).add_mutually_exclusive_group()
    for name, meaning in (
        ("--camera-height", "above the floor"),
        ("--room-height", "from the floor to the ceiling"),
        ("--wall-distance", "from the camera to the front wall, or to the larger in the photo of two walls"),
    ):
        lengths.add_argument(name, type=float, metavar="METRES", help=meaning)
    lengths.add_argument("--distance", type=_parts, metavar="X1,Y1,X2,Y2,METRES", help="between two pixels")
    return lengths


def _add_survey(jobs: Any) -> None:
    survey = jobs.add_parser("survey", help="find a whole room's plan and quote, from a panorama or a turn on the spot")
    survey.add_argument(
        "sources",
        nargs="+",
        type=_path,
        metavar="SOURCE",
        help="a 360° panorama, a folder of one room's photos, or those photos",
    )
    survey.add_argument("--out", type=_path, default=Path("rooms"), metavar="DIR", help="default: rooms")
    _add_lengths(survey).add_argument(
        "--wall-length", type=_wall_length, metavar="ID,METRES", help="of a wall of the plan"
    )
    survey.add_argument("--fov", type=float, metavar="DEGREES", help="the field of view across each photo's width")
    survey.add_argument("--model", type=_path_or_bucket, metavar="WORKDIR", help="a run of configs/scene.py")
    survey.set_defaults(run=photo_jobs.survey)


def _add_editing(jobs: Any) -> None:
    repaint = jobs.add_parser("repaint", help="paint a photo's walls")
    refloor = jobs.add_parser("refloor", help="lay a texture on a photo's floor, or on walls, at its true size")
    repaint.add_argument("--colour", "--color", required=True, help="a name, or six hex digits such as 7a9e7e")
    refloor.add_argument("--texture", type=_path, required=True, metavar="PICTURE", help="one tile of the new surface")
    refloor.add_argument("--width", type=float, required=True, metavar="METRES", help="that the texture shows")
    refloor.add_argument("--angle", type=float, default=0, metavar="DEGREES", help="to turn it by")
    repaint.add_argument(
        "--finishes", type=_parts, default="paint", help="of a wall, to cover: paint (the default), trim, cladding"
    )
    stage = jobs.add_parser("stage", help="stand pictures of furniture in a photo, at their true size")
    stage.add_argument(
        "--object",
        nargs="+",
        action="append",
        required=True,
        metavar=("PICTURE METRES", "X,Y"),
        help="a picture, its width, and the pixel of floor under its front (default: the middle of the floor)",
    )
    for job in (refloor, stage):
        _add_lengths(job)
    for job, default in ((repaint, "all walls"), (refloor, "the floor")):
        job.add_argument("--walls", type=_walls, nargs="+", metavar="WALL", help=f"ids or names (default: {default})")
        for kind in ("add", "remove"):
            job.add_argument(
                f"--{kind}",
                type=functools.partial(_touch_up, kind),
                action="append",
                dest="touch_ups",
                metavar="X,Y,...|MASK",
                help=f"{kind} what a stroke through these pixels covers, or what is white in a picture",
            )
        job.add_argument("--brush", type=float, metavar="PIXELS", help="the strokes' radius")
    for job, run in ((repaint, photo_jobs.repaint), (refloor, photo_jobs.refloor), (stage, photo_jobs.stage)):
        job.add_argument("source", type=_path, metavar="SOURCE", help="a photo, its results, or a folder of either")
        job.add_argument("--photo", type=_path, help="the photo of a folder of results, if it has moved")
        job.add_argument("--out", type=_path, help="a file, or for a folder a folder (default: a new name here)")
        job.set_defaults(run=run)

    export = jobs.add_parser("export", help="gather a folder of results into one file of COCO polygons")
    export.add_argument("folder", type=_path, metavar="DIR")
    export.add_argument("--out", type=_path, default=Path("coco.json"), metavar="FILE", help="default: coco.json")
    export.set_defaults(run=photo_jobs.export)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("roomnet", description="A room's walls, floor and ceiling from one photo.")
    parser.add_argument("--version", action="version", version=__version__)
    jobs = parser.add_subparsers(required=True, metavar="COMMAND")
    predict = jobs.add_parser("predict", help="find the layout, depth, normals, classes and 3D room of photos")
    _add_survey(jobs)
    serve = jobs.add_parser("serve", help="open a page on this machine to try photos on")
    _add_editing(jobs)
    prepare = jobs.add_parser("prepare", help="build a data set for training or scoring")
    evaluate = jobs.add_parser("evaluate", help="score a model, or a folder of predictions")
    check = jobs.add_parser("check", help="check and draw the labels in a folder of your own photos")
    units = jobs.add_parser("units", help="draw the patches that most excite a normal network's units")
    runs = {
        predict: photo_jobs.predict,
        serve: photo_jobs.serve,
        prepare: data_jobs.prepare,
        evaluate: data_jobs.evaluate,
        check: data_jobs.check,
        units: data_jobs.units,
    }
    for job, run in runs.items():
        job.set_defaults(run=run)

    predict.add_argument("photos", nargs="*", type=_path, metavar="PHOTO_OR_FOLDER")
    predict.add_argument("--out", type=_path, default=Path("results"), metavar="DIR", help="default: results")
    predict.add_argument("--example", action="store_true", help="predict the bundled picture of a rendered room")
    predict.add_argument("--maps", action="store_true", help="also draw the maps that the normals are made from")
    predict.add_argument(
        "--mirror", action="store_true", help="always use the mirror image too: slower, and a little truer"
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
    subject.add_argument(
        "--model",
        type=_path_or_bucket,
        action="append",
        metavar="WORKDIR",
        help="a training run, or shipped, which is the default; give several to compare them",
    )
    for job in (predict, serve):
        job.add_argument(
            "--model", type=_path_or_bucket, metavar="WORKDIR", help="a training run, or mred (default: shipped)"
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
