"""What is visible, pixel by pixel: a model's coarse maps, enlarged along the photo's edges and settled on the fit."""

import dataclasses
import functools
from typing import Any

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8

from roomnet_jax.geometry import directions
from roomnet_jax.geometry.classes import BARE, FLAT, OWN_SURFACE, Class
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.evidence import Evidence, Grid
from roomnet_jax.geometry.fit.shells import depth_offset
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.geometry.upsampling import Upsampler
from roomnet_jax.photos import Photo, size_of

_CLASS_OF_SURFACE = np.array([0, Class.FLOOR, Class.CEILING] + [Class.WALL] * 253, np.uint8)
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


@dataclasses.dataclass(frozen=True, eq=False)
class Visible:
    """Each map has the size of `photo`, and is worked out when it is first used."""

    evidence: Evidence
    photo: Photo
    shell: Shell | None

    @classmethod
    def finished(cls, photo: Photo, shell: Shell | None, **maps: Any) -> "Visible":
        """From the maps of a saved result: any of `normals`, `depth`, `classes` and `visible`."""
        visible, own_surface = cls(Evidence(), photo, shell), maps.pop("visible", None)
        vars(visible).update(
            maps, has_depth="depth" in maps, own_surface=None if own_surface is None else own_surface > 0
        )
        return visible

    @functools.cached_property
    def has_depth(self) -> bool:
        return self.evidence.depth is not None

    @functools.cached_property
    def classes(self) -> UInt8[np.ndarray, "height width"] | None:
        if self._own_classes is None or not self.shell:
            return self._own_classes
        is_bare = is_any(self._own_classes, BARE) & (self._on_plane > 0.5)
        return np.where(
            is_bare, cv2.LUT(self.shell.surface_ids(size_of(self.photo)), _CLASS_OF_SURFACE), self._own_classes
        )

    @functools.cached_property
    def own_surface(self) -> Bool[np.ndarray, "height width"] | None:
        if self._own_classes is not None:
            return is_any(self._own_classes, OWN_SURFACE)
        furniture = self.evidence.furniture
        return None if furniture is None else self._upsample(furniture) < 0.5

    @functools.cached_property
    def normals(self) -> Normals | None:
        if "normals" in self.evidence.finished or self.evidence.normals is None:
            return self.evidence.finished.get("normals")
        normals = directions.unit(self.evidence.normals)
        normals = self._upsample(_drawn_to_axes(normals, self.shell.camera.rotation) if self.shell else normals)
        if self.shell:
            planes = self.shell.normal_map(size_of(self.photo))
            share = self._on_plane * (1 - cv2.resize(self._missed_objects, size_of(self.photo)))
            normals = cv2.blendLinear(planes, normals, share, 1 - share)
        return directions.unit(normals)

    @functools.cached_property
    def depth(self) -> Float[np.ndarray, "height width"] | None:
        """Along the camera's axis, in the room's own units."""
        if self.evidence.depth is None or not self.shell:
            return None
        own = np.exp(self._upsample(self._log_depth))
        return cv2.blendLinear(self.shell.depth_map(size_of(self.photo)), own, self._on_plane, 1 - self._on_plane)

    def maps(self) -> dict[str, Normals]:
        """The `normals`, and what they were made from."""
        if self.normals is None or self.evidence.finished or self.evidence.normals is None:
            return self.evidence.finished or ({} if self.normals is None else {"normals": self.normals})
        maps = {"normals": self.normals, "coarse": (coarse := directions.unit(self.evidence.normals))}
        if self.shell:
            maps["layout"] = self.shell.normal_map((448, 448))
            maps["aligned"] = directions.align(coarse, self.shell.camera.rotation)
        return maps

    @functools.cached_property
    def _upsample(self) -> Upsampler:
        return Upsampler(self.photo)

    @functools.cached_property
    def _own_classes(self) -> UInt8[np.ndarray, "height width"] | None:
        """The model's, before the fit has its say."""
        if self.evidence.classes is None:
            return None
        odds = self.evidence.classes * np.array([_ODDS.get(each, 1) for each in Class], np.float32)
        odds = (255 / odds.sum(-1, keepdims=True) * odds).astype(np.uint8)
        # With its id in the low byte, the largest score names its own class.
        best = np.zeros(self.photo.shape[:2], np.uint16)
        for channel in np.flatnonzero(np.bincount(odds.argmax(-1).ravel())).tolist():
            np.maximum(best, self._upsample(odds[..., channel]).astype(np.uint16) << 8 | (channel + 1), out=best)
        return best.astype(np.uint8)

    @functools.cached_property
    def _on_plane(self) -> Float[np.ndarray, "height width"]:
        """1 where a pixel takes its plane's values, and 0 where it keeps the model's."""
        is_flat = self.own_surface if self._own_classes is None else is_any(self._own_classes, FLAT)
        return cv2.resize(self._agreement, size_of(self.photo)) * (False if is_flat is None else is_flat)

    @functools.cached_property
    def _flat_chance(self) -> Grid:
        evidence = self.evidence
        if evidence.classes is None:
            assert evidence.furniture is not None
            return 1 - evidence.furniture
        return evidence.classes[..., np.subtract(FLAT, 1)].sum(-1)

    @functools.cached_property
    def _agreement(self) -> Grid:
        """0 on a broad, flat surface that is not where the fit has one, and 1 elsewhere."""
        assert self.shell is not None and self.evidence.normals is not None
        size = size_of(self.evidence.normals)
        is_off = self._angles > _OFF_ANGLE
        if self.evidence.depth is not None:
            is_off |= np.abs(self._depth_errors) > _OFF_DEPTH
        is_off &= cv2.resize(self._flat_chance, size) > 0.5
        kernel = np.ones((2 * round(_THINNEST * size[0] / 2) + 1,) * 2, np.uint8)
        is_off = cv2.dilate(cv2.morphologyEx(is_off.astype(np.uint8), cv2.MORPH_OPEN, kernel), kernel)
        return 1 - cv2.blur(is_off.astype(np.float32), kernel.shape).round(3)

    @functools.cached_property
    def _missed_objects(self) -> Grid:
        """1 just beside an object, where the normals say that the classes' boundary falls a cell or two short."""
        is_object = (cv2.resize(self._flat_chance, size_of(self._angles)) < 0.6).astype(np.float32)
        nearness = cv2.GaussianBlur(is_object, (0, 0), _MARGIN * len(is_object))
        return (5 * nearness).clip(0, 1) * (self._angles / _MISSED_ANGLE - 1).clip(0, 1)

    @functools.cached_property
    def _angles(self) -> Grid:
        """Between the model's normals and the fitted room's, in radians."""
        assert self.shell is not None and self.evidence.normals is not None
        normals = directions.unit(self.evidence.normals)
        return np.arccos((normals * self.shell.normal_map(size_of(normals))).sum(-1).clip(-1, 1))

    @functools.cached_property
    def _depth_errors(self) -> Grid:
        """The model's log depth less the room's, on one scale."""
        assert self.shell is not None and self.evidence.depth is not None and self.evidence.room_depth is not None
        room_depth = np.log(self.shell.depth_map(size_of(self.evidence.depth)))
        return self.evidence.depth - depth_offset(self.evidence.room_depth, self.shell) - room_depth

    @functools.cached_property
    def _log_depth(self) -> Grid:
        """The model's, bent to meet the planes, so that furniture stands on the floor and against the walls."""
        assert self.shell is not None
        size = size_of(self._depth_errors)
        weight = self._flat_chance**4 * self._agreement * (np.abs(self._depth_errors) < 2 * _OFF_DEPTH)
        correction = np.zeros_like(weight)
        for reach in (_SPREAD, _SPREAD / 5):
            sums = cv2.GaussianBlur(
                cv2.merge([weight * (self._depth_errors - correction), weight]), (0, 0), reach * size[0]
            )
            correction += sums[..., 0] / (sums[..., 1] + 0.05)
        return np.log(self.shell.depth_map(size)) + self._depth_errors - correction


def _drawn_to_axes(normals: Normals, axes: directions.Axes) -> Normals:
    """Most furniture stands square to the room, so a normal that nearly does is moved closer."""
    aligned = directions.align(normals, axes)
    pull = _AXIS_PULL * np.exp(((normals * aligned).sum(-1, keepdims=True) - 1) / np.float32(_AXIS_REACH**2))
    return normals + pull * (aligned - normals)


def is_any(ids: UInt8[np.ndarray, "height width"], wanted: tuple[Class, ...]) -> Bool[np.ndarray, "height width"]:
    return cv2.LUT(ids, np.isin(np.arange(256), wanted).astype(np.uint8)).view(bool)
