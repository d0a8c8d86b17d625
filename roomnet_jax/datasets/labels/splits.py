"""Divides a user's folder into train, validation and test, keeping each room's photos together."""

import zlib
from pathlib import Path

from roomnet_jax.datasets.labels.pairing import Entry
from roomnet_jax.errors import RoomNetError

_SPLIT_OF = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_NO_ROOMS = ("images", "jpegimages", "default", *_SPLIT_OF)  # CVAT's exports have the first three.


def room_of(name: str) -> str:
    """An entry's first subfolder that is not a split's or a tool's, or else the photo itself."""
    *folders, photo = name.split("/")
    return next((each for each in folders if each.casefold() not in _NO_ROOMS), photo)


def divide(listed: list[Entry]) -> dict[str, list[Entry]]:
    """The splits that have photos. Without a subfolder for validation, a fifth of the training rooms are held out."""
    named = [_named_split(entry.name) for entry in listed]
    if not {"train", "validation"} <= set(named):
        named = [split or "train" for split in named]
    rooms = {room_of(entry.name) for entry, split in zip(listed, named, strict=True) if split == "train"}
    held_out = []
    if "validation" not in named and len(rooms) > 1:
        order = sorted(rooms, key=lambda room: zlib.crc32(room.encode(errors="replace")))
        held_out = order[: max(1, len(order) // 5)]

    splits = {"all": listed}
    for entry, split in zip(listed, named, strict=True):
        is_held_out = split == "train" and room_of(entry.name) in held_out
        if split:
            splits.setdefault("validation" if is_held_out else split, []).append(entry)
    return splits


def choose(folder: Path, listed: list[Entry], split: str) -> list[Entry]:
    splits = divide(listed)
    if split in splits:
        return splits[split]
    if split in ("train", "validation"):
        raise RoomNetError(f"{folder} needs at least two rooms, as photos or subfolders, to keep one for validation.")
    raise RoomNetError(f"{folder} has no split called {split}. It has: {', '.join(splits)}.")


def _named_split(name: str) -> str | None:
    for folder in name.casefold().split("/")[:-1]:
        if folder in _SPLIT_OF:
            return _SPLIT_OF[folder]
        if folder not in _NO_ROOMS:
            break
    return None
