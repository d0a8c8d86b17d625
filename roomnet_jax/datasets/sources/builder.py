"""What the TFDS builders have in common."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import tensorflow_datasets as tfds
from array_record.python.array_record_module import ArrayRecordReader

from roomnet_jax.datasets import example
from roomnet_jax.errors import RoomNetError


class RoomBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """A data set of `Example`s, read from the folder that TFDS calls the manual directory.

    The entry points under data/ register the names with TFDS, so the builders here skip that.
    """

    VERSION = tfds.core.Version("1.0.0")
    SPLITS: ClassVar[tuple[str, ...]] = ("train", "validation", "test")
    NEEDS: ClassVar[tuple[tuple[str, ...], ...]] = ()
    """Patterns of what the source folder must hold, for each form that it may take."""
    ALTERNATIVES: ClassVar[str] = ""
    """What someone without the source files can do."""

    def __init__(self, **kwargs: Any) -> None:
        # The default format, TFRecord, cannot be written without TensorFlow.
        super().__init__(**kwargs | {"file_format": kwargs.get("file_format") or "array_record"})

    def examples(self, source: Path, split: str) -> Iterator[example.Example]:
        """A builder gives these, or else its `records`."""
        raise NotImplementedError

    def records(self, source: Path, split: str) -> Iterator[dict[str, Any]]:
        return map(example.encode, self.examples(source, split))

    def features(self) -> tfds.features.FeaturesDict:
        return example.features(with_classes=self.version >= "1.1.0")

    def rooms(self, names: Sequence[str]) -> list[str]:
        """The room of each of a split's examples."""
        return list(names)

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(builder=self, description=self.__doc__, features=self.features())

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        source = Path(dl_manager.manual_dir) if self.NEEDS else Path()
        splits = {}
        for split in self.SPLITS:  # A small source may have nothing for one of them, and TFDS writes no empty split.
            records = self._generate_examples(source, split)
            if first := next(records, None):
                splits[split] = itertools.chain([first], records)
        if not splits:
            raise RoomNetError(f"{source} holds no usable example. {self.MANUAL_DOWNLOAD_INSTRUCTIONS}")
        return splits

    def _generate_examples(self, source: Path, split: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for record in self.records(source, split):
            yield record["name"], {key: value for key, value in record.items() if key in self.info.features}

    def damaged_shard(self) -> Path | None:
        """A file of the prepared set that is missing, or lacks some of its records."""
        for split in self.info.splits.values():
            for path, length in zip(split.filepaths, split.shard_lengths, strict=True):
                reader = ArrayRecordReader(str(path))
                if not reader.ok() or reader.num_records() != length:
                    return Path(path)
                reader.close()
        return None

    def check_source(self, source: Path | None) -> None:
        absent = ([name for name in form if source is None or not any(source.glob(name))] for form in self.NEEDS)
        if missing := min(absent, key=len, default=None):
            found = f"{source} has no {', '.join(missing)}" if source else "--source is missing"
            raise RoomNetError(f"Cannot prepare {self.name}: {found}. {self.MANUAL_DOWNLOAD_INSTRUCTIONS}")


def is_held_out(room: str, one_in: int) -> bool:
    """Whether a room belongs to validation. This depends on its name alone, so the split never moves."""
    return zlib.crc32(room.encode()) % one_in == 0
