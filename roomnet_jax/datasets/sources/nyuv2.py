"""NYUv2's Kinect frames: normals from their depth, furniture from their classes, and a box where one fits both."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import cv2
import h5py
import numpy as np
import scipy.io
import tensorflow_datasets as tfds
from jaxtyping import Float, UInt8
from PIL import Image

from roomnet_jax.datasets.example import FURNITURE, ROOM, Example
from roomnet_jax.datasets.sources.builder import RoomBuilder, is_held_out
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.depth import normals_from_depth, room_from_depth
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.io.photos import Photo, read_photo, resize_ids

CAMERA = Camera(640, 480, focal=519.164, cx=324.582, cy=252.736)  # The focal length is the mean of fx and fy.
_MEASURED = np.s_[44:471, 40:601]  # The depth camera sees less than the colour camera.

_NAMES = (
    *("wall", "floor", "cabinet", "bed", "chair", "sofa", "table", "door", "window", "bookshelf", "picture", "counter"),
    *("blinds", "desk", "shelves", "curtain", "dresser", "pillow", "mirror", "floor mat", "clothes", "ceiling"),
    *("books", "refridgerator", "television", "paper", "towel", "shower curtain", "box", "whiteboard", "person"),
    *("night stand", "toilet", "sink", "lamp", "bathtub", "bag", "other structure", "other furniture", "other prop"),
)
"""The 40 classes, as the data set spells them. The last is also for pixels that nobody labelled."""
_OTHER_FURNITURE, _UNLABELLED = 38, 39
_GROUPS = {
    Class.WALL: ("wall",),
    Class.FLOOR: ("floor",),
    Class.CEILING: ("ceiling",),
    Class.DOOR: ("door",),
    Class.WINDOW: ("window", "blinds"),
    Class.CURTAIN: ("curtain", "shower curtain"),
    Class.PICTURE: ("picture", "whiteboard"),
    Class.MIRROR: ("mirror",),
    Class.RUG: ("floor mat",),
    Class.BED: ("bed",),
    Class.SEAT: ("chair", "sofa"),
    Class.TABLE: ("table", "desk", "night stand"),
    Class.STORAGE: ("cabinet", "bookshelf", "counter", "shelves", "dresser", "refridgerator"),
    Class.FIXTURE: ("toilet", "sink", "bathtub"),
    Class.PERSON: ("person",),
    0: ("pillow", "other furniture"),  # These may be part of a bed, a seat or a table.
}
_CLASS_OF = np.array(
    [next((key for key, names in _GROUPS.items() if name in names), Class.OTHER) for name in _NAMES], np.uint8
)
_OFFICIAL = "nyu_depth_v2_labeled.mat"


class Nyuv2(RoomBuilder, skip_registration=True):  # type: ignore[call-arg]
    """NYU Depth v2, by Silberman, Hoiem, Kohli and Fergus (ECCV 2012)."""

    VERSION = tfds.core.Version("1.1.0")
    SUPPORTED_VERSIONS: ClassVar = [tfds.core.Version("1.0.0")]  # It has no classes.
    NEEDS = ((_OFFICIAL, "splits.mat"), ("index.csv", "rgb", "depth", "labels40"))
    MANUAL_DOWNLOAD_INSTRUCTIONS = (
        f"The source is a folder with the official {_OFFICIAL} and splits.mat, "
        "or a folder of frames: index.csv, rgb/, depth/ and labels40/."
    )

    def examples(self, source: Path, split: str) -> Iterator[Example]:
        return (_official if (source / _OFFICIAL).exists() else _frames)(source, split)

    def rooms(self, names: Sequence[str]) -> list[str]:
        """Runs of frames, each of whole rooms. A gap of one or two may be frames that a partial copy lacks."""
        frames = np.sort(np.array(names, int))
        starts = frames[np.diff(frames, prepend=-np.inf) > 3]
        return [f"{starts[starts <= int(name)][-1]:04}" for name in names]


def _official(source: Path, split: str) -> Iterator[Example]:
    tests = set(scipy.io.loadmat(source / "splits.mat")["testNdxs"].ravel().tolist())
    with h5py.File(source / _OFFICIAL) as file:
        classes = np.full(2**16, _OTHER_FURNITURE, np.uint8)
        classes[0] = _UNLABELLED
        for number, name in enumerate(np.ravel(file.get("names", [])), start=1):
            if (text := "".join(map(chr, np.ravel(file[name])))) in _NAMES:
                classes[number] = _NAMES.index(text)
        frames = range(1, len(file["images"]) + 1)
        for frame, frame_split in zip(frames, _splits((frame, frame in tests) for frame in frames), strict=True):
            if frame_split == split:
                # MATLAB's axes are reversed. Rotating in place of transposing would mirror the room.
                image, filled, raw = (file[key][frame - 1].T for key in ("images", "depths", "rawDepths"))
                labels = file["labels"][frame - 1].T if "labels" in file else np.zeros(raw.shape, int)
                yield _example(f"{frame:04}", np.ascontiguousarray(image), filled * (raw > 0), classes[labels])


def _frames(source: Path, split: str) -> Iterator[Example]:
    rows = read_index(source / "index.csv")
    for (frame, _, max_depth), row_split in zip(rows, _splits(row[:2] for row in rows), strict=True):
        if row_split == split:
            name = f"{frame:04}"
            levels, classes = (np.asarray(Image.open(source / f / f"{name}.png")) for f in ("depth", "labels40"))
            depth = (levels + 0.5) / 255 * max_depth
            yield _example(name, read_photo(source / "rgb" / f"{name}.jpg"), depth, classes)


def read_index(path: Path) -> list[tuple[int, bool, float]]:
    """Each frame in order, whether it is for testing, and its greatest depth."""
    lines = path.read_text(encoding="utf-8-sig").lower().splitlines()
    table = csv.reader(lines, delimiter=";" if ";" in lines[0] else ",")
    header, rows = [name.strip() for name in next(table)], []
    for cells in (each for each in table if "".join(each).strip()):
        row = dict(zip(header, map(str.strip, cells), strict=False))
        try:
            is_test = {"train": False, "test": True}[row["split"]]
            rows.append((int(row["frame"]), is_test, float(row["max_depth_m"].replace(",", "."))))
        except (KeyError, ValueError) as error:
            needs = "a frame, a split of train or test, and a max_depth_m, under a header with those names"
            raise RoomNetError(f"{path}, line {table.line_num}: it needs {needs}.") from error
    return sorted(rows)


def _splits(frames: Iterable[tuple[int, bool]]) -> Iterator[str]:
    """The split of each (frame, is_test). A room's frames are consecutive, so each training run is whole rooms."""
    run = "start"
    for frame, is_test in frames:
        if is_test:
            run = f"{frame:04}"
            yield "test"
        else:
            yield "validation" if is_held_out(run, one_in=8) else "train"


def _example(
    name: str, image: Photo, depth: Float[np.ndarray, "480 640"], classes: UInt8[np.ndarray, "480 640"]
) -> Example:
    measured = np.zeros(depth.shape, np.float32)
    measured[_MEASURED] = depth[_MEASURED]
    normals = normals_from_depth(measured, CAMERA)
    groups = ("floor", "floor mat"), ("ceiling",), ("wall", "picture", "whiteboard")
    ids = Surface.FLOOR, Surface.CEILING, Surface.FRONT_WALL
    surfaces = np.select([_is_any(classes, group) for group in groups], ids).astype(np.uint8)
    is_room = _is_any(classes, ("wall", "floor", "ceiling", "door", "window"))
    furniture = np.select([is_room, classes != _UNLABELLED], [ROOM, FURNITURE]).astype(np.uint8)

    small_depth, small_surfaces = (resize_ids(each, normals.shape[1::-1]) for each in (measured, surfaces))
    maps: Any = {"furniture": furniture, "normals": normals, "depth": measured, "classes": _grouped(classes)}
    if room := room_from_depth(CAMERA, small_depth, normals, small_surfaces, np.abs(normals).sum(-1) > 0):
        return Example.of_room(name, image, room, **maps)
    return Example(name, image, CAMERA, surfaces=surfaces, **maps)


def _is_any(classes: UInt8[np.ndarray, "480 640"], names: tuple[str, ...]) -> np.ndarray:
    return np.isin(classes, [_NAMES.index(name) for name in names])


def _grouped(classes: UInt8[np.ndarray, "480 640"]) -> UInt8[np.ndarray, "480 640"]:
    """Unlabelled pixels run in thin lines between objects and round the border. A solid patch of them is a prop."""
    unlabelled = classes == _UNLABELLED
    solid = cv2.morphologyEx(unlabelled[9:-9, 9:-9].astype(np.uint8), cv2.MORPH_OPEN, np.ones((11, 11), np.uint8))
    return np.where(unlabelled & (np.pad(solid, 9) == 0), np.uint8(0), _CLASS_OF[classes])
