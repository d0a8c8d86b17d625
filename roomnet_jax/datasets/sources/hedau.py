"""Hedau's photos. Their labels are masks, so a box is fitted to each to give its type and keypoints."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import scipy.io

from roomnet_jax.datasets.example import FURNITURE, ROOM, Example
from roomnet_jax.datasets.sources.builder import RoomBuilder, is_held_out
from roomnet_jax.fitting.box import fit_to_mask
from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.formats.consistency import name_walls
from roomnet_jax.io.photos import read_photo

_FLOOR, _CEILING, _WALLS_FROM_LEFT, _OBJECT = 1, 5, (4, 2, 3), 6


class Hedau(RoomBuilder, skip_registration=True):  # type: ignore[call-arg]
    """314 photos with layout masks, by Hedau, Hoiem and Forsyth (ICCV 2009)."""

    NEEDS = (("Images", "traintestind.mat"),)
    MANUAL_DOWNLOAD_INSTRUCTIONS = (
        "The source is Hedau's `groundtruth` folder: Images/, traintestind.mat, *_labels.mat."
    )

    def rooms(self, names: Sequence[str]) -> list[str]:
        return [_series(name) for name in names]

    def examples(self, source: Path, split: str) -> Iterator[Example]:
        # The official indices count from 1 into the names sorted case-sensitively.
        names = sorted(path.name for path in (source / "Images").glob("[!.]*.jpg"))
        indices = scipy.io.loadmat(source / "traintestind.mat")["testind" if split == "test" else "trainind"]
        for name in (names[index - 1] for index in indices.ravel()):
            stem = Path(name).stem
            if split == "test" or is_held_out(_series(stem), one_in=5) == (split == "validation"):
                image, labels = read_photo(source / "Images" / name), scipy.io.loadmat(source / f"{stem}_labels.mat")
                # Two-wall rooms use any two of the wall ids, and 0 and 6 both mark gaps.
                surfaces = name_walls(labels["fields"], _WALLS_FROM_LEFT, _FLOOR, _CEILING)
                furniture = np.select([labels["labels"] == _OBJECT, labels["labels"] > 0], [FURNITURE, ROOM])
                room = fit_to_mask(surfaces, surfaces.shape[::-1], find_segments(image)).room
                yield Example.of_room(stem, image, room, surfaces=surfaces, furniture=furniture.astype(np.uint8))


def _series(stem: str) -> str:
    """Photos of one room have names that differ in the last two digits, or Flickr numbers that start alike."""
    return stem[:4] if stem[:4].isdigit() else re.sub(r"\d{1,2}(_c)?$", "", stem)
