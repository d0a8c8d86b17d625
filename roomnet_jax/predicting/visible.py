"""What is visible, pixel by pixel: a model's coarse maps, enlarged along the photo's edges and settled on the fit."""

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import directions
from roomnet_jax.geometry.classes import BARE, CLASS_OF_SURFACE, FLAT, OWN_SURFACE, Class, is_any
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.evidence import DenseEvidence, Evidence, Grid, SceneEvidence
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.reconstruction import VisibleMaps
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.geometry.upsampling import Upsampler
from roomnet_jax.io.photos import Photo, size_of

_ON_WALLS = (Class.DOOR, Class.WINDOW, Class.CURTAIN, Class.PICTURE, Class.MIRROR)
_ODDS = {Class.WALL: 0.6, Class.OTHER: 3} | dict.fromkeys(_ON_WALLS, 8)
"""The network takes too much for wall, and paint on a door is worse than a bare patch, so a wall has to win clearly."""
_OFF_ANGLE, _OFF_DEPTH = np.radians(17), 0.1
"""A bare surface that differs from its plane by more is one that the fit lacks, and keeps the model's own values."""
_AXIS_PULL, _AXIS_REACH = 0.45, np.radians(15)
_THINNEST = 0.03  # of the picture; a thinner disagreement is only the blur along an edge
_MARGIN = 0.012  # of the picture; how far the classes' boundary may be from an object's
_MISSED_ANGLE = np.float32(np.radians(10))
_SPREAD = 0.12  # of the picture; how far the bare surfaces' correction to the depth reaches


def visible_maps(evidence: Evidence, photo: Photo, shell: Shell | None) -> VisibleMaps:
    """Each map has the size of `photo`."""
    if not isinstance(evidence, DenseEvidence):
        return VisibleMaps()
    upsample = Upsampler(photo)
    if isinstance(evidence, SceneEvidence) and shell:
        return _of_scene(evidence, shell, upsample, size_of(photo))

    coarse = directions.unit(evidence.normals)
    own_surface = upsample(evidence.furniture) < 0.5
    if not shell:
        return VisibleMaps(directions.unit(upsample(coarse)), own_surface, stages={"coarse": coarse})
    angles, flat_chance = _angles(coarse, shell), 1 - evidence.furniture
    on_plane = cv2.resize(_agreement(angles > _OFF_ANGLE, flat_chance), size_of(photo)) * own_surface
    normals = _normals(coarse, shell, upsample, on_plane, _missed_objects(angles, flat_chance))
    return VisibleMaps(normals, own_surface, stages=_stages(coarse, shell))


def _of_scene(evidence: SceneEvidence, shell: Shell, upsample: Upsampler, size: tuple[int, int]) -> VisibleMaps:
    coarse = directions.unit(evidence.normals)
    flat_chance = evidence.classes[..., np.subtract(FLAT, 1)].sum(-1)
    angles = _angles(coarse, shell)
    room_depth = np.log(shell.depth_map(size_of(evidence.depth)))
    depth_errors = evidence.depth - shell.depth_offset(evidence.room_depth) - room_depth
    agreement = _agreement((angles > _OFF_ANGLE) | (np.abs(depth_errors) > _OFF_DEPTH), flat_chance)

    odds = evidence.classes * np.array([_ODDS.get(each, 1) for each in Class], np.float32)
    classes = _likeliest(odds, upsample, size)
    # 1 where a pixel takes its plane's values, and 0 where it keeps the model's.
    on_plane = cv2.resize(agreement, size) * is_any(classes, FLAT)
    is_bare = is_any(classes, BARE) & (on_plane > 0.5)
    classes = np.where(is_bare, cv2.LUT(shell.surface_ids(size), CLASS_OF_SURFACE), classes)

    log_depth = room_depth + depth_errors - _depth_correction(depth_errors, flat_chance**4 * agreement)
    return VisibleMaps(
        normals=_normals(coarse, shell, upsample, on_plane, _missed_objects(angles, flat_chance)),
        own_surface=is_any(classes, OWN_SURFACE),
        classes=classes,
        finishes=None if evidence.finishes is None else _likeliest(evidence.finishes, upsample, size),
        depth=cv2.blendLinear(shell.depth_map(size), np.exp(upsample(log_depth)), on_plane, 1 - on_plane),
        stages=_stages(coarse, shell),
    )


def _likeliest(odds: Float[np.ndarray, "rows columns ids"], upsample: Upsampler, size: tuple[int, int]) -> Ids:
    """Each pixel's id, counted from 1. Only those that win somewhere on the coarse grid are enlarged."""
    scores = (255 / odds.sum(-1, keepdims=True) * odds).astype(np.uint8)
    # With its id in the low byte, the largest score names its own class.
    best = np.zeros(size[::-1], np.uint16)
    for channel in np.flatnonzero(np.bincount(scores.argmax(-1).ravel())).tolist():
        np.maximum(best, upsample(scores[..., channel]).astype(np.uint16) << 8 | (channel + 1), out=best)
    return best.astype(np.uint8)


def _normals(coarse: Normals, shell: Shell, upsample: Upsampler, on_plane: np.ndarray, missed: Grid) -> Normals:
    size = size_of(on_plane)
    own = upsample(_drawn_to_axes(coarse, shell.camera.rotation))
    share = on_plane * (1 - cv2.resize(missed, size))
    return directions.unit(cv2.blendLinear(shell.normal_map(size), own, share, 1 - share))


def _stages(coarse: Normals, shell: Shell) -> dict[str, Normals]:
    aligned = directions.align(coarse, shell.camera.rotation)
    return {"coarse": coarse, "layout": shell.normal_map((448, 448)), "aligned": aligned}


def _angles(normals: Normals, shell: Shell) -> Grid:
    """Between the model's normals and the fitted room's, in radians."""
    return np.arccos((normals * shell.normal_map(size_of(normals))).sum(-1).clip(-1, 1))


def _agreement(is_off_plane: np.ndarray, flat_chance: Grid) -> Grid:
    """0 on a broad, flat surface that is not where the fit has one, and 1 elsewhere."""
    kernel = np.ones((2 * round(_THINNEST * len(is_off_plane) / 2) + 1,) * 2, np.uint8)
    is_broad = cv2.morphologyEx((is_off_plane & (flat_chance > 0.5)).astype(np.uint8), cv2.MORPH_OPEN, kernel)
    return 1 - cv2.blur(cv2.dilate(is_broad, kernel).astype(np.float32), kernel.shape).round(3)


def _missed_objects(angles: Grid, flat_chance: Grid) -> Grid:
    """1 just beside an object, where the normals say that the classes' boundary falls a cell or two short."""
    is_object = (flat_chance < 0.6).astype(np.float32)
    nearness = cv2.GaussianBlur(is_object, (0, 0), _MARGIN * len(is_object))
    return (5 * nearness).clip(0, 1) * (angles / _MISSED_ANGLE - 1).clip(0, 1)


def _depth_correction(errors: Grid, is_on_plane: Grid) -> Grid:
    """What bends the model's log depth to meet the planes, so that furniture stands on the floor and by the walls."""
    weight = is_on_plane * (np.abs(errors) < 2 * _OFF_DEPTH)
    correction = np.zeros_like(weight)
    for reach in (_SPREAD, _SPREAD / 5):
        sums = cv2.GaussianBlur(cv2.merge([weight * (errors - correction), weight]), (0, 0), reach * len(weight))
        correction += sums[..., 0] / (sums[..., 1] + 0.05)
    return correction


def _drawn_to_axes(normals: Normals, axes: directions.Axes) -> Normals:
    """Most furniture stands square to the room, so a normal that nearly does is moved closer."""
    aligned = directions.align(normals, axes)
    cosines = (normals * aligned).sum(-1, keepdims=True)
    pull = _AXIS_PULL * np.exp((cosines - 1) / np.float32(_AXIS_REACH**2))
    return normals + pull * (aligned - normals)
