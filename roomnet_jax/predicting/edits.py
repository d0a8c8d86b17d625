"""What `roomnet repaint` and `roomnet refloor` share: finding the result, and saving the new picture."""

import argparse
import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image

import roomnet_jax
from roomnet_jax import compilation
from roomnet_jax.errors import RoomNetError
from roomnet_jax.files import replacing
from roomnet_jax.photos import Photo
from roomnet_jax.results.known import LENGTHS
from roomnet_jax.results.reasons import DOUBTS
from roomnet_jax.results.result import Result

_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".webp": "WEBP"}


def edit(args: argparse.Namespace, ending: str, change: Callable[[Result], Photo]) -> int:
    """It never writes over a file."""
    lengths: dict[str, Any] = {name: getattr(args, name, None) for name in LENGTHS}
    source = args.source
    stem = source.resolve().name if source.is_dir() else source.stem
    names = (Path(f"{stem}_{ending}{f'_{number}' * (number > 1)}.jpg") for number in itertools.count(1))
    out = args.out or next(name for name in names if not name.exists())
    if out.exists():
        raise RoomNetError(f"{out} exists. Name a new file with --out, or delete that one.")
    if out.suffix.lower() not in _FORMATS:
        raise RoomNetError(f"--out names a file that ends in one of: {', '.join(_FORMATS)}.")

    if source.is_dir():
        result = roomnet_jax.load_result(source, args.photo)
        result = result.rescaled(**lengths) if any(each is not None for each in lengths.values()) else result
    else:
        compilation.cache_on_disk()
        compilation.keep_to_cpu()
        result = roomnet_jax.predict(source, **lengths)
    picture = change(result)
    for code in set(result.warnings) & DOUBTS.keys():
        print(f"roomnet: {source}: {DOUBTS[code]}", file=sys.stderr)
    with replacing(out) as partial:
        Image.fromarray(picture).save(partial, _FORMATS[out.suffix.lower()], quality=95, compress_level=1)
    print(f"The picture is in {out}")
    return 0
