"""Furnished houses that the project renders itself, a room at a time, so that an interrupted job carries on."""

import concurrent.futures
import dataclasses
import functools
import io
import multiprocessing
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds
import tqdm

from roomnet_jax.datasets import example
from roomnet_jax.datasets.sources.builder import RoomBuilder
from roomnet_jax.errors import RoomNetError, needs_extra
from roomnet_jax.io import files

_MOST_PROCESSES = 12


@dataclasses.dataclass(eq=False)
class HousesConfig(tfds.core.BuilderConfig):
    side: int = 448
    """Of the square that the labels are squashed to."""
    training_rooms: int = 8500
    validation_rooms: int = 300
    views: int = 2
    textures: int = 120
    """Of each kind."""


class Houses(RoomBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Path-traced rooms with their true plan, openings, depth, normals, classes and finishes."""

    BUILDER_CONFIGS: ClassVar[list[HousesConfig]] = [
        HousesConfig(name="default"),
        HousesConfig(name="small", side=384, training_rooms=1000, validation_rooms=60),
        HousesConfig(name="tiny", side=64, training_rooms=4, validation_rooms=2, textures=1),
    ]
    VERSION = tfds.core.Version("1.0.0")
    SPLITS = ("train", "validation")
    NEEDS: ClassVar[tuple[tuple[str, ...], ...]] = (("**/*.sh3f",),)
    MANUAL_DOWNLOAD_INSTRUCTIONS = "The source is a folder of Sweet Home 3D's furniture libraries: see data/houses."

    def rooms(self, names: Sequence[str]) -> list[str]:
        return [name.rpartition("_")[0] for name in names]

    def features(self) -> tfds.features.FeaturesDict:
        return example.features(with_classes=True, with_plan=True)

    def download_and_prepare(self, **options: Any) -> None:
        super().download_and_prepare(**options)
        shutil.rmtree(self._rendered, ignore_errors=True)

    def records(self, source: Path, split: str) -> Iterator[dict[str, Any]]:
        return self._rendered_records(_render_room, source, split)

    def _rendered_records(self, render: Callable[..., None], source: Path, split: str) -> Iterator[dict[str, Any]]:
        with needs_extra("render"):
            import warp  # noqa: F401

        config = self.builder_config
        count = config.training_rooms if split == "train" else config.validation_rooms
        paths = [self._rendered / f"{split}_{number}.npz" for number in range(count)]
        _render_all(functools.partial(render, source, config.side, config.textures, config.views), paths)
        for path in paths:
            yield from read_room(path)

    @property
    def _rendered(self) -> Path:
        """The folder of the rooms that are finished."""
        return Path(self.data_dir_root) / f"roomnet_{self.name}" / self.builder_config.name


def _render_all(render: Callable[[Path], None], paths: list[Path]) -> None:
    """Warp uses one core, even beside a GPU, so each core gets a process."""
    missing = [path for path in paths if not path.exists()]
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    pool = concurrent.futures.ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
    try:
        done = len(paths) - len(missing)
        for _ in tqdm.tqdm(pool.map(render, missing), "Rendering", len(paths), unit="room", initial=done):
            pass
    except concurrent.futures.BrokenExecutor as error:
        raise RoomNetError("A rendering process died, perhaps for lack of memory. Run this again to go on.") from error
    finally:
        pool.shutdown(cancel_futures=True)


@functools.cache
def photographer(source: Path, side: int, textures: int) -> Any:
    import warp

    from roomnet_jax.datasets.houses.photographs import Photographer

    warp.config.log_level = warp.LOG_WARNING
    return Photographer(source, side, textures)


def _render_room(source: Path, side: int, textures: int, views: int, path: Path) -> None:
    """A room follows from its file's name alone."""
    taken = photographer(source, side, textures).photograph(path.stem, list(path.stem.encode()), views)
    write_room(path, list(taken))


def write_room(path: Path, examples: list[example.Example]) -> None:
    arrays: dict[str, Any] = {}
    for number, each in enumerate(examples):
        record = example.encode(each)
        record["image"] = np.frombuffer(record["image"].getvalue(), np.uint8)
        arrays |= {f"{number}/{key}": value for key, value in record.items()}
    with files.replacing(path) as partial:
        np.savez(partial, **arrays)


def read_room(path: Path) -> Iterator[dict[str, Any]]:
    records: dict[str, dict[str, Any]] = {}
    with np.load(path) as arrays:
        for name, value in arrays.items():
            number, _, key = name.partition("/")
            records.setdefault(number, {})[key] = value if value.ndim else value.item()
    for record in records.values():
        yield record | {"image": io.BytesIO(record["image"].tobytes())}
