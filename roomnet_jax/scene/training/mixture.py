"""The endless stream of views that a run trains on."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import grain
import numpy as np
from ml_collections import ConfigDict

from roomnet_jax import model_files, photos
from roomnet_jax.datasets import catalogue, counterexamples, panorama_views
from roomnet_jax.datasets.floor_plans import Panorama, read_panoramas
from roomnet_jax.errors import RoomNetError
from roomnet_jax.photos import Photo
from roomnet_jax.results.finding import find_photos
from roomnet_jax.scene.training import sources, views
from roomnet_jax.scene.training.sources import PhotoSource
from roomnet_jax.scene.training.teacher import Teacher
from roomnet_jax.training.common import in_memory

_BLANKS = 40


def mixture(config: ConfigDict) -> grain.MapDataset[views.View]:
    """Each view is drawn afresh from its number and the seed, so none is seen twice."""
    data, machine, side = config.data, config.machine, config.data.input_size or config.model.input_size
    teacher = None
    if data.teacher:
        teacher = Teacher(model_files.locate(data.teacher), catalogue.data_folder(machine.data_dir) / "roomnet_labels")

    parts: list[tuple[float, Sequence[Any], Callable[..., views.View]]] = []
    for name, share in data.train:
        examples = catalogue.load(name, "train", machine.data_dir)
        if name == "nyuv2" and not examples[0].classes.any():  # type: ignore[union-attr]
            raise RoomNetError("This copy of nyuv2 has no classes. Run `roomnet prepare nyuv2 --source DIR` again.")
        parts.append(
            (share, in_memory(examples.map(functools.partial(_labelled, name, teacher)), name), views.of_photo)
        )

    panoramas: list[Panorama] = []
    if data.panoramas.share:
        panoramas = list(read_panoramas(_folder(data, "panoramas"), "train"))
        parts.append((data.panoramas.share, panoramas, views.of_panorama))
    if data.unlabelled.share:
        if not teacher:
            raise RoomNetError("Unlabelled photos need a teacher. Name its run with --config.data.teacher.")
        pool = _photos_in(_folder(data, "unlabelled"))
        if panoramas:  # Nobody has labelled their furniture.
            pool = grain.MapDataset.concatenate(
                [pool, grain.MapDataset.source(panoramas * 2).seed(0).random_map(_plain_view)]
            )
        taught = pool.map(lambda photo: sources.with_teacher(sources.unlabelled(photo), teacher.label(photo)))
        parts.append((data.unlabelled.share, in_memory(taught, "Labelling"), views.of_photo))
    if data.not_rooms.share:
        pictures = [
            *in_memory(_photos_in(_folder(data, "not_rooms")), "Not rooms"),
            *dict(counterexamples.blanks(_BLANKS)).values(),
        ]
        parts.append(
            (data.not_rooms.share, [sources.unlabelled(each, is_room=False) for each in pictures], views.of_photo)
        )

    shares = np.array([share for share, _, _ in parts], float)

    def draw(number: int) -> views.View:
        rng = np.random.default_rng([config.seed, number])
        _, items, view_of = parts[rng.choice(len(parts), p=shares / shares.sum())]
        return view_of(items[int(rng.integers(len(items)))], side, rng)

    return grain.MapDataset.range(config.steps * config.batch_size).map(draw)


def _labelled(name: str, teacher: Teacher | None, example: Any) -> PhotoSource:
    """The teacher labels the furniture of a photo that has only its layout."""
    source = sources.labelled(example, name)
    return sources.with_teacher(source, teacher.label(example.image)) if teacher and not example.depth.any() else source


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


def _plain_view(panorama: Panorama, rng: np.random.Generator) -> Photo:
    camera = panorama_views.random_view(panorama, rng, *np.radians([rng.triangular(45, 76, 116), rng.normal(-6, 8), 0]))
    return panorama_views.look(panorama, camera.rays()).image
