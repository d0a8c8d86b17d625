"""Decides the focal length: the user's, or the EXIF's if the picture bears it out, or else the picture's own."""

import contextlib
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags

from roomnet_jax.fitting.box import Fit
from roomnet_jax.fitting.soft_room import CENTRE, FOCAL
from roomnet_jax.geometry.framing import Framing

_FULL_FRAME = math.hypot(36, 24)  # millimetres
_MILLIMETRES = {2: 25.4, 3: 10, 4: 1}  # by FocalPlaneResolutionUnit
_EXIF_TOLERANCE = 0.2
"""How far the EXIF's log focal length may be from the picture's. `benchmarks/cameras.py` shows what that lets by."""


class Lens(NamedTuple):
    """What is known of a photo's lens before its pixels are looked at."""

    framing: Framing
    fov: float | None = None
    """In degrees, as the user gave it."""
    exif: Mapping[int, Any] = {}


def fit_lens(fit: Callable[[float | None], Fit], lens: Lens) -> tuple[Fit, str]:
    """`fit` takes a focal length in pixels, or None to find one. Returns the fit, and where its lens came from."""
    if lens.fov:
        return _with_fov(fit, lens.framing, math.radians(lens.fov)), "given"
    free = fit(None)
    found = np.exp(free.parameters[FOCAL]) * math.hypot(*free.size)
    misses = {focal: abs(math.log(focal / found)) for focal in exif_focal_lengths(lens.exif, lens.framing.size)}
    if misses and min(misses.values()) < _EXIF_TOLERANCE:
        return fit(min(misses, key=misses.__getitem__)), "exif"
    return free, "picture"


def _with_fov(fit: Callable[[float | None], Fit], framing: Framing, fov: float) -> Fit:
    """The field of view depends on the principal point too, which only the fit can tell."""
    half = framing.inside.width / 2
    fitted = fit(half / math.tan(fov / 2))
    offset = fitted.parameters[CENTRE][framing.turns % 2] * math.hypot(*fitted.size)
    # The root of atan((half + offset) / f) + atan((half - offset) / f) = fov.
    along = half / math.tan(fov)
    focal = along + math.sqrt(max(along**2 + half**2 - offset**2, 0))
    return fitted.with_focal(focal) if offset and focal > 0 else fitted


def exif_focal_lengths(tags: Mapping[int, Any], size: tuple[int, int]) -> list[float]:
    """In pixels: one for each likely way in which the camera's frame became a picture of this size."""
    name, (short, long) = ExifTags.Base, sorted(size)
    with contextlib.suppress(KeyError, TypeError, ValueError, ArithmeticError):  # Tags may be absent, or hold anything.
        tagged = tags.get(name.ExifImageWidth), tags.get(name.ExifImageHeight)
        frame_short, frame_long = sorted(map(float, tagged)) if all(tagged) else (short, long)  # type: ignore[arg-type]
        if tags.get(name.FocalLengthIn35mmFilm):
            focal = float(tags[name.FocalLengthIn35mmFilm]) / _FULL_FRAME * _sensor_diagonal(frame_short, frame_long)
        elif all(tagged):
            per_millimetre = float(tags[name.FocalPlaneXResolution])
            per_millimetre /= _MILLIMETRES[tags.get(name.FocalPlaneResolutionUnit, 2)]
            focal = float(tags[name.FocalLength]) * per_millimetre
        else:
            return []

        # The frame was resized, or trimmed along one side and resized, or only cropped.
        scales = [max(short / frame_short, long / frame_long)]
        if short <= frame_short and long <= frame_long:
            scales.append(1)
        return [focal * scale for scale in dict.fromkeys(scales) if 0.2 < focal * scale / math.hypot(*size) < 5]
    return []


def _sensor_diagonal(short: float, long: float) -> float:
    """A phone cuts its square and full-screen shapes from a 4:3 frame, and still gives that frame's 35 mm figure."""
    if long / short > 1.55:
        return long * 5 / 4
    return short * 5 / 3 if long / short < 1.3 else math.hypot(short, long)
