"""Results as one COCO data set of polygons."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.files import read_record, replacing
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.results.reasons import NO_ROOM

CATEGORIES = ("floor", "ceiling", "wall", "door", "window")
INFO = {"description": "Model-labelled by roomnet-jax"}


def to_coco(layouts: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """`layouts` are the contents of `layout.json` files."""
    categories = [{"id": number, "name": name} for number, name in enumerate(CATEGORIES, start=1)]
    coco = {"info": INFO, "images": [], "annotations": [], "categories": categories}
    for layout in layouts:
        _add(coco, layout)
    return coco


def export_folder(folder: Path, out: Path) -> int:
    """Writes every room below a folder into one file, and returns their number. It replaces only an export."""
    if out.exists() and read_record(out).get("info") != INFO:
        raise RoomNetError(f"{out} exists, and this command did not write it. Name another file with --out.")
    paths = sorted(folder.rglob("layout.json"))
    if not paths:
        raise RoomNetError(f"{folder} holds no results.")
    coco = to_coco([])
    for path in paths:
        layout = read_record(path)
        try:
            if not set(layout.get("warnings", ())) & set(NO_ROOM):
                _add(coco, layout)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise RoomNetError(f"{path} is damaged, or is not a result of roomnet predict.") from error
    with replacing(out) as partial:
        partial.write_text(json.dumps(coco), encoding="utf-8")
    return len(coco["images"])


def _add(coco: dict[str, Any], layout: dict[str, Any]) -> None:
    image, number = layout["image"], len(coco["images"]) + 1
    width, height = image["width"], image["height"]
    coco["images"].append({"id": number, "file_name": image["path"] or "", "width": width, "height": height})
    for name, parts in _instances(layout):
        # COCO measures from the first pixel's corner, and this project from its centre.
        parts = [(np.array(part) + 0.5).clip(0, (width, height)).round(2) for part in parts]
        low, high = np.concatenate(parts).min(0), np.concatenate(parts).max(0)
        coco["annotations"].append(
            {
                "id": len(coco["annotations"]) + 1,
                "image_id": number,
                "category_id": CATEGORIES.index(name) + 1,
                "segmentation": [part.ravel().tolist() for part in parts],
                "bbox": [*low.tolist(), *(high - low).round(2).tolist()],
                "area": round(sum(abs(polygons.area(part)) for part in parts), 2),
                "iscrowd": 0,
            }
        )


def _instances(layout: dict[str, Any]) -> Iterator[tuple[str, list[Points]]]:
    if layout.get("walls") is None:
        yield from ((name.rpartition("_")[2], [polygon]) for name, polygon in layout["surfaces"].items())
        return
    yield from ((name, layout[name]["polygons"]) for name in ("floor", "ceiling") if layout[name])
    for wall in layout["walls"]:
        yield "wall", [wall["polygon"]]
        for opening in wall["openings"]:
            area, seen = cv2.intersectConvexConvex(np.float32(opening["polygon"]), np.float32(wall["polygon"]))  # type: ignore[call-overload]
            if area > 0:
                yield opening["kind"], [seen[:, 0].astype(float)]
