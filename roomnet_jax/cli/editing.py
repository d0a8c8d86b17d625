"""What the commands `repaint`, `refloor` and `stage` share: finding the result, and saving the new picture."""

import argparse
import functools
import io
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import tqdm
from PIL import Image

import roomnet_jax
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import layout_json
from roomnet_jax.formats.photo_search import find_photos
from roomnet_jax.formats.reasons import ALARMS
from roomnet_jax.io.files import replacing
from roomnet_jax.io.photos import Photo
from roomnet_jax.measuring.given import LENGTHS
from roomnet_jax.results.result import Result

_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".webp": "WEBP"}
_EDITED = re.compile(r"_(repainted|refloored|staged)(_\d+)?$")


def edit(args: argparse.Namespace, ending: str, change: Callable[[Result], Photo]) -> int:
    """It never writes over a file."""
    source, out = args.source, args.out
    if source.is_dir() and not (source / layout_json.NAME).exists():
        return _edit_folder(args, ending, change)
    if out and out.exists():
        raise _exists(out)
    if out and out.suffix.lower() not in _FORMATS:
        raise RoomNetError(f"--out names a file that ends in one of: {', '.join(_FORMATS)}.")
    content = _edited(source, args, change, _FORMATS[out.suffix.lower()] if out else "JPEG")
    print(f"The picture is in {_write_new(content, [out] if out else _names(source, ending, Path()))}")
    return 0


def _edit_folder(args: argparse.Namespace, ending: str, change: Callable[[Result], Photo]) -> int:
    """Its photos or, where it has none, its results. One that fails does not stop the rest."""
    folder, out = args.source, args.out or Path(ending)
    if args.photo or getattr(args, "distance", None) or getattr(args, "touch_ups", None):
        raise RoomNetError("--photo, --distance, --add and --remove are for one photo at a time.")
    if out.suffix.lower() in _FORMATS or out.is_file():
        raise RoomNetError("For a folder of photos, --out names a folder.")
    sources = [each.photo for each in find_photos([folder])[0] if not _EDITED.search(each.photo.stem)]
    sources = sources or sorted(path.parent for path in folder.rglob(layout_json.NAME))
    if not sources:
        raise RoomNetError(f"{folder} holds no photos and no results.")
    failures = 0
    for source in tqdm.tqdm(sources, unit="photo", disable=None):
        try:
            names = _names(source, ending, out / source.parent.relative_to(folder))
            _write_new(_edited(source, args, change, "JPEG"), names)
        except RoomNetError as error:
            failures += 1
            tqdm.tqdm.write(f"roomnet: {source}: {str(error).removeprefix(f'{source}: ')}", sys.stderr)
    print(f"{len(sources) - failures} of {len(sources)} pictures are in {out}")
    return int(failures > 0)


def _edited(source: Path, args: argparse.Namespace, change: Callable[[Result], Photo], file_format: str) -> bytes:
    result = _result(source, args)
    Image.fromarray(change(result)).save(content := io.BytesIO(), file_format, quality=95, compress_level=1)
    for code in result.warnings:
        if code in ALARMS:
            tqdm.tqdm.write(f"roomnet: {source}: {ALARMS[code]}", sys.stderr)
    return content.getvalue()


def _result(source: Path, args: argparse.Namespace) -> Result:
    lengths: dict[str, Any] = {name: getattr(args, name, None) for name in LENGTHS}
    if source.is_dir():
        result = roomnet_jax.load_result(source, args.photo)
        return result.rescaled(**lengths) if any(each is not None for each in lengths.values()) else result
    set_up_jax()
    return roomnet_jax.predict(source, **lengths)


@functools.cache
def set_up_jax() -> None:
    from roomnet_jax import compilation  # Here, since furnishing a saved result needs no JAX.

    compilation.cache_on_disk()
    compilation.keep_to_cpu()


def _names(source: Path, ending: str, folder: Path) -> Iterator[Path]:
    stem = f"{source.resolve().name if source.is_dir() else source.stem}_{ending}"
    yield folder / f"{stem}.jpg"
    yield from (folder / f"{stem}_{number}.jpg" for number in itertools.count(2))


def _write_new(content: bytes, paths: Iterable[Path]) -> Path:
    """To the first path that is free. Creating the file is what claims it, so two commands never share one."""
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        with replacing(path) as partial:
            partial.write_bytes(content)
        return path
    raise _exists(path)


def _exists(path: Path) -> RoomNetError:
    return RoomNetError(f"{path} exists. Name a new file with --out, or delete that one.")
