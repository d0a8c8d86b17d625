"""NYUv2's Kinect frames: normals from their depth, furniture from their classes, and a box where one fits both."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import h5py
import numpy as np
import scipy.io
from jaxtyping import Float, UInt8
from PIL import Image

from roomnet_jax.datasets.builder import RoomBuilder, is_held_out
from roomnet_jax.datasets.example import FURNITURE, ROOM, Example
from roomnet_jax.formats.photos import Photo, read_photo
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.depth import normals_from_depth, room_from_depth
from roomnet_jax.geometry.room_types import Surface

CAMERA = Camera(640, 480, focal=519.164, cx=324.582, cy=252.736)  # The focal length is the mean of fx and fy.
_MEASURED = np.s_[44:471, 40:601]  # The depth camera sees less than the colour camera.

_CLASSES = {
    "wall": 0,
    "floor": 1,
    "door": 7,
    "window": 8,
    "picture": 10,
    "floor mat": 19,
    "ceiling": 21,
    "whiteboard": 29,
}
"""The names that matter here, and their numbers among the 40 classes, counted from 0."""
_WALL, _FLOOR, _DOOR, _WINDOW, _PICTURE, _MAT, _CEILING, _WHITEBOARD = _CLASSES.values()
_OTHER, _UNLABELLED = 38, 39
_OFFICIAL = "nyu_depth_v2_labeled.mat"


class Nyuv2(RoomBuilder, skip_registration=True):  # type: ignore[call-arg]
    """NYU Depth v2, by Silberman, Hoiem, Kohli and Fergus (ECCV 2012)."""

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
        classes = np.full(2**16, _OTHER, np.uint8)
        classes[0] = _UNLABELLED
        for number, name in enumerate(np.ravel(file.get("names", [])), start=1):
            classes[number] = _CLASSES.get("".join(map(chr, np.ravel(file[name]))), _OTHER)
        frames = range(1, len(file["images"]) + 1)
        for frame, frame_split in zip(frames, _splits((frame, frame in tests) for frame in frames), strict=True):
            if frame_split == split:
                # MATLAB's axes are reversed. Rotating in place of transposing would mirror the room.
                image, filled, raw = (file[key][frame - 1].T for key in ("images", "depths", "rawDepths"))
                labels = file["labels"][frame - 1].T if "labels" in file else np.zeros(raw.shape, int)
                yield _example(f"{frame:04}", np.ascontiguousarray(image), filled * (raw > 0), classes[labels])


def _frames(source: Path, split: str) -> Iterator[Example]:
    with (source / "index.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: int(row["frame"]))
    for row, row_split in zip(rows, _splits((int(row["frame"]), row["split"] == "test") for row in rows), strict=True):
        if row_split == split:
            name = row["frame"]
            levels, classes = (np.asarray(Image.open(source / f / f"{name}.png")) for f in ("depth", "labels40"))
            depth = (levels + 0.5) / 255 * float(row["max_depth_m"])
            yield _example(name, read_photo(source / "rgb" / f"{name}.jpg"), depth, classes)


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
    groups = (_FLOOR, _MAT), (_CEILING,), (_WALL, _PICTURE, _WHITEBOARD)
    ids = Surface.FLOOR, Surface.CEILING, Surface.FRONT_WALL
    surfaces = np.select([np.isin(classes, group) for group in groups], ids).astype(np.uint8)
    is_room = np.isin(classes, (_WALL, _FLOOR, _CEILING, _DOOR, _WINDOW))
    furniture = np.select([is_room, classes != _UNLABELLED], [ROOM, FURNITURE]).astype(np.uint8)

    small_depth, small_surfaces = (
        cv2.resize(each, normals.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) for each in (measured, surfaces)
    )
    if room := room_from_depth(CAMERA, small_depth, normals, small_surfaces, np.abs(normals).sum(-1) > 0):
        return Example.of_room(name, image, room, furniture=furniture, normals=normals, depth=measured)
    return Example(name, image, CAMERA, surfaces=surfaces, furniture=furniture, normals=normals, depth=measured)
