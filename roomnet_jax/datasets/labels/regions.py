"""Turns regions that a person has named, as polygons or as a mask's colours, into surface ids."""

import difflib
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Bool

from roomnet_jax.datasets.labels.annotations import Shape
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import label_files
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.room import WALL_NAMES
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.io import photos

LABEL_MAP, CVAT_MASKS = "labelmap.txt", "SegmentationClass"
_WALL = "wall"
_NAMES = (*(surface.name.lower() for surface in Surface), _WALL)
_SYNONYMS = {"walls": _WALL, **dict.fromkeys(("middle", "centre", "center", "back"), "front")}
_MOST_UNEXPLAINED = 0.02  # of the picture

Region = tuple[str, Bool[np.ndarray, "height width"]]


def surface_name(label: str) -> str | None:
    """One of `_NAMES`, for such as "Left Wall", "wall-left" or "wall 2". None for anything else, such as a sofa."""
    words = [_SYNONYMS.get(word, word) for word in re.findall(r"[^\W\d_]+", label.casefold())]
    name = "_".join(sorted(words, key=lambda word: word == _WALL))
    if known := [each for each in _NAMES if each in (name, f"{name}_wall") or each.replace("_", "") == name]:
        return known[0]
    if len(words) > 1 and words[0] in _NAMES:  # Such as "wall light" or "floor lamp".
        return None
    if near := difflib.get_close_matches(name, _NAMES, 1, cutoff=0.88):
        raise RoomNetError(f"there is a label called {label}. Did you mean {near[0]}?")
    return None


def draw(shapes: Sequence[Shape], size: tuple[int, int]) -> Ids:
    """0 is where no surface is drawn. A later shape covers an earlier one."""
    regions: dict[object, Region] = {}
    for number, shape in enumerate(shapes):
        if not (name := surface_name(shape.name)):
            continue
        if shape.polygon is None:
            raise RoomNetError(f"{shape.name} is not a polygon or a rectangle. Convert it to a polygon")
        key = (name, str(shape.group)) if shape.group is not None else number
        _, pixels = regions.setdefault(key, (name, np.zeros(size[::-1], bool)))
        pixels |= polygons.fill(shape.polygon, *size)
    ids = _ids(list(regions.values()), [shape.name for shape in shapes])

    # Furniture has the room behind it. A large shape without that is a surface by another name.
    for name, polygon, _ in shapes:
        if polygon is not None and np.mean(polygons.fill(polygon, *size) & (ids == 0)) > _MOST_UNEXPLAINED:
            raise RoomNetError(f"nothing is drawn behind {name}. Draw the room there, or call it {', '.join(_NAMES)}")
    return ids


def read_mask(path: Path, size: tuple[int, int], label_map: Path | None) -> Ids:
    """A mask of ids, or one of the colours that CVAT lists in `label_map`."""
    with photos.opened(path) as image:
        colours = np.asarray(image.convert("RGB"))
        is_coloured = (colours != colours[..., :1]).any()
        has_ids = not is_coloured or (image.mode == "P" and not label_map)
        if CVAT_MASKS in path.parts or not has_ids:
            label_files.check_size(image.size, size)
            return _from_colours(colours, label_map)
    ids = label_files.read_mask(path, size)
    return np.where(ids == label_files.UNKNOWN, np.uint8(0), ids)


def _from_colours(colours: photos.Photo, label_map: Path | None) -> Ids:
    if label_map is None:
        raise RoomNetError(f"a colour mask needs CVAT's {LABEL_MAP} beside or above it, with lines like floor:0,255,0")
    text = label_map.read_text(encoding="utf-8-sig", errors="replace")
    lines = re.findall(r"(?m)^([^#:\n]+):\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)", text)
    if not lines:
        raise RoomNetError(f"{label_map} is not UTF-8 text with lines like floor:0,255,0")
    regions, listed = [], ~colours.any(-1)  # Black is the background.
    for label, *colour in lines:
        pixels = (colours == list(map(int, colour))).all(-1)
        listed |= pixels
        if name := surface_name(label):
            regions.append((name, pixels))
        elif label != "background" and pixels.any():
            warnings.warn(f"{label}, in {label_map}, is no surface of a room. Its pixels are unknown.", stacklevel=1)
    if not listed.all():
        colour = ",".join(map(str, colours[~listed][0]))
        raise RoomNetError(f"its colour {colour} is not in {label_map}")
    return _ids(regions, [label for label, *_ in lines])


def _ids(regions: list[Region], labels: list[str]) -> Ids:
    regions = [(name, pixels) for name, pixels in regions if pixels.any()]
    if not regions:
        raise RoomNetError(f"no pixel is labelled {', '.join(_NAMES)}. Its labels: {', '.join(sorted(set(labels)))}")
    names = [name for name, _ in regions]
    if _WALL in names:
        names = _named_by_place(regions)
    ids = np.zeros(regions[0][1].shape, np.uint8)
    for name, (_, pixels) in zip(names, regions, strict=True):
        ids[pixels] = Surface[name.upper()]
    return ids


def _named_by_place(regions: list[Region]) -> list[str]:
    """The regions' names, with the walls called left, front and right."""
    names = [name for name, _ in regions]
    walls = [index for index, name in enumerate(names) if name.endswith(_WALL)]
    if len(walls) >= len(WALL_NAMES):
        raise RoomNetError(f"it has {len(walls)} walls, and a box shows at most three. Name each left, front or right")
    walls.sort(key=lambda index: np.nonzero(regions[index][1])[1].mean())
    for index, surface in zip(walls, WALL_NAMES[len(walls)], strict=True):
        names[index] = surface.name.lower()
    return names
