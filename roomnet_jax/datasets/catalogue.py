"""The data sets by name: preparing them, and reading them through Grain."""

import functools
import hashlib
import os
import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path

import grain
import tensorflow_datasets as tfds
from google.protobuf.json_format import ParseError
from scipy.io.matlab import MatReadError

from roomnet_jax.datasets import example
from roomnet_jax.datasets.labels import depth_folder, own_photos, pairing, splits
from roomnet_jax.datasets.sources.boxes import Boxes
from roomnet_jax.datasets.sources.builder import RoomBuilder
from roomnet_jax.datasets.sources.hedau import Hedau
from roomnet_jax.datasets.sources.houses import Houses
from roomnet_jax.datasets.sources.lsun import Lsun
from roomnet_jax.datasets.sources.nyuv2 import Nyuv2
from roomnet_jax.datasets.sources.panoramas import Panoramas
from roomnet_jax.datasets.sources.rendered import Rendered
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import buckets, files

BUILDERS: dict[str, type[RoomBuilder]] = {
    builder.name: builder for builder in (Boxes, Hedau, Houses, Lsun, Nyuv2, Panoramas, Rendered)
}


def data_folder(data_dir: Path | str | None) -> Path:
    """Where prepared data sets are on this machine. A bucket's are copied there."""
    return buckets.local(_given_or_default(data_dir))


def _given_or_default(data_dir: Path | str | None) -> Path:
    return buckets.path(data_dir or os.environ.get("TFDS_DATA_DIR", "~/tensorflow_datasets"))


def find(name: str, data_dir: Path | str | None = None, newest: bool = False) -> RoomBuilder:
    """The builder for NAME or NAME/CONFIG: of the newest version that is prepared, or else of the newest."""
    base, _, config = name.partition("/")
    if base not in BUILDERS or (config and config not in BUILDERS[base].builder_configs):
        raise RoomNetError(f"There is no data set or folder called {name}. The sets are: {', '.join(BUILDERS)}.")
    versions = [BUILDERS[base].VERSION, *(() if newest else BUILDERS[base].SUPPORTED_VERSIONS)]
    home = _given_or_default(data_dir) / name
    buckets.fetch(home)
    try:
        builders = [
            BUILDERS[base](data_dir=data_folder(data_dir), config=config or None, version=each) for each in versions
        ]
    except (ValueError, ParseError) as error:
        raise RoomNetError(f"The description of {name} is damaged. Delete {home}, and prepare it again.") from error
    return next((each for each in builders if each.is_prepared()), builders[0])


def prepare(name: str, source: Path | None = None, data_dir: Path | str | None = None) -> RoomBuilder:
    """Builds a data set from its source files, unless it is built already and whole."""
    builder = find(name, data_dir, newest=source is not None)
    if builder.is_prepared():
        if not (shard := builder.damaged_shard()):
            return builder
        if builder.NEEDS and not source:
            raise RoomNetError(f"{shard} is damaged or missing. Run `{_command(name, data_dir)}` again.")
        warnings.warn(f"{shard} is damaged or missing, so {name} is prepared again.", stacklevel=1)
    source = buckets.fetch(source) if source else None
    builder.check_source(source)
    shutil.rmtree(builder.data_dir, ignore_errors=True)
    builder = type(builder)(data_dir=data_folder(data_dir), config=builder.builder_config, version=builder.version)
    config = tfds.download.DownloadConfig(manual_dir=source, try_download_gcs=False)
    try:
        builder.download_and_prepare(download_config=config)
    except (ValueError, KeyError, IndexError, MatReadError) as error:
        raise RoomNetError(f"A file in {source} is damaged, or not in {name}'s format: {error!r}") from error
    if buckets.is_remote(home := _given_or_default(data_dir)):  # Its format cannot be written straight to a bucket.
        built = Path(builder.data_dir)
        for path in sorted(built.iterdir(), key=lambda path: path.suffix == ".json"):  # The description goes last.
            buckets.upload(path, home / path.relative_to(data_folder(data_dir)))
    return builder


def _command(name: str, data_dir: Path | str | None) -> str:
    return f"roomnet prepare {name} --source DIR" + (f" --data-dir {data_dir}" if data_dir else "")


def is_folder(name: str) -> bool:
    """Whether a name is a folder of the user's own photos. For a folder called hedau, write ./hedau."""
    return name.partition("/")[0] not in BUILDERS and buckets.path(name).is_dir()


def default_split(name: str, data_dir: Path | str | None = None) -> str:
    """The split to score when none is named: one that nothing trains on, unless a folder is too small to divide."""
    if is_folder(name):
        present = splits.divide(_entries(buckets.fetch(name)))
        return next(split for split in ("test", "validation", "all") if split in present)
    builder = find(name, data_dir)
    return "test" if "test" in (builder.info.splits or builder.SPLITS) else "validation"


def load(name: str, split: str, data_dir: Path | str | None = None) -> grain.MapDataset[example.Example]:
    """A split's examples. A data set that needs no source files is prepared on the way."""
    if is_folder(name):
        return _load_folder(buckets.fetch(name), split)
    builder = find(name, data_dir)
    if builder.NEEDS and not builder.is_prepared():
        advice = f"Run `{_command(name, data_dir)}`. {builder.MANUAL_DOWNLOAD_INSTRUCTIONS} {builder.ALTERNATIVES}"
        raise RoomNetError(f"{name} is not prepared. {advice.strip()}")
    if split not in (present := builder.info.splits or builder.SPLITS):
        raise RoomNetError(f"{name} has no split called {split}. It has: {', '.join(present)}.")
    return grain.MapDataset.source(prepare(name, None, data_dir).as_data_source(split)).map(example.decode)


def _entries(folder: Path) -> list[pairing.Entry]:
    return (depth_folder if depth_folder.holds_depth(folder) else pairing).entries(folder)


def _load_folder(folder: Path, split: str) -> grain.MapDataset[example.Example]:
    listed = splits.choose(folder, _entries(folder), split)
    if untouched := sum(entry.is_untouched for entry in listed):
        warnings.warn(
            f"{untouched} of the {len(listed)} labels in {folder} ({split}) are predictions that nobody has touched.",
            stacklevel=1,
        )
    read = functools.partial(depth_folder.example, folder) if depth_folder.holds_depth(folder) else own_photos.example
    return grain.MapDataset.source(listed).map(read)


def folder_digest(name: str) -> str:
    """It changes with any photo or label that the folder gives."""
    digest = hashlib.sha256()
    for entry in _entries(buckets.fetch(name)):
        paths = entry.photo, *(label.path for label in entry.labels[:1]), entry.key
        digest.update(ascii([entry.name, *(files.digest(path) for path in paths if path)]).encode())
    return digest.hexdigest()


def rooms(name: str, examples: Sequence[str]) -> list[str]:
    """The room of each of these training examples of a data set or a folder."""
    if is_folder(name):
        return [splits.room_of(each) for each in examples]
    return find(name).rooms(examples)
