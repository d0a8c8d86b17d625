"""Labels photos for the published normal networks: python -m roomnet_jax.label_normals PHOTOS --out DIR"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import tqdm

from roomnet_jax import files, photos
from roomnet_jax.errors import RoomNetError, run_command
from roomnet_jax.normals import model_labelled
from roomnet_jax.normals.model_labelled import Labels
from roomnet_jax.results.finding import find_photos
from roomnet_jax.scene.model import SceneModel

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
            said = model.outputs(photo)
            model_labelled.write(path, photo, Labels(said["normals"], said["room_normals"], said["camera"]))
    return 0


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
