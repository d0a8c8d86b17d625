"""A run's work folder belongs to one config, one state of the data, and one process at a time."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import jax
from flax import traverse_util
from jax.experimental import multihost_utils
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import buckets, files
from roomnet_jax.training import checkpoints

_WRITTEN_BY_A_RUN = ("checkpoints", "model")
_ADVICE = "Name another folder with --workdir."


def check(workdir: Path, config: ConfigDict) -> None:
    """Refuses a folder that holds the run of another config, or of other photos and labels."""
    _check_config(workdir, config)
    if recorded := _trained_on(workdir):
        for name, digest in _data_digests(config).items():
            if recorded.get(name) != digest:
                raise RoomNetError(f"The photos or labels in {name} have changed since {workdir} began. {_ADVICE}")


@contextlib.contextmanager
def claimed(workdir: Path, config: ConfigDict) -> Iterator[None]:
    """Keeps other runs out of the folder, and marks it as this one's."""
    is_leader = jax.process_index() == 0
    with _lock(workdir) if is_leader else contextlib.nullcontext():
        check(workdir, config)
        multihost_utils.sync_global_devices("checked")
        if is_leader and not (workdir / "config.json").exists():
            _record(workdir / "config.json", _settings(config))
        if is_leader and not _trained_on(workdir) and (digests := _data_digests(config)):
            _record(workdir / "data.json", digests)
        yield


def _lock(workdir: Path) -> contextlib.AbstractContextManager[Any]:
    """A bucket has no locks, so there it holds only for this machine."""
    folder = buckets.local(workdir)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return filelock.FileLock(folder / files.LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise RoomNetError(f"Another run is using {workdir} now. {_ADVICE}") from None


def _check_config(workdir: Path, config: ConfigDict) -> None:
    record = workdir / "config.json"
    if not record.exists():
        if found := [name for name in _WRITTEN_BY_A_RUN if (workdir / name).exists()]:
            raise RoomNetError(f"{workdir} holds a `{found[0]}` that is not this run's. {_ADVICE}")
        return
    try:
        old, new = dict(json.loads(record.read_bytes())), _settings(config)
    except (ValueError, TypeError) as error:
        raise RoomNetError(f"{record} is not the record of a run. {_ADVICE}") from error

    # A field that the config has dropped matters if it was switched on. A size shows when the checkpoint is read.
    fields = [key for key in old | new if key in new or old[key] is True]
    changed = [key for key in fields if old.get(key) != new.get(key) and key != "checkpoint_every"]
    if changed:
        changes = "; ".join(f"{key} was {old.get(key)}, now {new.get(key)}" for key in changed[:5])
        advice = f"{_ADVICE} To resume that run, give --config={record}."
        raise RoomNetError(f"{workdir} holds a run with another config: {changes}. {advice}")


def _settings(config: ConfigDict) -> dict[str, Any]:
    """All but `config.machine`, on which results do not depend."""
    settings = json.loads(config.to_json())
    del settings["machine"]
    return traverse_util.flatten_dict(settings, sep=".")


def _trained_on(workdir: Path) -> dict[str, str]:
    """The digests of the data behind the folder's checkpoints. Until it has one, the data may change."""
    recorded = files.read_record(workdir / "data.json")
    return recorded if recorded and checkpoints.has_any(workdir) else {}


def _data_digests(config: ConfigDict) -> dict[str, str]:
    """Of the user's labelled folders. A prepared data set does not change."""
    data = config.get("data", {})  # A user's own task may have none.
    names = {name for name, _ in data.get("train", ())} | set(data.get("validation", ()))
    return {name: catalogue.folder_digest(name) for name in sorted(names) if catalogue.is_folder(name)}


def _record(path: Path, content: dict[str, Any]) -> None:
    with files.replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=2), encoding="utf-8")
