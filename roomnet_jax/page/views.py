"""Every file that the page shows or offers. Each follows from its address alone, so downloads match the page."""

import dataclasses
import io
import json
import threading
import zipfile
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.geometry.camera import ids_at
from roomnet_jax.geometry.classes import Class, Finish
from roomnet_jax.geometry.reconstruction import Reconstruction
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.measuring import pixels
from roomnet_jax.measuring.given import LENGTHS, Given
from roomnet_jax.measuring.scale import UNKNOWN
from roomnet_jax.page.options import Cutout, Options
from roomnet_jax.page.store import Store
from roomnet_jax.predicting.predictor import Predictor
from roomnet_jax.results.contents import contents
from roomnet_jax.results.result import Result

SHOWN_SIZE = 1400
_WORKING_BYTES = 150 * 10**6
_CLASS_COLOURS = (
    "000000 d9d2c5 c08a3e 9ad0ec d55e00 0072b2 cc79a7 f0e442 66ffe0 "
    "8c510a 7b3294 e41a1c 009e73 4d4dff a6d854 ff9de2 777777"
)
"""By id."""


def predict(predictor: Predictor, content: bytes, options: Options, name: str | None) -> Result:
    result = predictor(content, "box", **vars(options.given))
    return dataclasses.replace(result, image=dataclasses.replace(result.image, path=name))


def read_asset(content: bytes) -> np.ndarray:
    return photos.shrink(photos.read(content, keep_alpha=True).pixels, 2048)


class CachedResult:
    """A result, with the last things that were made from it."""

    def __init__(self, result: Result) -> None:
        self._result, self._rescaled = result, (Given(), result)
        self._small = photos.shrink(result.photo, SHOWN_SIZE)
        self._edited: dict[tuple[Any, ...], Photo] = {}
        self._lock = threading.Lock()

    @property
    def most_bytes(self) -> int:
        """With the maps and masks that it may come to keep."""
        return _WORKING_BYTES + 3 * self._result.photo.nbytes

    def file(self, name: str, options: Options, store: Store) -> bytes | None:
        result = self._on_scale(options.given)
        shown: dict[str, Callable[[], Photo | None]] = {
            "shown-photo.jpg": lambda: self._edit(result, options, store, self._small),
            "shown-layout.jpg": lambda: result.overlay(self._small),
            "shown-normals.jpg": lambda: self._small_map(result.reconstruction, "normals"),
            "shown-depth.jpg": lambda: self._small_map(result.reconstruction, "depth"),
            "shown-classes.jpg": lambda: self._small_map(result.reconstruction, "classes"),
            "edited.jpg": lambda: self._edit(result, options, store, result.photo),
        }
        if name in shown:
            return None if (picture := shown[name]()) is None else photos.to_jpeg(picture, 92)
        answers = {
            "measure.json": lambda: _measure(result, options.points),
            "at.json": lambda: _at(result, options.points),
            "keys.json": lambda: _keys(result),
            "coco.json": result.to_coco,
        }
        if name in answers:
            return json.dumps(answers[name]()).encode()
        if name == "shown-plan.svg":
            return _with_walls_from_1(result).to_svg(options.units).encode()
        if name == "layout.json":
            return result.to_json().encode()

        # Its maps at the photo's own size are far larger than the result, so they go when the copy does.
        files = contents(dataclasses.replace(result))
        if name != "all.zip":
            return files[name]() if name in files else None
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for each in (*files, "coco.json", *(["edited.jpg"] if options.edits else [])):
                archive.writestr(each, files[each]() if each in files else self.file(each, options, store) or b"")
        return content.getvalue()

    def _on_scale(self, given: Given) -> Result:
        """With no length, it stays on the scale that it was sent with."""
        if not given.length:
            return self._result
        last, result = self._rescaled
        if given != last:
            result = self._result.rescaled(**{name: getattr(given, name) for name in LENGTHS})
            self._rescaled = given, result
        return result

    def _edit(self, result: Result, options: Options, store: Store, picture: Photo) -> Photo:
        """Objects stand on top of every finish. The page changes one edit at a time, so earlier ones are at hand."""
        finishes = tuple(each for each in options.edits if not isinstance(each, Cutout))
        pieces = [each.piece(store) for each in options.edits if isinstance(each, Cutout)]
        with self._lock:
            earlier, self._edited = self._edited, {}
            for count, edit in enumerate(finishes, start=1):
                key = picture.shape, options.given, finishes[:count]
                picture = earlier[key] if key in earlier else edit.apply(result, store, picture)
                if picture.shape == self._small.shape:
                    self._edited[key] = picture
            self._edited = self._edited or earlier
            return result.furnish(pieces, picture) if pieces else picture

    def _small_map(self, found: Reconstruction, name: str) -> Photo | None:
        if (values := getattr(found.maps, name)) is None:
            return None
        if name == "normals":
            picture = to_picture(found.framing.directions(values))
        elif name == "classes":
            table = np.frombuffer(bytes.fromhex(_CLASS_COLOURS).ljust(768, b"\0"), np.uint8).reshape(256, 1, 3)
            picture = cv2.addWeighted(found.view, 0.3, cv2.applyColorMap(values, table), 0.7, 0)
        else:
            near, far = _depth_limits(values)
            levels = (np.log(far / values) / np.log(far / near) * 255).clip(0, 255).astype(np.uint8)
            picture = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
        framing = found.framing.scaled(photos.size_of(self._small))
        return framing.picture(cv2.resize(picture, framing.view_size, interpolation=cv2.INTER_AREA))


def _with_walls_from_1(result: Result) -> Result:
    return dataclasses.replace(
        result, walls=tuple(dataclasses.replace(wall, id=wall.id - 2) for wall in result.walls or ())
    )


def _measure(result: Result, points: tuple[float, ...]) -> dict[str, Any]:
    if len(points) != 4:
        raise RoomNetError("Give points=X1,Y1,X2,Y2.")
    arguments = points[:2], points[2:], result.reconstruction.maps.depth is not None
    return {"metres": float(result.distance(*arguments)), "range_m": result.distance_range(*arguments)}


def _at(result: Result, points: tuple[float, ...]) -> dict[str, Any]:
    """What a pixel shows. It is refused if it is outside the photo."""
    found = result.reconstruction
    if len(points) != 2 or not result.world or found.maps.classes is None:
        raise RoomNetError("Give points=X,Y, for a result that has a room.")
    pixel, shell = found.framing.to_view(pixels.checked(points, found.framing)), result.world.shell

    def read(ids: np.ndarray) -> int:
        return int(ids_at(ids, pixel, shell.camera.size))

    finish = Finish.PAINT if found.maps.finishes is None else Finish(read(found.maps.finishes) or Finish.PAINT)
    plane = int(shell.plane_at(pixel))
    return {
        "class": Class(read(found.maps.classes)).name.lower(),
        "finish": finish.name.lower(),
        "wall": plane - 1 if plane in shell.walls else None,
    }


def _depth_limits(depth: np.ndarray) -> tuple[float, float]:
    near, far = np.percentile(depth[::4, ::4], [0.5, 99.5]).tolist()
    return near, max(far, 1.01 * near)


def _keys(result: Result) -> dict[str, Any]:
    """What the colours of the shown maps stand for."""
    visible, colours = result.reconstruction.maps, _CLASS_COLOURS.split()
    seen: list[int] = [] if visible.classes is None else np.unique(visible.classes[::4, ::4]).tolist()
    keys: dict[str, Any] = {
        "classes": {Class(each).name.lower(): f"#{colours[each]}" for each in seen},
        "depth_m": None,
    }
    if visible.depth is not None and result.world and result.scale != UNKNOWN:
        keys["depth_m"] = [each * result.world.unit for each in _depth_limits(visible.depth)]
    return keys
