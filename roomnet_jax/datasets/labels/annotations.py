"""Reads the polygons that labelling tools save: LabelMe's JSON, COCO's JSON and CVAT's XML."""

import base64
import collections
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import coco_marks
from roomnet_jax.formats.label_files import read_json
from roomnet_jax.geometry.polygons import Points, rectangle
from roomnet_jax.io import photos


class Shape(NamedTuple):
    name: str
    polygon: Points | None
    """None for a shape of another kind, such as a line or a brushed mask."""
    group: object = None
    """Shapes with one name and group are parts of one thing."""


class Annotation(NamedTuple):
    """What one file says of one photo."""

    photo: str
    size: tuple[int, int] | None
    shapes: list[Shape]
    """From the back to the front."""
    embeds_photo: bool = False
    is_prediction: bool = False


def read(path: Path) -> list[Annotation]:
    """Empty for a file that is none of these tools'."""
    try:
        if path.suffix.lower() == ".xml":
            return list(_cvat(ElementTree.parse(path).getroot()))
        content = read_json(path)
        if "shapes" in content:
            return [_labelme(content)]
        return list(_coco(content)) if {"images", "annotations"} <= content.keys() else []
    except (ElementTree.ParseError, LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise RoomNetError(f"{path}: damaged, or not as LabelMe or CVAT saves it ({error!r})") from error


def embedded_photo(path: Path) -> photos.Photo:
    try:
        return photos.read(base64.b64decode(read_json(path)["imageData"])).pixels
    except (RoomNetError, ValueError, TypeError) as error:
        raise RoomNetError(f"{path}: its imageData is no photo ({error})") from error


def _labelme(content: dict[str, Any]) -> Annotation:
    shapes = []
    for each in content["shapes"]:
        outline = {"polygon": _polygon, "rectangle": _rectangle}.get(each.get("shape_type") or "polygon")
        shapes.append(Shape(str(each["label"]), outline(each["points"]) if outline else None, each.get("group_id")))
    size = _size(content.get("imageWidth"), content.get("imageHeight"))
    return Annotation(str(content.get("imagePath")), size, shapes, embeds_photo=bool(content.get("imageData")))


def _coco(content: dict[str, Any]) -> Iterator[Annotation]:
    names = {each["id"]: str(each["name"]) for each in content["categories"]}
    shapes: dict[Any, list[Shape]] = collections.defaultdict(list)
    for number, each in enumerate(content["annotations"]):
        outlines: list[Points | None]
        if not (parts := each.get("segmentation")):
            left, top, width, height = each["bbox"]
            outlines = [_rectangle([left, top, left + width, top + height])]
        else:
            outlines = list(map(_polygon, parts)) if isinstance(parts, list) else [None]
        shapes[each["image_id"]] += [Shape(names[each["category_id"]], outline, number) for outline in outlines]
    untouched = coco_marks.untouched_images(content)
    for image in content["images"]:
        size = _size(image.get("width"), image.get("height"))
        yield Annotation(str(image["file_name"]), size, shapes[image["id"]], is_prediction=image["id"] in untouched)


def _cvat(root: ElementTree.Element) -> Iterator[Annotation]:
    for image in root.findall("image") if root.tag == "annotations" else ():
        shapes = []
        for each in sorted(image.findall("*[@label]"), key=lambda each: int(each.get("z_order", 0))):
            polygon = None
            if each.tag == "polygon":
                polygon = _polygon([point.split(",") for point in each.attrib["points"].split(";")])
            elif each.tag == "box" and not float(each.get("rotation", 0)):
                polygon = _rectangle([each.attrib[edge] for edge in ("xtl", "ytl", "xbr", "ybr")])
            if each.tag != "tag":
                shapes.append(Shape(each.attrib["label"], polygon, each.get("group_id")))
        yield Annotation(image.attrib["name"], _size(image.get("width"), image.get("height")), shapes)


def _size(width: Any, height: Any) -> tuple[int, int] | None:
    return (int(width), int(height)) if width and height else None


def _polygon(numbers: Any) -> Points:
    """The tools measure from the first pixel's corner, and this project from its centre."""
    points = np.array(numbers, float).reshape(-1, 2)
    if not (len(points) and np.isfinite(points).all()):
        raise ValueError("a shape needs points with finite numbers")
    return points - 0.5


def _rectangle(corners: Any) -> Points:
    points = _polygon(corners)
    return rectangle(points.min(0), points.max(0))
