"""Labels photos for the published normal networks: python -m roomnet_jax.label_normals PHOTOS --out DIR"""

import argparse
import functools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import tqdm

from roomnet_jax import files, photos
from roomnet_jax.errors import RoomNetError, run_command
from roomnet_jax.normals import model_labelled
from roomnet_jax.normals.model_labelled import Labels
from roomnet_jax.photos import Photo
from roomnet_jax.results.finding import find_photos
from roomnet_jax.scene.model import SceneModel
from roomnet_jax.scene.network import SceneNetwork
from roomnet_jax.scene.shape import Architecture

_INPUT_SIZE = 224  # A prediction reads 352, and the mirror image too. The small networks need no such care.
_KEPT_SIZE = 448


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "python -m roomnet_jax.label_normals", description=__doc__, epilog="A second run resumes."
    )
    parser.add_argument("photos", type=Path, nargs="+", help="photos of rooms, or folders of them")
    parser.add_argument("--out", type=Path, required=True, help="the folder for --config.data.model_labelled.folder")
    args = parser.parse_args(arguments)

    found, problems = find_photos(args.photos)
    if problems:
        raise RoomNetError(problems[0])
    model = SceneModel.load()
    for each in tqdm.tqdm(found, unit="photo"):
        # Named by its content, a photo that is there twice cannot be both learnt and held back.
        path = args.out.expanduser() / (files.digest(each.photo)[:32] + model_labelled.SUFFIX)
        if not path.exists():
            photo = photos.shrink(photos.read_photo(each.photo), _KEPT_SIZE)
            model_labelled.write(path, photo, label(model, photo))
    return 0


def label(model: SceneModel, photo: Photo) -> Labels:
    height, width = photo.shape[:2]
    square = photos.resize(photo, (_INPUT_SIZE, _INPUT_SIZE))
    aspect = np.array([width / height], np.float32).clip(1 / 3, 3)
    return jax.device_get(_forward(model.shape, model.params, square, aspect))


@functools.partial(jax.jit, static_argnums=0)
def _forward(shape: Architecture, params: Any, square: Any, aspect: Any) -> Labels:
    said: Any = SceneNetwork(shape).apply({"params": params}, square[None], aspect)
    return Labels(said.normals[0], said.room.normals[0], said.camera[0])


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
