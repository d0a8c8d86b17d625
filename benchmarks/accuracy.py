"""What each part of the fit adds, on validation rooms: python benchmarks/accuracy.py PANORAMAS [WORKDIR]

It prints pixel errors. PANORAMAS is their source folder, and WORKDIR a scene network of your own.
"""

import collections
import dataclasses
import sys
from pathlib import Path

import numpy as np

import roomnet_jax
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.floor_plans import read_panoramas
from roomnet_jax.datasets.panorama_views import exact_views
from roomnet_jax.fitting.box import Weights, fit_box
from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.fitting.shells import fit_shell
from roomnet_jax.geometry.metrics import pixel_errors
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io import photos
from roomnet_jax.predicting.predictor import Predictor


def shells(predictor: Predictor, photo: photos.Photo) -> dict[str, Shell]:
    size, segments, evidence = photos.size_of(photo), find_segments(photo), predictor.model(photo)
    fits = {
        "A box fitted to the maps": fit_box(dataclasses.replace(evidence, camera=None), size, weights=Weights(depth=0)),
        "and to the network's depth and camera": fit_box(evidence, size),
        "and to the photo's lines": (fit := fit_box(evidence, size, segments)),
        "settled by the edge finder": (fit := predictor.edges.settle(fit, photo, evidence.furniture)),
    }
    boxes = {name: Shell.of_box(each.room) for name, each in fits.items()}
    return boxes | {"with any number of walls": fit_shell(evidence, fit) or Shell.of_box(fit.room)}


def main(panoramas: str, model: str | None = None) -> None:
    predictor, table = roomnet_jax.load(model), collections.defaultdict(lambda: collections.defaultdict(list))
    for name in ("hedau", "nyuv2"):
        for example in (each for each in catalogue.load(name, "validation") if each.room):
            for recipe, shell in shells(predictor, example.image).items():
                ids = shell.surface_ids(photos.size_of(example.surfaces))
                table[recipe][name].append(pixel_errors(example.surfaces, ids)[0])
    for view in exact_views(read_panoramas(Path(panoramas), "validation"), 10):
        name = "panorama views of a box" if view.truth.is_box else "of no box"
        for recipe, shell in shells(predictor, view.image).items():
            table[recipe][name].append(pixel_errors(view.truth.wall_ids(), shell.wall_ids())[0])

    print("| Recipe |", *(f"{name}, {len(errors)} |" for name, errors in next(iter(table.values())).items()))
    for recipe, errors in table.items():
        print(f"| {recipe} |", *(f"{100 * np.mean(each):.2f} |" for each in errors.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
