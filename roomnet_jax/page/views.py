"""Every file that the page shows or offers. Each follows from its address alone, so downloads match the page."""

import dataclasses
import io
import json
import threading
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

import cv2
import numpy as np

from roomnet_jax import photos
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.classes import Class
from roomnet_jax.page.store import Store
from roomnet_jax.photos import Photo
from roomnet_jax.predicting.predictor import Predictor
from roomnet_jax.results import result_files
from roomnet_jax.results.findings import Findings
from roomnet_jax.results.known import LENGTHS, Known
from roomnet_jax.results.normal_pictures import to_picture
from roomnet_jax.results.result import Result

SHOWN_SIZE = 1400
_MOST_EDITS = 50
_CLASS_COLOURS = (
    "000000 d9d2c5 c08a3e 9ad0ec d55e00 0072b2 cc79a7 f0e442 66ffe0 "
    "8c510a 7b3294 e41a1c 009e73 4d4dff a6d854 ff9de2 777777"
)
"""By id."""


@dataclasses.dataclass(frozen=True)
class Options:
    """From an address's query."""

    known: Known
    points: tuple[float, ...]
    edits: tuple[str, ...]
    """Each is a JSON object."""

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> "Options":
        if unknown := query.keys() - {*LENGTHS, "fov", "points", "edits", "name"}:
            raise RoomNetError(f"There is no option called {min(unknown)}.")
        try:
            numbers = {
                name: float(query[name].replace(",", ".")) for name in query.keys() & {*LENGTHS, "fov"} - {"distance"}
            }
            points = tuple(map(float, query["points"].split(","))) if "points" in query else ()
            edits = tuple(json.dumps(dict(each)) for each in json.loads(query.get("edits", "[]")))
        except (ValueError, TypeError, RecursionError) as error:
            raise RoomNetError(f"An option cannot be read: {error}") from None
        if len(edits) > _MOST_EDITS:
            raise RoomNetError(f"A picture takes up to {_MOST_EDITS} edits.")
        return cls(
            Known(**numbers, distance=query["distance"].split(",") if "distance" in query else None), points, edits
        )


def predict(predictor: Predictor, content: bytes, options: Options, name: str | None) -> Result:
    result = predictor(content, "box", **vars(options.known))
    return dataclasses.replace(result, image=dataclasses.replace(result.image, path=name))


def read_asset(content: bytes) -> np.ndarray:
    return photos.shrink(photos.read(content, keep_alpha=True).pixels, 2048)


class Held:
    """A result, with the last things that were made from it."""

    def __init__(self, result: Result) -> None:
        self._result, self._rescaled = result, (Known(), result)
        self._small = photos.shrink(result.photo, SHOWN_SIZE)
        self._edited: dict[tuple[Any, ...], Photo] = {}
        self._lock = threading.Lock()

    def file(self, name: str, options: Options, store: Store) -> bytes | None:
        result = self._on_scale(options.known)
        shown: dict[str, Callable[[], Photo | None]] = {
            "shown-photo.jpg": lambda: self._edit(result, options, store, self._small),
            "shown-layout.jpg": lambda: result.overlay(self._small),
            "shown-normals.jpg": lambda: self._small_map(result.findings, "normals"),
            "shown-depth.jpg": lambda: self._small_map(result.findings, "depth"),
            "shown-classes.jpg": lambda: self._small_map(result.findings, "classes"),
            "edited.jpg": lambda: self._edit(result, options, store, result.photo),
        }
        if name in shown:
            return None if (picture := shown[name]()) is None else photos.to_jpeg(picture, 92)
        answers = {
            "measure.json": lambda: _measure(result, options.points),
            "keys.json": lambda: _keys(result),
            "coco.json": result.to_coco,
        }
        if name in answers:
            return json.dumps(answers[name]()).encode()
        if name == "layout.json":
            return result.to_json().encode()

        files = result_files.contents(result)
        if name != "all.zip":
            return files[name]() if name in files else None
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for each in (*files, "coco.json", *["edited.jpg"] * bool(options.edits)):
                archive.writestr(each, self.file(each, options, store) or b"")
        return content.getvalue()

    def _on_scale(self, known: Known) -> Result:
        """With no length, it stays on the scale that it was sent with."""
        if not known.length:
            return self._result
        last, result = self._rescaled
        if known != last:
            self._rescaled = (
                known,
                (result := self._result.rescaled(**{name: getattr(known, name) for name in LENGTHS})),
            )
        return result

    def _edit(self, result: Result, options: Options, store: Store, picture: Photo) -> Photo:
        """The page adds one edit at a time, so the picture before the last one is usually at hand."""
        with self._lock:
            earlier, self._edited = self._edited, {}
            for count in range(1, len(options.edits) + 1):
                key = picture.shape, options.known, options.edits[:count]
                picture = (
                    earlier[key]
                    if key in earlier
                    else _apply(result, json.loads(options.edits[count - 1]), store, picture)
                )
                if picture.shape == self._small.shape:
                    self._edited[key] = picture
            self._edited = self._edited or earlier
        return picture

    def _small_map(self, found: Findings, name: str) -> Photo | None:
        if (values := getattr(found.visible, name)) is None:
            return None
        if name == "normals":
            picture = to_picture(found.framing.directions(values))
        elif name == "classes":
            table = np.frombuffer(bytes.fromhex(_CLASS_COLOURS).ljust(768, b"\0"), np.uint8).reshape(256, 1, 3)
            picture = cv2.addWeighted(found.visible.photo, 0.3, cv2.applyColorMap(values, table), 0.7, 0)
        else:
            near, far = _depth_limits(values)
            levels = (np.log(far / values) / np.log(far / near) * 255).clip(0, 255).astype(np.uint8)
            picture = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
        framing = found.framing.scaled(photos.size_of(self._small))
        return framing.picture(cv2.resize(picture, framing.view_size, interpolation=cv2.INTER_AREA))


def _apply(result: Result, edit: dict[str, Any], store: Store, picture: Photo) -> Photo:
    try:
        if "colour" in edit:
            return result.repaint(edit["colour"], edit.get("walls"), onto=picture)
        if "texture" in edit:
            texture = store.get(edit["texture"], np.ndarray)
            return result.retexture(
                texture, edit["width"], edit.get("surface", "floor"), edit.get("angle", 0), onto=picture
            )
        return result.stand(store.get(edit["cutout"], np.ndarray), edit["pixel"], edit["width"], onto=picture)
    except (KeyError, TypeError) as error:
        raise RoomNetError(f"An edit cannot be read: {error!r}") from None


def _measure(result: Result, points: tuple[float, ...]) -> dict[str, Any]:
    if len(points) != 4:
        raise RoomNetError("Give points=X1,Y1,X2,Y2.")
    arguments = points[:2], points[2:], result.findings.visible.has_depth
    return {"metres": float(result.distance(*arguments)), "range_m": result.distance_range(*arguments)}


def _depth_limits(depth: np.ndarray) -> tuple[float, float]:
    near, far = np.percentile(depth[::4, ::4], [0.5, 99.5]).tolist()
    return near, max(far, 1.01 * near)


def _keys(result: Result) -> dict[str, Any]:
    """What the colours of the shown maps stand for."""
    visible, colours = result.findings.visible, _CLASS_COLOURS.split()
    seen: list[int] = [] if visible.classes is None else np.unique(visible.classes[::4, ::4]).tolist()
    keys: dict[str, Any] = {
        "classes": {Class(each).name.lower(): f"#{colours[each]}" for each in seen},
        "depth_m": None,
    }
    if visible.depth is not None and result.metres_per_unit:
        keys["depth_m"] = [each * result.metres_per_unit for each in _depth_limits(visible.depth)]
    return keys
