"""Writes a photo's folder of results, whole or not at all."""

import contextlib
import json
import shutil
import time
import uuid
from pathlib import Path

from roomnet_jax.formats.result_folders import FILES, RECORD, edited_files, place_digest, record_of
from roomnet_jax.io.files import digest
from roomnet_jax.results import summary
from roomnet_jax.results.contents import contents
from roomnet_jax.results.result import Result

_STAGING, _ASIDE = ".roomnet-", "-aside"
_ABANDONED_AFTER = 3600  # seconds


def write(result: Result, photo: Path, content: str, folder: Path, settings: str, all_maps: bool) -> None:
    """Writes a result in place of the folder's last, and leaves any other file in it alone.

    `content` and `settings` are digests of the photo, and of all else that the result depends on.
    """
    stage = folder.with_name(f"{_STAGING}{uuid.uuid4().hex[:12]}")
    stage.mkdir(parents=True)
    aside = stage.with_name(stage.name + _ASIDE) / folder.name  # The folder's name may be too long to add to.
    try:
        for name, make in contents(result, all_maps).items():
            (stage / name).write_bytes(make())
        record = {"place": place_digest(photo), "photo": content, "settings": settings, "row": summary.row_of(result)}
        (stage / RECORD).write_text(json.dumps(record | {file.name: digest(file) for file in stage.iterdir()}))
        if not folder.exists():
            stage.rename(folder)
        elif not edited_files(folder):
            aside.parent.mkdir()
            folder.rename(aside)
    finally:
        if aside.exists():
            _finish_update(aside)
        shutil.rmtree(stage, ignore_errors=True)


def _finish_update(aside: Path) -> None:
    """Moves the staged files into a folder that was set aside for this, and puts it back. It can be repeated."""
    stage = aside.parent.with_name(aside.parent.name.removesuffix(_ASIDE))
    if new := record_of(stage):
        for outdated in (record_of(aside).keys() & FILES) - new.keys():
            (aside / outdated).unlink(missing_ok=True)
    for file in stage.glob("*"):
        file.replace(aside / file.name)
    aside.rename(stage.with_name(aside.name))
    aside.parent.rmdir()


def recover(parent: Path) -> None:
    """Finishes or clears what a killed run left."""
    pattern = _STAGING + "[0-9a-f]" * 12
    for aside in parent.glob(f"{pattern}{_ASIDE}/*"):
        _finish_update(aside)
    for stage in parent.glob(pattern):
        with contextlib.suppress(OSError):  # Another run may be using it.
            if time.time() - stage.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(stage)
