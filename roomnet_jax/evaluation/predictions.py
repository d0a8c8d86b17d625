"""Where the answers to be scored come from: a model, or a folder of anyone's files."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from roomnet_jax.datasets.example import Example
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation.scores import Prediction
from roomnet_jax.formats import label_files
from roomnet_jax.formats.normal_pictures import read_normals
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.io import photos
from roomnet_jax.results.result import Result


class Answer(NamedTuple):
    layout: Prediction | None = None
    normals: Normals | None = None
    depth: Float[np.ndarray, "height width"] | None = None
    """In metres, with 0 for unknown."""
    classes: Ids | None = None


def from_result(result: Result, example: Example) -> Answer:
    """Only the maps that the example has labels for are worked out."""
    maps = (getattr(result, name) if getattr(example, name).any() else None for name in Answer._fields[1:])
    return Answer(Prediction(result.surface_ids(), result.layout), *maps)


def from_folder(folder: Path, example: Example) -> Answer:
    """From the files that `roomnet predict` writes in NAME/. NAME.png may stand for NAME/surfaces.png."""
    size, own = photos.size_of(example.image), folder / example.name

    def read(path: Path, reader: Any) -> Any:
        return reader(path, size) if path.exists() else None

    layout = read(own / "layout.json", label_files.read_layout)
    surfaces = own / "surfaces.png" if (own / "surfaces.png").exists() else folder / f"{example.name}.png"
    ids = read(surfaces, _read_regions)
    answer = Answer(
        layout=Prediction(ids, layout) if ids is not None else layout and Prediction.of(layout),
        normals=read(own / "normals.png", read_normals),
        depth=read(own / "depth.png", label_files.read_depth),
        classes=read(own / "classes.png", label_files.read_mask),
    )
    if all(part is None for part in answer):
        raise RoomNetError(f"{folder} has no prediction for {example.name}.")
    return answer


def _read_regions(path: Path, size: tuple[int, int]) -> Ids:
    """A mask of any size is stretched over the photo, as in the LSUN toolkit."""
    with photos.opened(path) as image:
        own_size = image.size
    return photos.resize_ids(label_files.read_mask(path, own_size), size)
