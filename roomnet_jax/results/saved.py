"""Reads a folder of results back into a `Result`. No network runs."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np

from roomnet_jax import files, photos
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import TO_OPENCV, Camera
from roomnet_jax.geometry.framing import Framing, Region
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room import FACE_NORMALS, Room
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import CEILING, FIRST_WALL, FLOOR, LEVEL_NAMES, NOWHERE, Piece, Shell
from roomnet_jax.results.findings import WORKING_SIZE, Findings
from roomnet_jax.results.folders import RECORD
from roomnet_jax.results.normal_pictures import read_normals
from roomnet_jax.results.reasons import DOUBTS
from roomnet_jax.results.result import FORMAT_VERSION, ImageInfo, ModelInfo, Result
from roomnet_jax.results.scale import PICTURE, USUAL_SPREAD, Scale
from roomnet_jax.results.visible import Visible
from roomnet_jax.results.walls import Level, Opening, Wall
from roomnet_jax.results.world import CameraInfo, Plane, RoomSize

_LARGEST_JSON = 10**7  # bytes
_NESTED = {"model": ModelInfo, "image": ImageInfo, "region": Region, "camera": CameraInfo, "room": RoomSize}
_NESTED |= {"plane": Plane, "pieces": Plane, "walls": Wall, "openings": Opening, "floor": Level, "ceiling": Level}
_ARRAYS = ("keypoints", "normal", "polygon", "corners", "K", "world_to_camera")


def read_result(folder: Path, photo: photos.Source | None = None) -> Result:
    path = folder if folder.is_file() else folder / "layout.json"
    if not path.is_file():
        raise RoomNetError(f"{folder} holds no layout.json, so it is not a folder of results.")
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(_LARGEST_JSON))
        if content["format_version"] > FORMAT_VERSION:
            raise RoomNetError(f"{path} was written by a newer roomnet-jax. Upgrade to open it.")
        fields = {key: _parsed(key, value) for key, value in content.items()}
        pixels = _photo(path.parent, fields["image"], photo)
        return _result(fields, pixels, path.parent)
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, RecursionError) as error:
        raise RoomNetError(f"{path} is damaged, or is not a result of roomnet predict ({error!r}).") from error


def _parsed(key: str, value: Any) -> Any:
    """A key that an older release did not write is None."""
    if value is None:
        return None
    if key in _ARRAYS:
        return np.array(value, float)
    if isinstance(value, list):
        return tuple(_parsed("polygon" if key == "polygons" else key, item) for item in value)
    if key in ("planes", "surfaces"):
        return {name: _parsed("plane" if key == "planes" else "polygon", item) for name, item in value.items()}
    if kind := _NESTED.get(key):
        return kind(**{field.name: _parsed(field.name, value.get(field.name)) for field in dataclasses.fields(kind)})  # type: ignore[arg-type]
    return value


def _photo(folder: Path, image: ImageInfo, given: photos.Source | None) -> photos.Photo:
    """The photo's path is as it was typed, so it is tried from here and from each folder above the results."""
    if given is None:
        digest = files.read_record(folder / RECORD).get("photo")
        places = (base / (image.path or "") for base in (Path(), *folder.resolve().parents))
        given = next((each for each in places if each.is_file() and digest in (None, files.digest(each))), None)
        if given is None:
            raise RoomNetError(
                f"The photo of {folder}, {image.path}, has moved or changed. Name it with --photo, or photo=."
            )
    pixels = photos.read(given).pixels
    if photos.size_of(pixels) != (image.width, image.height):
        raise RoomNetError(f"{folder} is for a photo of {image.width}×{image.height}, and this one is not.")
    return pixels


def _result(fields: dict[str, Any], photo: photos.Photo, folder: Path) -> Result:
    image, camera = fields["image"], fields["camera"]
    framing = Framing((image.width, image.height), image.region, round(camera.roll_deg / 90) % 4 if camera else 0)
    surfaces = {Surface[name.upper()]: framing.to_view(polygon) for name, polygon in fields["surfaces"].items()}
    keypoints = None if fields["keypoints"] is None else framing.to_view(fields["keypoints"])
    layout = Layout(*framing.view_size, surfaces, fields["type"], keypoints)
    box = _box(fields["planes"], camera, framing) if camera else None
    shell = None
    if box:
        shell = Shell.of_box(box) if fields.get("walls") is None else _shell(fields, box.camera, framing)

    pictures = _pictures(folder, framing.size)
    view = photos.shrink(framing.view(photo), WORKING_SIZE)
    small: dict[str, Any] = {
        name: photos.resize_ids(
            framing.view(each.astype(np.uint8) if each.dtype == bool else each), photos.size_of(view)
        )
        for name, each in pictures.items()
    }
    if "normals" in small:
        small["normals"] = dataclasses.replace(framing, turns=-framing.turns % 4).directions(small["normals"])
    if "depth" in small and not small["depth"].any():
        small["depth"] = None
    visible = Visible.finished(view, shell, **small)

    doubts = tuple(code for code in fields["warnings"] if code in DOUBTS)
    lens = camera.fov_source if camera else "picture"
    found = Findings(
        photo, framing, layout, visible, (box,) if box else (), image.path, lens, fields["confidence"], doubts
    )
    scale = Scale(fields["scale"], np.ones(1), USUAL_SPREAD * (fields["scale"] == PICTURE), None, fields["confidence"])
    public = {field.name: fields.get(field.name) for field in dataclasses.fields(Result) if field.repr}
    result = Result(**public, findings=found, _scale=scale if box else None)  # type: ignore[arg-type]
    vars(result).update(pictures, **{name: fields[name] for name in ("walls", "floor", "ceiling") if name in fields})
    return result


def _pictures(folder: Path, size: tuple[int, int]) -> dict[str, np.ndarray]:
    """By the names of a result's properties."""
    pictures = {}
    for name in ("classes", "visible", "depth"):
        if (path := folder / f"{name}.png").exists():
            with photos.opened(path) as image:
                if image.size != size or len(image.getbands()) > 1:
                    raise RoomNetError(f"not a grey picture of the photo's size, {size[0]}×{size[1]}")
                values = np.asarray(image)
            pictures[name] = (
                values / np.float32(1000) if name == "depth" else values > 0 if name == "visible" else values
            )
    if (path := folder / "normals.png").exists():
        normals = read_normals(path, size)
        pictures["normals"] = directions.unit(normals) * (normals > -1).any(-1, keepdims=True)
    return pictures


def _box(planes: dict[str, Plane], info: CameraInfo, framing: Framing) -> Room:
    camera = Camera(*framing.view_size, info.K[0, 0], *framing.to_view(info.K[:2, 2]))
    camera = camera.turned_to(info.world_to_camera[:3, :3].T @ TO_OPENCV)
    distances = np.full(len(FACE_NORMALS), np.inf)
    for plane in planes.values():
        distances[(FACE_NORMALS @ plane.normal).argmax()] = _row(plane, info)[3]
    return Room(dataclasses.replace(camera, roll=camera.roll - framing.turns * np.pi / 2), tuple(distances.tolist()))


def _shell(fields: dict[str, Any], camera: Camera, framing: Framing) -> Shell:
    planes, pieces, info = [NOWHERE] * FIRST_WALL, [], fields["camera"]
    for first, level in ((FLOOR, fields["floor"]), (CEILING, fields["ceiling"])):
        for polygon, plane in zip(level.polygons, level.pieces, strict=True) if level else ():
            number = first + (not np.allclose(plane.normal, level.pieces[0].normal))
            planes[number] = _row(plane, info)
            pieces.append(Piece(number, framing.to_view(polygon)))
    for wall in fields["walls"]:
        pieces.append(Piece(len(planes), framing.to_view(wall.polygon)))
        planes.append(_row(wall.plane, info))
    names = *LEVEL_NAMES, *(Surface[wall.surface.upper()] for wall in fields["walls"])
    return Shell(camera, np.array(planes), tuple(pieces), names, "not_a_box" not in fields["warnings"])


def _row(plane: Plane, camera: CameraInfo) -> Any:
    return *plane.normal, plane.normal @ camera.position + plane.offset
