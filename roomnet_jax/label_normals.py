"""Labels photos for the two papers' networks to learn from: python -m roomnet_jax.label_normals PHOTOS --out DIR"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tqdm

from roomnet_jax.datasets import model_labels
from roomnet_jax.errors import RoomNetError, run_command
from roomnet_jax.fitting.room import Steps, fit_room
from roomnet_jax.formats.photo_search import find_photos
from roomnet_jax.io import files, photos
from roomnet_jax.models.scene.model import SceneModel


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
        path = args.out.expanduser() / (files.digest(each.photo)[:32] + model_labels.SUFFIX)
        if not path.exists():
            photo = photos.shrink(photos.read_photo(each.photo), model_labels.KEPT_SIZE)
            model_labels.write(path, photo, labels(model, photo))
    return 0


def labels(model: SceneModel, photo: photos.Photo) -> dict[str, np.ndarray]:
    evidence = model(photo)
    box = fit_room(evidence, photo, steps=Steps(shell=False)).box.room
    return {
        "normals": evidence.normals,
        "room_normals": evidence.room.normals,
        "camera": evidence.camera.mean,
        "box": model_labels.box_numbers(box),
    }


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
