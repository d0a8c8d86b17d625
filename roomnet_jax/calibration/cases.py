"""The pictures that the confidence learns from, and what a model makes of each."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tqdm

from roomnet_jax.datasets import catalogue, counterexamples, panorama_views
from roomnet_jax.datasets.floor_plans import read_panoramas
from roomnet_jax.datasets.views import all_views
from roomnet_jax.formats.reasons import Verdict
from roomnet_jax.geometry.metrics import Ids, pixel_errors
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.predicting.confidence import Features
from roomnet_jax.predicting.predictor import Predictor

_VIEWS = {"hedau": 4, "nyuv2": 3}
_PANORAMA_VIEWS = 10
_WIDE = 1.3


class Picture(NamedTuple):
    kind: str
    """A data set's name, or what is wrong with the picture."""
    source: str
    """The same for all pictures of one room."""
    photo: Photo
    truth: Ids | None = None


class Case(NamedTuple):
    kind: str
    source: str
    features: Features
    error: float
    """The share of pixels that are wrong, or NaN where there is nothing to compare with."""


def pictures(panoramas: Path, not_rooms: Path, rooms: Path | None, data_dir: Path | None) -> Iterator[Picture]:
    for name, count in _VIEWS.items():
        examples = catalogue.load(name, "validation", data_dir)
        names = [example.name for example in examples]
        room_of = dict(zip(names, catalogue.rooms(name, names), strict=True))
        yield from (
            Picture(name, room_of[view.name], view.image, view.surfaces)
            for view in all_views(examples, count)
            if view.room
        )
    for view in panorama_views.exact_views(read_panoramas(panoramas, "validation"), _PANORAMA_VIEWS):
        yield Picture("panoramas", view.room, view.image, view.truth.wall_ids())

    # These only widen what counts as a room.
    more = [
        (each.name, each.image)
        for name in ("hedau", "rendered")
        for each in catalogue.load(name, "train", data_dir)[::4]
    ]
    unlabelled = list(counterexamples.in_folder(rooms)) if rooms else []
    wide = [(name, photo) for name, photo in more[::2] + unlabelled if photo.shape[1] > _WIDE * len(photo)]
    others = {
        "other rooms": more,
        "unlabelled rooms": unlabelled,
        "square": counterexamples.cropped_square(wide),
        "squashed": counterexamples.squashed(wide),
        "distorted_lens": counterexamples.distorted(more[::2] + unlabelled[::4], panoramas, count=60),
        "panorama": counterexamples.panoramas(panoramas, count=60),
        "blank": counterexamples.blanks(count=24),
        "not_a_room": counterexamples.in_folder(not_rooms),
    }
    yield from (Picture(kind, *each) for kind, named in others.items() for each in named)


def measure(predictor: Predictor, each_picture: Iterable[Picture]) -> list[Case]:
    seen: list[Features] = []

    def record(*arguments: Any) -> Verdict:
        seen.append(Features.of(*arguments))
        return 1, ()

    recording, cases = dataclasses.replace(predictor, assess=record), []
    for kind, source, photo, truth in tqdm.tqdm(each_picture, unit="picture"):
        result, error = recording(photo, "box"), np.nan
        if truth is not None:
            ids = result.wall_ids() if kind == "panoramas" else result.surface_ids()
            error = pixel_errors(truth, photos.resize_ids(ids, photos.size_of(truth)))[0]
        cases.append(Case(kind, source, seen.pop(), error))
    return cases
