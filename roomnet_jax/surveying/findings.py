"""From a room's pictures to all that is found in them. Nothing here depends on a length that the user knows."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.fitting.columns import read_columns
from roomnet_jax.formats.room_json import LEFT_OUT
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.reconstruction import ScaleEstimate
from roomnet_jax.io import photos
from roomnet_jax.measuring import picture_scale
from roomnet_jax.predicting.confidence import Assessor
from roomnet_jax.surveying import panoramas, turns
from roomnet_jax.surveying.openings import find_openings
from roomnet_jax.surveying.panoramas import Network, Panorama
from roomnet_jax.surveying.poses import Poses
from roomnet_jax.surveying.room import WholeRoom, fit_whole_room
from roomnet_jax.surveying.turns import Shot
from roomnet_jax.surveying.views import View

MOST_PHOTOS = 48
_A_ROOM = 0.25
"""The least mean chance that a panorama's views are of a room."""
_DOOR = picture_scale.DOOR._replace(spread=0.045)
"""Several views measure a door far better than one does, so it is the surest cue to the scale."""
_DOOR_TOPS = 1.8, 2.4  # metres; any other is an arch, or a mistake
_GOOD = 4.3, -10.0, -0.32, -2.5
"""The logit that a plan's IoU is over 75, by the features in `_confidence`. It was fitted on 89 validation plans."""


@dataclasses.dataclass(frozen=True, eq=False)
class Picture:
    """One that the user gave. It is a photo, or a panorama, or it is left out."""

    path: str | None
    size: tuple[int, int] | None = None
    shot: Shot | None = None
    panorama: Panorama | None = None
    views: Sequence[View] = ()
    """In the room's frame, once they are known."""
    left_out: str | None = None


class Findings(NamedTuple):
    pictures: Sequence[Picture]
    room: WholeRoom | None = None
    picture_scale: ScaleEstimate | None = None
    confidence: float = 0
    is_guessed: bool = False
    """Whether some photos were placed only by elimination."""
    is_corrected: bool = False


def look_at(source: photos.Source, network: Network, assess: Assessor, fov: float | None = None) -> Picture:
    """All of the network's work. What it returns is small, whatever the picture's size."""
    photo = photos.read(source)
    picture = Picture(photo.path, size := photos.size_of(photo.pixels))
    is_wide = panoramas.has_panoramas_shape(size)
    if is_wide and panoramas.goes_all_round(photo.pixels):
        return _as_panorama(picture, photo.pixels, network)

    shot = turns.look_at(photo, network, assess, fov)
    _, doubts = shot.verdict
    if is_wide and "panorama" in doubts:  # Its seam is a poor one.
        return _as_panorama(picture, photo.pixels, network)
    if doubts in (("panorama",), ("distorted_lens",)):
        return dataclasses.replace(picture, left_out=LEFT_OUT[doubts[0]])
    if read_columns(shot.view.evidence, shot.view.camera) is None:
        return dataclasses.replace(picture, left_out=LEFT_OUT["steep"])
    return dataclasses.replace(picture, shot=shot)


def _as_panorama(picture: Picture, pixels: photos.Photo, network: Network) -> Picture:
    panorama, views = panoramas.views_of(photos.shrink(pixels, panoramas.WORKING_WIDTH), network)
    if np.mean([view.evidence.summary.turns.sum() for view in views]) < _A_ROOM:
        return dataclasses.replace(picture, panorama=panorama, left_out=LEFT_OUT["not_a_room"])
    return dataclasses.replace(picture, panorama=panorama, views=views)


def or_left_out(look: Callable[[photos.Source], Picture], source: photos.Source, path: str | None) -> Picture:
    """One file that cannot be read does not stop a turn."""
    try:
        return dataclasses.replace(look(source), path=path)
    except RoomNetError as error:
        return Picture(path, left_out=f"It cannot be read: {str(error).removeprefix(f'{path}: ').rstrip('.')}.")


def check_count(count: int, name: str = "That") -> None:
    if count > MOST_PHOTOS:
        raise RoomNetError(
            f"{name} has {count} photos, and a room may have {MOST_PHOTOS}; a dozen is enough. "
            "Put each room's photos in a folder of their own."
        )


def find_room(pictures: Sequence[Picture]) -> Findings:
    if len(pictures) > 1 and any(each.panorama for each in pictures):
        raise RoomNetError("A 360° panorama is a whole room. Survey each one by itself.")
    check_count(len(pictures))
    is_guessed = False
    if pictures[0].panorama:
        room = fit_whole_room(Poses(pictures[0].views)) if pictures[0].views else None
    else:
        pictures, room, is_guessed = _of_turn(list(pictures))
    if not room:
        return Findings(pictures)

    room = dataclasses.replace(room, openings=tuple(find_openings(room, _scale(room).metres_per_unit[0])))
    return Findings(pictures, room, _scale(room), _confidence(room), is_guessed)


def _confidence(room: WholeRoom) -> float:
    further_walls = np.clip(len(room.walls) - 4, 0, 8)
    features = 1, room.misfit, further_walls, not (room.has_floor and room.has_ceiling)
    return float(1 / (1 + np.exp(-np.dot(_GOOD, features))))


def _of_turn(pictures: list[Picture]) -> tuple[list[Picture], WholeRoom | None, bool]:
    """A close view of a bare wall may not look like a room. It counts if it joins a photo that does."""
    shots = {number: each.shot for number, each in enumerate(pictures) if each.shot}
    is_room = {number: "not_a_room" not in shot.verdict[1] for number, shot in shots.items()}
    room, views, is_guessed = None, {}, False
    if any(is_room.values()):
        joined, poses, is_guessed = turns.place(list(shots.values()))
        numbers = [list(shots)[each] for each in joined]
        if any(is_room[number] for number in numbers):
            room, views = fit_whole_room(poses), dict(zip(numbers, poses.views, strict=True))
    for number in shots:
        if number in views:
            pictures[number] = dataclasses.replace(pictures[number], views=[views[number]])
        else:
            why = LEFT_OUT["unjoined" if is_room[number] else "not_a_room"]
            pictures[number] = dataclasses.replace(pictures[number], left_out=why)
    return pictures, room, is_guessed


def _scale(room: WholeRoom) -> ScaleEstimate:
    by_depth = np.median([view.evidence.metres_per_unit(view.depth_offset) for view in room.views], keepdims=True)
    cues = [ScaleEstimate(by_depth, picture_scale.DEPTH_SPREAD)]
    cues += [picture_scale.CAMERA.cue(np.ones(1))] * room.has_floor
    cues += [picture_scale.CEILING.cue(np.array([room.height]))] * (room.has_floor and room.has_ceiling)
    low, high = _DOOR_TOPS / picture_scale.combined(cues).metres_per_unit
    if tops := [each.top for each in room.openings if each.kind == Class.DOOR and low < each.top < high]:
        cues.append(_DOOR.cue(np.median(tops, keepdims=True)))
    return picture_scale.combined(cues)
