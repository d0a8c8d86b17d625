"""Repaints, tiles and furnishes a photo, and keeps its light and shade."""

import dataclasses
import numbers
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float
from PIL import ImageColor

from roomnet_jax import colours, photos
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import rescaling
from roomnet_jax.geometry.classes import BARE, Class
from roomnet_jax.geometry.shell import FIRST_WALL, FLOOR
from roomnet_jax.photos import Photo, size_of
from roomnet_jax.results import mattes, tiling
from roomnet_jax.results.findings import Findings
from roomnet_jax.results.mattes import Matte
from roomnet_jax.results.visible import is_any

Colour = str | Sequence[int]
Light = Float[np.ndarray, "height width 3"]
"""Linear, with white at 1."""

_WORKING_SIZE = 1000
_LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]], np.float32)
_SPARED = (Class.WINDOW, Class.CURTAIN, Class.PICTURE, Class.MIRROR, Class.RUG, Class.PERSON)
_NEAR_ENOUGH = 0.03  # of the depth; a surface that is nearer than an object by less only touches it
_BAND_PIXELS = 2**18


@dataclasses.dataclass(frozen=True, eq=False)
class Editor:
    found: Findings
    metres_per_unit: float
    picture: Photo
    """The photo as it was given, at any size, and perhaps edited already."""

    def __post_init__(self) -> None:
        if self.found.visible.classes is None:
            raise RoomNetError("Editing needs classes and depth, and this result has none. Use the shipped model.")
        (width, height), (own_width, own_height) = size_of(self.picture), self.found.framing.size
        if abs(width / own_width * own_height - height) > 2:
            raise RoomNetError(
                f"A picture of {width}×{height} is not in the shape of the {own_width}×{own_height} photo."
            )

    def repaint(self, colour: Colour, planes: Sequence[int]) -> Photo:
        paint, view = colours.to_linear(_rgb(colour)[None, None])[0, 0], self._view()
        small = photos.shrink(view, _WORKING_SIZE)
        matte, light = self._matte(planes, small), colours.to_linear(small)
        # All walls set the level, so that a wall has the same shade whether it is painted alone or with the others.
        bare = self._is_bare(planes, small) & (matte > 0.95)
        walls = self._is_bare(self.found.shell.walls, small) if min(planes, default=0) >= FIRST_WALL else bare
        original = colours.to_linear(photos.resize(self.found.visible.photo, size_of(small)))
        level = _lit_level(light, bare) / _lit_level(original, bare) * _lit_level(original, walls)
        old = mattes.local_mean(light, bare, reach=0.004 * np.hypot(*bare.shape))
        matte, old = _enlarged(matte, view), cv2.resize(old, size_of(view))

        def blend(rows: slice, light: Light) -> Light:
            # At an edge, a pixel is part wall. Only that part changes, so no rim of the old colour is left.
            alpha = matte[rows, :, None]
            wall = old[rows] + (light - old[rows]) * alpha**4
            return light + alpha * (_lit(paint, cv2.transform(wall, _LUMINANCE) / level) - wall)

        return self._finished(view, blend)

    def retexture(self, texture: photos.Source, width: float, planes: Sequence[int], angle: float) -> Photo:
        _check_metres(width, "texture's width")
        if not (isinstance(angle, numbers.Real) and np.isfinite(float(angle))):
            raise RoomNetError(f"The angle is a number of degrees, not {angle!r}.")
        view = self._view()
        small = photos.shrink(view, _WORKING_SIZE)
        matte, light = self._matte(planes, small), colours.to_linear(small)
        bare = self._is_bare(planes, small) & (matte > 0.9)
        shading = _shading(cv2.transform(light, _LUMINANCE) / _lit_level(light, bare), bare)
        matte, shading = _enlarged(matte, view), cv2.resize(shading, size_of(view))
        tile = photos.read(texture).pixels
        tiled = tiling.draw(self.found.shell, planes, tile, width / self.metres_per_unit, angle, size_of(view))

        def blend(rows: slice, light: Light) -> Light:
            return light + matte[rows, :, None] * (_lit(colours.to_linear(tiled[rows]), shading[rows]) - light)

        return self._finished(view, blend)

    def place(self, layer: photos.Source, depth: Any) -> Photo:
        rgba, framing = photos.read(layer, keep_alpha=True).pixels, self.found.framing.scaled(size_of(self.picture))
        try:
            metres = np.broadcast_to(np.asarray(depth, np.float32), rgba.shape[:2])
        except (TypeError, ValueError):
            raise RoomNetError("The depth is one number of metres, or an array of them of the layer's size.") from None
        if size_of(rgba) != framing.size:
            raise RoomNetError(f"The layer must have the picture's size of {framing.size[0]}×{framing.size[1]}.")
        return self._placed(framing.view(rgba), framing.view(metres) / np.float32(self.metres_per_unit))

    def stand(self, cutout: photos.Source, foot: Float[np.ndarray, "3"], width: float) -> Photo:
        _check_metres(width, "object's width")
        shell, rgba = self.found.shell, photos.read(cutout, keep_alpha=True).pixels
        if foot.shape != (3,) or not np.isclose(foot[1], -shell.planes[FLOOR, 3]):
            raise RoomNetError("An object stands on the floor, and that pixel is not on it.")
        x, y, columns, rows = cv2.boundingRect(np.ascontiguousarray(rgba[..., 3]))
        if not columns:
            raise RoomNetError("That picture is wholly transparent.")
        size = self.found.framing.scaled(size_of(self.picture)).view_size
        to_rays = shell.camera.pixel_to_ray @ rescaling(size, shell.camera.size)
        layer, depth = tiling.upright(
            rgba[y : y + rows, x : x + columns], foot, width / self.metres_per_unit, to_rays, size
        )
        return self._placed(layer, depth)

    def _placed(self, rgba: np.ndarray, depth: np.ndarray) -> Photo:
        view, visible = self._view(), self.found.visible
        assert visible.depth is not None and visible.classes is not None
        # Beyond the object's outline its depth is that of its nearest part, so that the outline itself hides nothing.
        is_there = (rgba[..., 3] > 0) & np.isfinite(depth) & (depth > 0)
        own = photos.resize_ids(np.where(is_there, depth, 0), size_of(visible.depth))
        own = np.where(own > 0, own, mattes.local_mean(own, own > 0, reach=4))
        is_hidden = (visible.depth < own * (1 - _NEAR_ENOUGH)) & ~is_any(visible.classes, (Class.FLOOR, Class.RUG))
        shown = mattes.soften(~is_hidden, view, radius=max(1, len(own) // 400)) * rgba[..., 3] / 255 * is_there
        return self._put_back(cv2.blendLinear(np.ascontiguousarray(rgba[..., :3]), view, shown, 1 - shown))

    def _is_bare(self, planes: Sequence[int], small: Photo) -> mattes.Mask:
        assert self.found.visible.classes is not None
        classes = photos.resize_ids(self.found.visible.classes, size_of(small))
        ids = self.found.shell.plane_ids(size_of(small))
        expected = np.select([ids == FLOOR, ids < FIRST_WALL], [Class.FLOOR, Class.CEILING], Class.WALL)
        return (classes == expected) & np.isin(ids, planes)

    def _matte(self, planes: Sequence[int], small: Photo) -> Matte:
        """Between two walls the edge is the fit's, since their colours are alike and a straight line looks right."""
        original = cv2.resize(self.found.visible.photo, size_of(small), interpolation=cv2.INTER_AREA)
        shell, radius = self.found.shell, max(1, round(max(small.shape) / 500))
        others = [wall for wall in shell.walls if wall not in planes] if min(planes, default=0) >= FIRST_WALL else []
        assert self.found.visible.classes is not None
        classes = photos.resize_ids(self.found.visible.classes, size_of(small))
        mask = self._is_bare([*planes, *others], small)
        is_bare = is_any(classes, BARE)
        fitted = is_bare & (mattes.distance_to(is_bare & ~mask) < 12 * radius)
        matte = mattes.soften(mattes.refine(mask, original, is_any(classes, _SPARED), fitted), original, radius)
        if not others:
            return matte
        ids = shell.plane_ids(size_of(small))
        is_nearer = mattes.distance_to(np.isin(ids, planes)) < mattes.distance_to(np.isin(ids, others))
        return matte * cv2.GaussianBlur(is_nearer.astype(np.float32), (0, 0), 0.6)

    def _view(self) -> Photo:
        return self.found.framing.scaled(size_of(self.picture)).view(self.picture)

    def _finished(self, view: Photo, blend: Any) -> Photo:
        """A few rows at a time, which keeps the arithmetic in the processor's cache."""
        step = max(1, _BAND_PIXELS // view.shape[1])
        bands = (slice(top, top + step) for top in range(0, len(view), step))
        return self._put_back(
            np.concatenate([colours.from_linear(blend(rows, colours.to_linear(view[rows]))) for rows in bands])
        )

    def _put_back(self, view: Photo) -> Photo:
        framing, picture = self.found.framing.scaled(size_of(self.picture)), self.picture.copy()
        picture[framing.inside.slices] = np.rot90(view, -framing.turns)
        return picture


def _enlarged(matte: Matte, view: Photo) -> Matte:
    return matte if size_of(matte) == size_of(view) else mattes.soften(matte, view, radius=1)


def _lit_level(light: Light, mask: mattes.Mask) -> float:
    """The luminance of a surface where it is well lit. That is where it shows its own colour."""
    return max(float(np.percentile(cv2.transform(light, _LUMINANCE)[mask], 70)), 1e-3) if mask.any() else 1


def _lit(colour: np.ndarray, shading: np.ndarray) -> Light:
    """Highlights are eased, so that a dark wall's bright patch does not burn out a light colour."""
    eased = np.minimum(shading, 1 + 0.6 * np.log(np.maximum(shading, 1)))
    return colour * eased[..., None]


def _shading(luminance: np.ndarray, mask: mattes.Mask) -> np.ndarray:
    """Shadows and pools of light, without the old surface's pattern."""
    reach = 0.012 * np.hypot(*mask.shape)
    filled = np.where(mask, luminance, mattes.local_mean(luminance, mask, reach))
    without_joints = cv2.medianBlur((120 * np.sqrt(filled.clip(0, 4))).astype(np.uint8), 2 * round(reach / 2) + 3)
    return mattes.local_mean(np.square(without_joints / np.float32(120)), mask, reach / 2) ** 0.8


def _rgb(colour: Any) -> np.ndarray:
    try:
        if isinstance(colour, str):
            text = colour.strip()
            colour = ImageColor.getrgb(
                f"#{text}" if len(text) == 6 and text.lower() not in ImageColor.colormap else text
            )[:3]
        values = np.array(colour, float)
        if values.shape == (3,) and (values == values.round().clip(0, 255)).all():
            return values.astype(np.uint8)
    except (TypeError, ValueError):
        pass
    raise RoomNetError(f"A colour is a name, #rrggbb, or three whole numbers from 0 to 255, not {colour!r}.")


def _check_metres(value: Any, name: str) -> None:
    if not (isinstance(value, numbers.Real) and 0.02 <= float(value) <= 20):
        raise RoomNetError(f"The {name} is a number of metres from 0.02 to 20, not {value!r}.")
