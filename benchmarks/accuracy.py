"""What each part of the shipped recipe adds, on validation rooms: python benchmarks/accuracy.py [WORKDIR]

It prints the table in docs/model-card.md. WORKDIR is a layout model of your own.
"""

import dataclasses
import sys

import jax
import numpy as np
from ml_collections import ConfigDict
from roomnet_jax.configs.base import machine

from roomnet_jax.datasets import catalogue
from roomnet_jax.formats.photos import Photo
from roomnet_jax.geometry import fitting
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.lines import find_segments
from roomnet_jax.geometry.metrics import pixel_errors
from roomnet_jax.inference import decoders
from roomnet_jax.inference.predictor import Predictor, averaged
from roomnet_jax.tasks import common


def layouts(predictor: Predictor, smaller: Predictor | None, photo: Photo) -> dict[str, Layout]:
    size, segments, seen = photo.shape[1::-1], find_segments(photo), predictor.look(photo)
    estimate, both = averaged([seen]), predictor.estimate(photo)
    first_step = averaged([seen._replace(outputs=jax.tree.map(lambda steps: steps[:1], seen.outputs))])

    fits = {
        "A box fitted to the maps": fitting.fit_to_maps(estimate.room, size),
        "and to the photo's lines": fitting.fit_to_maps(estimate.room, size, segments),
        "trusting hidden cells less": decoders.fit_box(estimate, segments, size),
        "settled on the photo's edges: `box`": predictor.fit(photo, estimate),
        "`box` after one recurrent step": predictor.fit(photo, first_step),
        "`box` with a mirrored pass too": predictor.fit(photo, both),
    }
    if smaller:
        fits["`box` at 280×280"] = smaller.fit(photo, averaged([smaller.look(photo)]))
    keypoints = {f"`{name}`": decoders.keypoint_layout(both, size, name == "refined") for name in ("argmax", "refined")}
    return keypoints | {name: each.room.layout() for name, each in fits.items()}


def main(model: str = "shipped") -> None:
    predictor, smaller, table = common.layout_predictor(model, ConfigDict(machine())), None, {}
    if predictor.spec.architecture.pooled_type and predictor.encode:
        spec = dataclasses.replace(predictor.spec, input_size=280)
        smaller = dataclasses.replace(predictor, spec=spec, encode=common.feature_cache(spec, ConfigDict(machine())))
    for name in (names := ("hedau", "panoramas", "nyuv2")):
        for example in (each for each in catalogue.load(name, "validation") if each.room):
            for recipe, layout in layouts(predictor, smaller, example.image).items():
                error = pixel_errors(example.surfaces, layout.draw(example.surfaces.shape[::-1]))[0]
                table.setdefault(recipe, {}).setdefault(name, []).append(100 * error)
    print(f"| Recipe | {' | '.join(names)} |")
    for recipe, errors in table.items():
        print(f"| {recipe} | {' | '.join(f'{np.mean(each):.2f}' for each in errors.values())} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
