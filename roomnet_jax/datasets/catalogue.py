"""The data sets by name: preparing them, and reading them through Grain."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

import grain
import tensorflow_datasets as tfds
from scipy.io.matlab import MatReadError

from roomnet_jax.datasets import example
from roomnet_jax.datasets.labels import depth_folder, own_photos
from roomnet_jax.datasets.sources.builder import RoomBuilder
from roomnet_jax.datasets.sources.hedau import Hedau
from roomnet_jax.datasets.sources.lsun import Lsun
from roomnet_jax.datasets.sources.nyuv2 import Nyuv2
from roomnet_jax.datasets.sources.panoramas import Panoramas
from roomnet_jax.datasets.sources.rendered import Rendered
from roomnet_jax.errors import RoomNetError

BUILDERS: dict[str, type[RoomBuilder]] = {
    builder.name: builder for builder in (Hedau, Lsun, Nyuv2, Panoramas, Rendered)
}


def data_folder(data_dir: Path | str | None) -> Path:
    """Where prepared data sets are: by default, as for TFDS, $TFDS_DATA_DIR or ~/tensorflow_datasets."""
    return Path(data_dir or os.environ.get("TFDS_DATA_DIR", "~/tensorflow_datasets")).expanduser()


def find(name: str, data_dir: Path | str | None = None, newest: bool = False) -> RoomBuilder:
    """The builder for NAME or NAME/CONFIG: of the newest version that is prepared, or else of the newest."""
    base, _, config = name.partition("/")
    if base not in BUILDERS or (config and config not in BUILDERS[base].builder_configs):
        raise RoomNetError(f"There is no data set or folder called {name}. The sets are: {', '.join(BUILDERS)}.")
    versions = [BUILDERS[base].VERSION, *(() if newest else BUILDERS[base].SUPPORTED_VERSIONS)]
    builders = [
        BUILDERS[base](data_dir=data_folder(data_dir), config=config or None, version=each) for each in versions
    ]
    return next((each for each in builders if each.is_prepared()), builders[0])


def prepare(name: str, source: Path | None = None, data_dir: Path | str | None = None) -> RoomBuilder:
    """Builds a data set from its source files, unless it is built already."""
    builder = find(name, data_dir, newest=source is not None)
    if not builder.is_prepared():
        builder.check_source(source)
        config = tfds.download.DownloadConfig(manual_dir=source, try_download_gcs=False)
        try:
            builder.download_and_prepare(download_config=config)
        except (ValueError, KeyError, IndexError, MatReadError) as error:
            raise RoomNetError(f"A file in {source} is damaged, or not in {name}'s format: {error!r}") from error
    return builder


def is_folder(name: str) -> bool:
    """Whether a name is a folder of the user's own photos. For a folder called hedau, write ./hedau."""
    return name.partition("/")[0] not in BUILDERS and Path(name).expanduser().is_dir()


def default_split(name: str, data_dir: Path | str | None = None) -> str:
    """The split to score when none is named."""
    return "all" if is_folder(name) else find(name, data_dir).SPLITS[-1]


def load(name: str, split: str, data_dir: Path | str | None = None) -> grain.MapDataset[example.Example]:
    """A split's examples. A data set that needs no source files is prepared on the way."""
    if is_folder(name):
        return _load_folder(Path(name).expanduser(), split)
    builder = find(name, data_dir)
    if builder.NEEDS and not builder.is_prepared():
        command = f"roomnet prepare {name} --source DIR" + (f" --data-dir {data_dir}" if data_dir else "")
        advice = f"Run `{command}`. {builder.MANUAL_DOWNLOAD_INSTRUCTIONS} {builder.ALTERNATIVES}"
        raise RoomNetError(f"{name} is not prepared. {advice.strip()}")
    if split not in builder.SPLITS:
        raise RoomNetError(f"{name} has no split called {split}. It has: {', '.join(builder.SPLITS)}.")
    return grain.MapDataset.source(prepare(name, None, data_dir).as_data_source(split)).map(example.decode)


def _load_folder(folder: Path, split: str) -> grain.MapDataset[example.Example]:
    has_depth = depth_folder.holds_depth(folder)
    listed = own_photos.split_entries(folder, (depth_folder if has_depth else own_photos).entries(folder), split)
    read = functools.partial(depth_folder.example, folder) if has_depth else own_photos.example
    return grain.MapDataset.source(listed).map(read)


def rooms(name: str, examples: Sequence[str]) -> list[str]:
    """The room of each of these training examples of a data set or a folder."""
    if is_folder(name):
        return [own_photos.room_of(each.removeprefix("train/")) for each in examples]
    return find(name).rooms(examples)
