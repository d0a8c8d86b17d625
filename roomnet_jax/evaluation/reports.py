"""Self-contained HTML pages of pictures and tables. Every text that goes in is escaped."""

import base64
import html
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from roomnet_jax.errors import RoomNetError
from roomnet_jax.export.overlay import tint
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.io.files import replacing
from roomnet_jax.io.photos import Photo, shrink, to_jpeg

_SIGNATURE = b'<!doctype html><meta charset="utf-8"><meta name="generator" content="roomnet-jax">'
_STYLE = (
    "body{font:15px system-ui;margin:2em}table{border-collapse:collapse}td,th{padding:.2em .7em;text-align:right;"
    "border-bottom:1px solid #ccc}figure{display:inline-block;vertical-align:top;margin:.5em;max-width:650px}"
    "figure img{margin-right:4px}"
)
_PICTURE_SIZE = 320


def heading(text: str) -> str:
    return f"<h2>{html.escape(text)}</h2>"


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + row("th", header) + "".join(row("td", cells) for cells in rows) + "</table>"


def figure(caption: str, photo: Photo | None = None, *masks: Ids) -> str:
    """The photo once for each mask, with that mask drawn over it."""
    if photo is None:
        return pictures(caption, [])
    small = shrink(photo, _PICTURE_SIZE)
    resized = (Image.fromarray(mask).resize(small.shape[1::-1], Image.Resampling.NEAREST) for mask in masks)
    return pictures(caption, [tint(small, np.asarray(ids), 0.45) for ids in resized])


def pictures(caption: str, row: Iterable[Photo]) -> str:
    tags = ""
    for picture in row:
        jpeg = to_jpeg(picture, 85)
        tags += f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
    return f"<figure>{tags}<figcaption>{html.escape(caption)}</figcaption></figure>"


def check_writable(path: Path) -> None:
    """A page may replace an earlier page, and nothing else."""
    try:
        tempfile.TemporaryFile(dir=next(each for each in path.absolute().parents if each.exists())).close()
    except OSError as error:
        raise RoomNetError(f"Cannot write {path}: {error.strerror}. Name another file with --report.") from error
    if path.exists():
        with path.open("rb") as file:
            if file.read(len(_SIGNATURE)) != _SIGNATURE:
                raise RoomNetError(
                    f"{path} exists, and this command did not write it. Name another file with --report."
                )


def write_page(path: Path, title: str, parts: Iterable[str]) -> None:
    check_writable(path)
    text = f"<title>{html.escape(title)}</title><style>{_STYLE}</style><h1>{html.escape(title)}</h1>" + "\n".join(parts)
    with replacing(path) as partial:
        partial.write_bytes(_SIGNATURE + text.encode(errors="replace"))
