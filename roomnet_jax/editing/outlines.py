"""Straightens a mask's outline where it runs along something built: a ceiling, skirting, a casing or a frame."""

import itertools

import cv2
import numpy as np
from jaxtyping import Bool, Float

from roomnet_jax.editing import mattes
from roomnet_jax.editing.mattes import Mask, Matte
from roomnet_jax.io.photos import Photo, size_of

# In diagonals of the picture.
_RAGGED = 0.014
"""How far an outline may stray from its line."""
_SHORTEST = 0.035
_SEARCH = 0.006
"""How far each end of a line may move, to lie on an edge of the photo."""
_BOW = 0.05  # of its length; a short line may stray less, or a small frame would lose its corners
_FINE = 3  # The new outline is drawn this many times as finely as the mask.

Points = Float[np.ndarray, "points 2"]


def straightened(mask: Mask, photo: Photo, is_built: Mask, is_loose: Mask) -> Matte:
    """`is_built` and `is_loose` say what lies outside the mask. Beside loose things the outline stays as it is."""
    diagonal = float(np.hypot(*mask.shape))
    is_straight = mattes.distance_to(is_built) + 1 < mattes.distance_to(is_loose)
    is_straight[[0, -1]] = is_straight[:, [0, -1]] = False
    colours = cv2.GaussianBlur(mattes.to_lab(photo), (0, 0), 0.6)
    fine = cv2.resize(mask.astype(np.uint8) * 255, None, fx=_FINE, fy=_FINE) > 127
    outlines = []
    for contour in cv2.findContours(fine.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = (contour[:, 0] + 0.5) / _FINE - 0.5
        column, row = (contour[:, 0] // _FINE).T
        for run in _runs(is_straight[row, column], points, diagonal):
            points[run] = _on_line(points[run], colours, diagonal)
        outlines.append(np.round((points + 0.5) * _FINE - 0.5).astype(np.int32))
    drawn = cv2.fillPoly(np.zeros(fine.shape, np.uint8), outlines, 255)
    return cv2.resize(drawn, size_of(mask), interpolation=cv2.INTER_AREA) / np.float32(255)


def _runs(is_straight: Bool[np.ndarray, " points"], points: Points, diagonal: float) -> list[slice]:
    """The stretches of an outline that are each one line."""
    runs = []
    for start, stop in np.flatnonzero(np.diff(is_straight, prepend=False, append=False)).reshape(-1, 2):
        corners = _corners(points, start, stop - 1, _RAGGED * diagonal)
        for first, last in itertools.pairwise([start, *corners]):
            if np.linalg.norm(points[last] - points[first]) > _SHORTEST * diagonal:
                runs.append(slice(first, last + 1))
    return runs


def _corners(points: Points, first: int, last: int, tolerance: float) -> list[int]:
    """By Douglas and Peucker's method. `first` is left out."""
    chord, offsets = points[last] - points[first], points[first : last + 1] - points[first]
    shares = (offsets @ chord / (chord @ chord + 1e-9)).clip(0, 1)
    misses = np.linalg.norm(offsets - shares[:, None] * chord, axis=1)
    if misses.max() <= min(tolerance, 1 + _BOW * np.linalg.norm(chord)):
        return [last]
    farthest = first + int(misses.argmax())
    return _corners(points, first, farthest, tolerance) + _corners(points, farthest, last, tolerance)


def _on_line(points: Points, colours: np.ndarray, diagonal: float) -> Points:
    """The points, moved onto the line near them across which the photo changes most."""
    along, centre = cv2.fitLine(points.astype(np.float32), cv2.DIST_L1, 0, 0.01, 0.01).reshape(2, 2)
    across, places = np.array([-along[1], along[0]]), (points - centre) @ along
    offsets = np.linspace(-_SEARCH, _SEARCH, 13) * diagonal
    ends = np.array(list(itertools.product(offsets, offsets)))
    shares = np.linspace(0.05, 0.95, 32)
    moves = ends @ (1 - shares, shares)
    lines = centre + (places.min() + shares * np.ptp(places))[:, None] * along + moves[..., None] * across

    def read(side: float) -> np.ndarray:
        at = (lines + side * across).astype(np.float32)
        return cv2.remap(colours, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]

    steps = read(0.8) - read(-0.8)
    # A true edge changes the same way all along. The root keeps one strong edge from outweighing a nearer one.
    strength = np.sqrt(np.linalg.norm(np.median(steps, axis=1), axis=-1) + 0.3)
    start, end = ends[np.argmax(strength * np.exp(-0.35 * np.square(ends / offsets[-1]).mean(1)))]
    shift = start + (end - start) * (places - places.min()) / np.ptp(places)
    return centre + places[:, None] * along + shift[:, None] * across
