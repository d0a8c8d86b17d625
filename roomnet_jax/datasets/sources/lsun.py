"""The LSUN room layout set, from its official files. Its test photos have no answers, so they are left out."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.io
from scipy.optimize import linear_sum_assignment

from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.sources.builder import RoomBuilder
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.room_types import ROOM_TYPES
from roomnet_jax.photos import opened


class Lsun(RoomBuilder, skip_registration=True):  # type: ignore[call-arg]
    """4,394 photos with room types and keypoints, from the LSUN room layout challenge (Zhang et al. 2015)."""

    SPLITS = ("train", "validation")
    NEEDS = (("training.mat", "validation.mat", "images", "layout_seg"),)
    MANUAL_DOWNLOAD_INSTRUCTIONS = (
        "LSUN's site is down, so the source is your own copy: a folder with training.mat, validation.mat, "
        "images/NAME.jpg and layout_seg/NAME.mat."
    )
    ALTERNATIVES = (
        "Without LSUN, add `:quick` to the config's name to train a narrow network on rendered rooms, "
        "with no download, or `:hedau` to train on Hedau."
    )

    def examples(self, source: Path, split: str) -> Iterator[Example]:
        index = source / ("training.mat" if split == "train" else "validation.mat")
        [records] = (value for key, value in scipy.io.loadmat(index, squeeze_me=True).items() if key[0] != "_")
        for record in np.atleast_1d(records):
            name, room_type = str(record["image"]), int(record["type"])
            path = source / "images" / f"{name}.jpg"
            with opened(path) as file:  # MATLAB, which made the labels, ignores EXIF rotation.
                image, is_plain = np.asarray(file.convert("RGB")), (file.format, file.mode) == ("JPEG", "RGB")
            points = np.array(record["point"], float) - 1
            if room_type not in range(len(ROOM_TYPES)) or points.shape != (ROOM_TYPES[room_type].size, 2):
                raise RoomNetError(f"{index}: {name} has type {room_type} and points of shape {points.shape}.")
            layout = Layout.from_keypoints(image.shape[1], image.shape[0], room_type, points)
            regions = scipy.io.loadmat(source / "layout_seg" / f"{name}.mat")["layout"]
            jpeg = path.read_bytes() if is_plain else None
            yield Example(
                name, image, layout=layout, surfaces=_name_regions(regions.astype(np.uint8), layout), jpeg=jpeg
            )


def _name_regions(regions: Ids, layout: Layout) -> Ids:
    """LSUN's region ids carry no meaning, so each takes the name of the surface that it is matched with."""
    drawn = layout.draw((regions.shape[1], regions.shape[0]))
    ids = np.unique(regions[regions > 0])
    overlaps = np.array([np.bincount(drawn[regions == region], minlength=6)[1:] for region in ids])
    matched, surfaces = linear_sum_assignment(overlaps, maximize=True)
    names = np.zeros(256, np.uint8)
    names[ids[matched]] = surfaces + 1
    return names[regions]
