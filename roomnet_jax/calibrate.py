"""Calibrates a model's confidence on validation rooms, and prints how well it does on rooms held out in turn.

    python -m roomnet_jax.calibrate --panoramas DIR --not-rooms DIR [--rooms DIR] [--model WORKDIR]

docs/confidence.md describes the method and the data.
"""

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path

from roomnet_jax import load
from roomnet_jax.errors import RoomNetError, needs_extra, run_command
from roomnet_jax.io import buckets, files, model_files


def main(arguments: Sequence[str]) -> int:
    with needs_extra("train"):
        from roomnet_jax.calibration import cases, fitting

    parser = argparse.ArgumentParser("python -m roomnet_jax.calibrate", description="Calibrates the confidence.")
    parser.add_argument("--panoramas", type=Path, required=True, metavar="DIR", help="the panoramas' source folder")
    parser.add_argument("--not-rooms", type=Path, required=True, metavar="DIR", help="pictures of anything else")
    parser.add_argument("--rooms", type=Path, metavar="DIR", help="unlabelled photos, to widen what counts as a room")
    parser.add_argument("--model", default="shipped", metavar="WORKDIR", help="default: the shipped model")
    parser.add_argument("--into-package", action="store_true", help="replace the shipped model's calibration")
    parser.add_argument("--data-dir", type=Path, metavar="DIR")
    args = parser.parse_args(arguments)
    for folder in (args.panoramas / "label_cor", args.not_rooms, args.rooms or Path()):
        if not folder.is_dir():
            raise RoomNetError(f"{folder} is not a folder.")

    if buckets.is_remote(args.model):
        raise RoomNetError("The calibration is saved beside the model, so copy the run to a local folder first.")
    path = model_files.file_of(Path(args.model))
    is_shipped = path.parent.resolve() == model_files.SHIPPED.resolve()
    pictures = cases.pictures(args.panoramas, args.not_rooms, args.rooms, args.data_dir)
    found = cases.measure(load(None if is_shipped else path, accelerator=True), pictures)
    print(fitting.report(found))
    if path.resolve().is_relative_to(model_files.SHIPPED.resolve()) and not args.into_package:
        print("Nothing was saved. --into-package replaces the calibration of the installed model.")
    else:
        shipped_digest = files.digest(model_files.file_of(model_files.SHIPPED))
        calibration = fitting.train(found, files.digest(path))
        dataclasses.replace(calibration, shipped_digest=shipped_digest).save(path.parent)
        print(f"The calibration is in {path.parent}")
    return 0


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
