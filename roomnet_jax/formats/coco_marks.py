"""Tells the COCO polygons that `roomnet export` wrote from those that a person has changed since."""

import collections
import hashlib
import json
from typing import Any

import numpy as np

DESCRIPTION = "Model-labelled by roomnet-jax"
_DIGEST = "roomnet_digest"

Json = dict[str, Any]


def marked(coco: Json) -> Json:
    """With a digest of each image's polygons, and one of the whole."""
    by_image = _annotations_by_image(coco)
    images = [image | {_DIGEST: _digest(by_image[image["id"]])} for image in coco["images"]]
    body = coco | {"images": images}
    return {"info": {"description": DESCRIPTION, _DIGEST: _digest(body)}, **body}


def is_untouched_file(coco: Json) -> bool:
    info = coco.get("info")
    body = {key: value for key, value in coco.items() if key != "info"}
    if isinstance(info, dict) and _DIGEST in info:
        return info[_DIGEST] == _digest(body)
    try:
        return _is_export(coco) and len(untouched_images(coco)) == len(coco["images"])
    except LookupError, TypeError, ValueError:
        return False


def untouched_images(coco: Json) -> set[Any]:
    """The ids of the images whose polygons are still a model's."""
    if not _is_export(coco):
        return set()
    by_image = _annotations_by_image(coco)
    return {image["id"] for image in coco["images"] if _is_untouched(image, by_image[image["id"]])}


def _is_export(coco: Json) -> bool:
    return isinstance(coco.get("info"), dict) and coco["info"].get("description") == DESCRIPTION


def _is_untouched(image: Json, annotations: list[Json]) -> bool:
    if _DIGEST in image:
        return image[_DIGEST] == _digest(annotations) and "corrected" not in image.get("warnings", ())
    # Release 0.2.0 wrote no digest. Its floor, ceiling and walls tile the picture, and have their stated areas.
    surfaces = sum(each["area"] for each in annotations if each["category_id"] <= 3)
    tiles_picture = np.isclose(surfaces, image["width"] * image["height"], rtol=1e-4)
    return bool(tiles_picture) and all(np.isclose(_area(each), each["area"], atol=0.02) for each in annotations)


def _area(annotation: Json) -> float:
    outlines = (np.reshape(part, (-1, 2)).T for part in annotation["segmentation"])
    return sum(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in outlines)


def _annotations_by_image(coco: Json) -> dict[Any, list[Json]]:
    by_image = collections.defaultdict(list)
    for annotation in coco["annotations"]:
        by_image[annotation["image_id"]].append(annotation)
    return by_image


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
