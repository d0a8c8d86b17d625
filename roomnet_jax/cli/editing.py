"""What `roomnet repaint` and `roomnet refloor` share: finding the result, and saving the new picture."""

import argparse
import io
import itertools
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from PIL import Image

import roomnet_jax
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.reasons import ALARMS
from roomnet_jax.io.files import replacing
from roomnet_jax.io.photos import Photo
from roomnet_jax.measuring.given import LENGTHS
from roomnet_jax.results.result import Result

_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".webp": "WEBP"}


def edit(args: argparse.Namespace, ending: str, change: Callable[[Result], Photo]) -> int:
    """It never writes over a file."""
    source, out = args.source, args.out
    if out and out.exists():
        raise _exists(out)
    if out and out.suffix.lower() not in _FORMATS:
        raise RoomNetError(f"--out names a file that ends in one of: {', '.join(_FORMATS)}.")

    result = _result(args)
    picture = Image.fromarray(change(result))
    for code in result.warnings:
        if code in ALARMS:
            print(f"roomnet: {source}: {ALARMS[code]}", file=sys.stderr)
    picture.save(content := io.BytesIO(), _FORMATS[out.suffix.lower()] if out else "JPEG", quality=95, compress_level=1)
    stem = f"{source.resolve().name if source.is_dir() else source.stem}_{ending}"
    names = itertools.chain([f"{stem}.jpg"], (f"{stem}_{number}.jpg" for number in itertools.count(2)))
    print(f"The picture is in {_write_new(content.getvalue(), [out] if out else map(Path, names))}")
    return 0


def _result(args: argparse.Namespace) -> Result:
    lengths: dict[str, Any] = {name: getattr(args, name, None) for name in LENGTHS}
    if args.source.is_dir():
        result = roomnet_jax.load_result(args.source, args.photo)
        return result.rescaled(**lengths) if any(each is not None for each in lengths.values()) else result

    from roomnet_jax import compilation  # Here, since a saved result needs no JAX.

    compilation.cache_on_disk()
    compilation.keep_to_cpu()
    return roomnet_jax.predict(args.source, **lengths)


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
