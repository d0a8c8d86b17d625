"""The LSUN room layout set, official or relabelled. Its test photos have no answers, so they are left out."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
import scipy.io
import tensorflow_datasets as tfds
from scipy.optimize import linear_sum_assignment

from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.sources.builder import RoomBuilder
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.room_types import ROOM_TYPES
from roomnet_jax.io.photos import opened, resize_ids, size_of

_INDEX = {"train": "training.mat", "validation": "validation.mat"}
_RELABELLED = {"train": "surface_relabel/train", "validation": "surface_relabel/val"}
_CHECKED_SIZE = (128, 128)
_MOST_MISFIT = 0.1


class Lsun(RoomBuilder, skip_registration=True):  # type: ignore[call-arg]
    """4,394 photos with room types and keypoints, from the LSUN room layout challenge (Zhang et al. 2015)."""

    VERSION = tfds.core.Version("1.0.1")
    SUPPORTED_VERSIONS: ClassVar = [tfds.core.Version("1.0.0")]  # Its points are half a pixel off, and unchecked.
    SPLITS = ("train", "validation")
    NEEDS = ((*_INDEX.values(), *_RELABELLED.values()), (*_INDEX.values(), "images", "layout_seg"))
    MANUAL_DOWNLOAD_INSTRUCTIONS = (
        "The source is a folder with training.mat, validation.mat and the unpacked LSUN2016_surface_relabel.zip. "
        "LSUN's site is down, and https://github.com/leVirve/lsun-room#dataset links all three. "
        "The official images/ and layout_seg/ can take the place of surface_relabel/."
    )
    ALTERNATIVES = (
        "Without LSUN, add `:quick` to the config's name to train a narrow network on rendered rooms, "
        "with no download; `:houses` for the whole recipe on a stand-in that you can make; or `:hedau` for Hedau."
    )

    def examples(self, source: Path, split: str) -> Iterator[Example]:
        index = source / _INDEX[split]
        photos, masks = source / "images", source / "layout_seg"
        if not (photos.exists() and masks.exists()):
            photos = masks = source / _RELABELLED[split]

        [records] = (value for key, value in scipy.io.loadmat(index, squeeze_me=True).items() if key[0] != "_")
        doubtful = []
        for record in np.atleast_1d(records):
            name = str(record["image"])
            path = photos / f"{name}.jpg"
            with opened(path) as file:  # MATLAB, which made the labels, ignores EXIF rotation.
                image = np.asarray(file.convert("RGB"))
                is_plain = (file.format, file.mode) == ("JPEG", "RGB")
            with (masks / f"{name}.mat").open("rb") as mask:
                regions = scipy.io.loadmat(mask)["layout"].astype(np.uint8)

            misfits = {layout: _misfit(layout, regions) for layout in _readings(record, index)}
            layout = min(misfits, key=misfits.__getitem__)
            if misfits[layout] > _MOST_MISFIT:
                doubtful.append(name)
            layout = layout.resized(size_of(image))
            jpeg = path.read_bytes() if is_plain else None
            yield Example(name, image, layout=layout, surfaces=_name_regions(regions, layout), jpeg=jpeg)

        if doubtful:  # They stay, since published scores are over every record.
            count = f"{len(doubtful)} of {np.size(records)} records"
            warnings.warn(f"{index}: points and mask disagree in {count}: {', '.join(doubtful[:10])}", stacklevel=1)


def _readings(record: np.void, index: Path) -> list[Layout]:
    """The layouts that a record may mean. Some of type 1 have points 2 and 3 the wrong way round."""
    room_type = int(record["type"])
    height, width = map(int, record["resolution"])
    points = np.array(record["point"], float) - 0.5  # LSUN's 0 is the picture's edge, and ours is a pixel's centre.
    if room_type not in range(len(ROOM_TYPES)) or points.shape != (ROOM_TYPES[room_type].size, 2):
        raise RoomNetError(f"{index}: {record['image']} has type {room_type} and points of shape {points.shape}.")
    orders = [points, points[[0, 2, 1, 3, 4, 5]]] if room_type == 1 else [points]
    return [Layout.from_keypoints(width, height, room_type, each) for each in orders]


def _misfit(layout: Layout, regions: Ids) -> float:
    """About the share of the picture where each surface differs from the region most like it.

    Points in the wrong order make surfaces overlap. Drawing them together would hide that, so each is filled alone.
    """
    masks = resize_ids(regions, _CHECKED_SIZE) == np.unique(regions)[:, None, None]
    surfaces = [polygons.fill(each, *_CHECKED_SIZE) for each in layout.resized(_CHECKED_SIZE).surfaces.values()]
    # A pixel on the wrong side of an edge is counted by both of its surfaces.
    return sum(np.mean(masks != surface, (1, 2)).min() for surface in surfaces) / 2


def _name_regions(regions: Ids, layout: Layout) -> Ids:
    """The official region ids carry no meaning, so each takes the name of the surface that it is matched with."""
    drawn = layout.draw((regions.shape[1], regions.shape[0]))
    ids = np.unique(regions[regions > 0])
    overlaps = np.array([np.bincount(drawn[regions == region], minlength=6)[1:] for region in ids])
    matched, surfaces = linear_sum_assignment(overlaps, maximize=True)
    names = np.zeros(256, np.uint8)
    names[ids[matched]] = surfaces + 1
    return names[regions]
