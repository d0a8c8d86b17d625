"""The endless stream of samples that a run trains on."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import grain
import numpy as np
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue, counterexamples
from roomnet_jax.datasets.floor_plans import read_panoramas
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.photo_search import find_photos
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.scene.training import views
from roomnet_jax.models.scene.training.sources import Source, Sources
from roomnet_jax.models.scene.training.teacher import Teacher
from roomnet_jax.training.common import in_memory

_BLANKS = 40
_CROPPED = 0.75  # of a photo's views
_CROPPED_HOUSES = 0.5
"""There are more of them, and their cameras are varied already."""


class _Part(NamedTuple):
    share: float
    items: Sequence[Any]
    cropped: float
    source_of: Callable[[Any, np.random.Generator], Source] = lambda source, _: source


def mixture(config: ConfigDict, side: int) -> grain.MapDataset[views.Sample]:
    """Each sample is drawn afresh from its number and the seed, so none is seen twice."""
    parts = _parts(config, side)
    shares = np.array([part.share for part in parts], float)

    def draw(number: int) -> views.Sample:
        rng = np.random.default_rng([config.seed, number])
        part = parts[rng.choice(len(parts), p=shares / shares.sum())]
        item = part.items[int(rng.integers(len(part.items)))]
        return views.choose(part.source_of(item, rng), rng, part.cropped)

    return grain.MapDataset.range(config.steps * config.batch_size).map(draw)


def _parts(config: ConfigDict, side: int) -> list[_Part]:
    data, data_dir = config.data, config.machine.data_dir
    if data.unlabelled.share and not data.teacher:
        raise RoomNetError("Unlabelled photos need a teacher. Name its run with --config.data.teacher.")
    # What is missing is reported before anything slow begins.
    folders = {name: _folder(data, name) for name in ("panoramas", "unlabelled", "not_rooms") if data[name].share}
    sets = [(name, share, catalogue.load(name, "train", data_dir)) for name, share in data.train]

    cache = catalogue.data_folder(data_dir) / "roomnet_labels"
    sources = Sources(side, Teacher(Path(data.teacher), cache) if data.teacher else None)
    parts = []
    for name, share, examples in sets:
        if name == "nyuv2" and not examples[0].classes.any():  # type: ignore[union-attr]
            raise RoomNetError("This copy of nyuv2 has no classes. Run `roomnet prepare nyuv2 --source DIR` again.")
        labelled = in_memory(examples.map(functools.partial(sources.labelled, data_set=name)), name)
        parts.append(_Part(share, labelled, _CROPPED_HOUSES if name.partition("/")[0] == "houses" else _CROPPED))
    if "panoramas" in folders:
        panoramas = list(read_panoramas(folders["panoramas"], "train"))
        parts.append(_Part(data.panoramas.share, panoramas, 0, sources.panorama_view))
    if "unlabelled" in folders:
        taught = in_memory(_photos_in(folders["unlabelled"]).map(sources.taught), "Labelling")
        parts.append(_Part(data.unlabelled.share, taught, _CROPPED))
    if "not_rooms" in folders:
        others = in_memory(_photos_in(folders["not_rooms"]).map(sources.not_a_room), "Not rooms")
        blanks = [sources.not_a_room(blank) for _, blank in counterexamples.blanks(_BLANKS)]
        parts.append(_Part(data.not_rooms.share, others + blanks, _CROPPED))
    return parts


def _folder(data: ConfigDict, name: str) -> Path:
    if not data[name].folder or not (folder := Path(data[name].folder).expanduser()).is_dir():
        flag = f"--config.data.{name}"
        raise RoomNetError(f"Name a folder that exists with {flag}.folder=DIR, or go without it: {flag}.share=0.")
    return folder


def _photos_in(folder: Path) -> grain.MapDataset[Photo]:
    found, problems = find_photos([folder])
    if problems:
        raise RoomNetError(problems[0])
    return grain.MapDataset.source(found).map(lambda each: photos.shrink(photos.read_photo(each.photo), 640))
