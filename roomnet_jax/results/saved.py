"""Reads a folder of results back into a `Result`. No network runs."""

import dataclasses
from pathlib import Path

import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.export import pictures
from roomnet_jax.formats import label_files, layout_json, result_folders
from roomnet_jax.formats.layout_json import ImageInfo, LayoutRecord
from roomnet_jax.formats.normal_pictures import read_normals
from roomnet_jax.formats.reasons import DOUBTS
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.reconstruction import WORKING_SIZE, FittedRoom, Reconstruction, VisibleMaps
from roomnet_jax.io import files, photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.measuring import walls
from roomnet_jax.measuring.given import Given
from roomnet_jax.measuring.scale import PICTURE, UNKNOWN, Scale, missing_surfaces
from roomnet_jax.measuring.world import World
from roomnet_jax.results import restoring
from roomnet_jax.results.corrections import Correction, find_correction
from roomnet_jax.results.result import Result, make_result, result_in

_ALIKE = 4  # grey levels, on average, by which a copy of a photo may differ from it


def read_result(folder: Path, photo: photos.Source | None = None) -> Result:
    path = folder if folder.is_file() else folder / layout_json.NAME
    if not path.is_file():
        raise RoomNetError(f"{folder} holds no layout.json, so it is not a folder of results.")
    record, room, correction = read_saved(path)
    pixels = _find_photo(path.parent, record.image) if photo is None else photos.read(photo).pixels
    framing = restoring.framing_of(record)
    if photos.size_of(pixels) != framing.size:
        raise RoomNetError(f"{path.parent} is for a photo of {framing.size[0]}×{framing.size[1]}, and this one is not.")

    found = Reconstruction(
        photo=pixels,
        framing=framing,
        view=photos.shrink(framing.view(pixels), WORKING_SIZE),
        layout=room.boxes[0].layout() if room else restoring.layout_of(record),
        room=room,
        maps=_read_maps(path.parent, framing, room),
        confidence=record.confidence,
        warnings=tuple(code for code in record.warnings if code in DOUBTS),
    )
    if photo is not None and not _is_same_photo(found, photo, path.parent):
        raise RoomNetError(f"{path.parent} holds the results of another photo than this one.")
    return _corrected(record, found, correction) if correction else _as_saved(record, found)


def read_saved(path: Path) -> tuple[LayoutRecord, FittedRoom | None, Correction | None]:
    """All that a `layout.json` gives without its photo."""
    record = layout_json.read(path)
    try:
        room = restoring.room_of(record)
        return record, room, find_correction(record, room, path)
    except (KeyError, ValueError, IndexError) as error:
        raise RoomNetError(f"{path} is damaged, or is not a result of roomnet predict ({error!r}).") from error


def _as_saved(record: LayoutRecord, found: Reconstruction) -> Result:
    world = _world(record, found)
    if world and record.walls is None:  # Release 0.1.0 did not list them.
        sizes = walls.measure_walls(world), walls.measure_floor(world), walls.measure_ceiling(world)
        record = dataclasses.replace(record, walls=sizes[0], floor=sizes[1], ceiling=sizes[2])
    return Result(**vars(record), reconstruction=found, world=world)


def _corrected(record: LayoutRecord, found: Reconstruction, correction: Correction) -> Result:
    """A length that was given still holds."""
    from roomnet_jax.results.refitting import refit  # Here, since nothing else that loading does needs JAX.

    found = refit(found, correction)
    given = Given()
    if record.scale == "room_height":
        given = Given(room_height=record.room.height_m)
    elif record.scale == "wall_distance" and record.camera and record.planes:
        wall = record.planes[record.scale_wall or ""]
        given = Given(wall_distance=float(wall.normal @ record.camera.position + wall.offset))
    elif world := _world(record, found):
        return result_in(world, record.image.path, record.model)
    return make_result(found, given, record.image.path, record.model)


def _world(record: LayoutRecord, found: Reconstruction) -> World | None:
    """On the file's own scale."""
    if not found.room:
        return None
    estimate = found.room.picture_scale
    scale = Scale(
        record.scale,
        np.ones(1),
        spread=estimate.spread if estimate and record.scale == PICTURE else 0,
        confidence=found.confidence,
        given=record.camera.height_m if record.camera and record.scale == "camera_height" else None,
    )
    missing = tuple(code for code in record.warnings if code.startswith("no_"))
    return World(
        found, found.room, scale, missing if record.scale == UNKNOWN else missing_surfaces(found.layout, Given())
    )


def _find_photo(folder: Path, image: ImageInfo) -> Photo:
    """The photo's path is as it was typed, so it is tried from here and from each folder above the results."""
    digest = result_folders.record_of(folder).get("photo")
    for base in (Path(), *folder.resolve().parents):
        path = base / (image.path or "")
        if path.is_file() and digest in (None, files.digest(path)):
            return photos.read_photo(path)
    raise RoomNetError(f"The photo of {folder}, {image.path}, has moved or changed. Name it with --photo, or photo=.")


def _is_same_photo(found: Reconstruction, source: photos.Source, folder: Path) -> bool:
    """By its file's digest, or for an array or a copy in another format, by whether it gives the saved overlay."""
    digest = result_folders.record_of(folder).get("photo")
    if isinstance(source, str | Path) and files.digest(Path(source)) == digest:
        return True
    if not (folder / "overlay.jpg").exists():
        return digest is None
    overlays = pictures.overlay(found, found.photo, found.warnings), photos.read_photo(folder / "overlay.jpg")
    drawn, saved = (photos.resize(each, (64, 64)).astype(int) for each in overlays)
    return bool(np.abs(drawn - saved).mean() < _ALIKE)


def _read_maps(folder: Path, framing: Framing, room: FittedRoom | None) -> VisibleMaps:
    def read(name: str, reader: label_files.Reader) -> np.ndarray | None:
        path = folder / f"{name}.png"
        return framing.view(reader(path, framing.size)) if path.exists() else None

    normals = read("normals", read_normals)
    if normals is not None:
        normals = dataclasses.replace(framing, turns=-framing.turns % 4).directions(directions.unit(normals))
    relative_depth = read("relative_depth", label_files.read_depth)
    if room and relative_depth is not None:
        depth = relative_depth * np.float32(room.distances.min())
    else:
        depth = read("depth", label_files.read_depth)
    visible = read("visible", label_files.read_mask)
    return VisibleMaps(
        normals=normals,
        own_surface=None if visible is None else visible > 0,
        classes=read("classes", label_files.read_mask),
        finishes=read("finishes", label_files.read_mask),
        depth=depth,
    )
