"""Calibrates a layout model's confidence on validation rooms, and prints how well it does on rooms held out in turn.

    python -m roomnet_jax.calibrate --panoramas DIR --not-rooms DIR [--model WORKDIR]

docs/confidence.md describes the method and the data.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tqdm
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue, oddities, samples
from roomnet_jax.errors import RoomNetError, run_command
from roomnet_jax.evaluation import judging
from roomnet_jax.evaluation.judging import Case
from roomnet_jax.formats import weights
from roomnet_jax.formats.photos import Photo
from roomnet_jax.geometry.metrics import Ids, pixel_errors
from roomnet_jax.inference.confidence import Clues
from roomnet_jax.inference.predictor import averaged
from roomnet_jax.tasks import common

_VIEWS = {"hedau": 6, "panoramas": 3, "nyuv2": 3}
_MORE_ROOMS = {"hedau": 1, "nyuv2": 4, "rendered": 8}  # One photo in this many.


class Picture(NamedTuple):
    kind: str
    """A data set's name, or what is wrong with the picture."""
    source: str
    photo: Photo
    surfaces: Ids | None = None


def _pictures(panoramas: Path, not_rooms: Path, data_dir: Path | None) -> Iterator[Picture]:
    for name, count in _VIEWS.items():
        examples = catalogue.load(name, "validation", data_dir)
        names = [example.name for example in examples]
        rooms = dict(zip(names, catalogue.rooms(name, names), strict=True))
        for view in samples.all_views(examples, count):
            if view.room:
                yield Picture(name, rooms[view.name], view.image, view.surfaces)
    # These only widen what counts as a room. The network has seen them, so they say nothing about its errors.
    seen = (each for name, step in _MORE_ROOMS.items() for each in catalogue.load(name, "train", data_dir)[::step])
    others = {
        "training room": ((each.name, each.image) for each in seen),
        "not_a_box": oddities.not_boxes(panoramas, views=6),
        "panorama": oddities.panoramas(panoramas, count=60),
        "blank": oddities.blanks(count=24),
        "not_a_room": oddities.in_folder(not_rooms),
    }
    yield from (Picture(kind, *each) for kind, pictures in others.items() for each in pictures)


def cases(args: argparse.Namespace) -> tuple[list[Case], str]:
    """A case for each picture, and the digest of the model."""
    machine = ConfigDict({"data_dir": str(args.data_dir or ""), "encoder_dir": ""})
    predictor, found = common.layout_predictor(args.model, machine), []
    if not predictor.encode or not predictor.spec.architecture.dense_head:
        raise RoomNetError(f"The confidence needs a frozen encoder and dense outputs, and {args.model} lacks one.")
    for kind, source, photo, truth in tqdm.tqdm(_pictures(args.panoramas, args.not_rooms, args.data_dir)):
        estimate = averaged([predictor.look(photo)])
        fit = predictor.fit(photo, estimate)
        error = np.nan if truth is None else pixel_errors(truth, fit.room.layout().draw(truth.shape[::-1]))[0]
        found.append(Case(kind, source, Clues.of(estimate, fit), error))
    return found, weights.digest(predictor.variables)


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("python -m roomnet_jax.calibrate", description="Calibrates the confidence.")
    parser.add_argument("--panoramas", type=Path, required=True, metavar="DIR", help="the panoramas' source folder")
    parser.add_argument("--not-rooms", type=Path, required=True, metavar="DIR", help="pictures of anything else")
    parser.add_argument("--model", default="shipped", metavar="WORKDIR", help="default: the shipped model")
    parser.add_argument("--data-dir", type=Path, metavar="DIR")
    args = parser.parse_args(arguments)
    for folder in (args.panoramas / "label_cor", args.not_rooms):
        if not folder.is_dir():
            raise RoomNetError(f"{folder} is not a folder.")
    found, digest = cases(args)
    print(judging.report(found))
    judging.train(found, digest).save(folder := weights.file_of(common.model_location(args.model)).parent)
    print(f"The calibration is in {folder}")
    return 0


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
