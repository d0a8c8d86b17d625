"""What each step of the fit adds, on validation rooms: python benchmarks/accuracy.py PANORAMAS [WORKDIR]

It prints pixel errors. PANORAMAS is their source folder, and WORKDIR a scene network of your own.
"""

import collections
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import roomnet_jax
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.floor_plans import read_panoramas
from roomnet_jax.datasets.panorama_views import exact_views
from roomnet_jax.fitting.room import Steps, fit_room
from roomnet_jax.geometry.metrics import Ids, pixel_errors
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io.photos import Photo, size_of

RECIPES = {
    "Every step": Steps(),
    "Without the photo's lines": Steps(lines=False),
    "Without the edge finder": Steps(edges=False),
    "With a box alone": Steps(shell=False),
}


class Case(NamedTuple):
    group: str
    photo: Photo
    truth: Ids
    has_every_wall: bool
    """Whether each wall has an id of its own. Otherwise they are named as a box's."""

    def error(self, shell: Shell) -> float:
        draw = shell.wall_ids if self.has_every_wall else shell.surface_ids
        return 100 * pixel_errors(self.truth, draw(size_of(self.truth)))[0]


def cases(panoramas: Path) -> Iterator[Case]:
    for name in ("hedau", "nyuv2"):
        yield from (
            Case(name, each.image, each.surfaces, False) for each in catalogue.load(name, "validation") if each.room
        )
    views = list(exact_views(read_panoramas(panoramas, "validation"), 10))
    boxes, others = ([view for view in views if view.truth.is_box == is_box] for is_box in (True, False))
    for group, chosen in (("panorama views of a box", boxes[::4]), ("of no box", others)):
        yield from (Case(group, view.image, view.truth.wall_ids(), True) for view in chosen)


def main(panoramas: str, model: str | None = None) -> None:
    network = roomnet_jax.load(model).model
    table = collections.defaultdict(lambda: collections.defaultdict(list))
    for case in cases(Path(panoramas)):
        evidence = network(case.photo)
        fits = {recipe: fit_room(evidence, case.photo, steps=steps) for recipe, steps in RECIPES.items()}
        fits["Always with the mirror image"] = fit_room(network(case.photo, mirror=True), case.photo)
        for recipe, fit in fits.items():
            table[recipe][case.group].append(case.error(fit.shell))

    print("| Recipe |", *(f"{name}, {len(errors)} |" for name, errors in table["Every step"].items()))
    for recipe, errors in table.items():
        print(f"| {recipe} |", *(f"{np.mean(each):.2f} |" for each in errors.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
