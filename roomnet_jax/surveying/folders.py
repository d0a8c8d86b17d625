"""Writes a survey's files. It replaces an earlier survey of the same pictures, unless a person has changed that."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path

from roomnet_jax.formats.result_folders import place_digest
from roomnet_jax.io import files
from roomnet_jax.surveying.result import Survey

_RECORD = ".roomnet-room.json"
_FILES = ("room.json", "plan.svg", "plan.dxf", "quote.csv", "room.glb")


def write(survey: Survey, sources: Sequence[Path], wanted: Path) -> Path:
    """Returns the folder, which is `wanted` or else that name with a number."""
    contents = {name: make() for name, make in survey.contents().items()}
    places = sorted(map(place_digest, sources))
    names = itertools.chain([wanted], (wanted.with_name(f"{wanted.name}_{number}") for number in itertools.count(2)))
    folder = next(each for each in names if _claims(each, places))

    for name in _FILES:
        if name in contents:
            with files.replacing(folder / name) as partial:
                partial.write_bytes(contents[name])
        else:
            (folder / name).unlink(missing_ok=True)
    with files.replacing(folder / _RECORD) as partial:
        partial.write_text(json.dumps({"places": places} | {name: files.digest(folder / name) for name in contents}))
    return folder


def _claims(folder: Path, places: list[str]) -> bool:
    """Creating a folder is what claims it, so two commands never share a new one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.mkdir()
    except FileExistsError:
        record = files.read_record(folder / _RECORD)
        is_unchanged = all(files.digest(folder / name) in ("", record.get(name)) for name in _FILES)
        return record.get("places") == places and is_unchanged
    return True
