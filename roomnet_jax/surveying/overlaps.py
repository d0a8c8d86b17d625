"""For each pair of photos and each angle between them, how well what they both show would agree.

Distinct points are the surest evidence. Blank walls have none, so the photos are also compared cell by cell: their
colours, their classes, and where the floor and the ceiling begin. Agreement in something rare, such as a door, counts
for more than agreement in white wall. Each score is roughly a log likelihood ratio.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import scipy.ndimage
from jaxtyping import Bool, Float

from roomnet_jax.geometry.camera import read_at, rescale
from roomnet_jax.io import photos
from roomnet_jax.surveying.poses import Matches
from roomnet_jax.surveying.views import View, bearing_of, elevation_of, ray_of

STEPS = 180
"""Angles are counted in this many steps to the full turn."""
STEP = 2 * np.pi / STEPS
PARALLAX = 6
"""In steps: how far a drift of half a metre can move what two photos share."""
_ELEVATIONS = np.radians(np.arange(-44, 45, 4))

_POINTS_SIZE, _MOST_POINTS = 512, 800
_LOWE_RATIO = 0.8
_SAME_ELEVATION = np.radians(7)
_BY_CHANCE = 3  # matches

# How much two cells that show the same thing usually differ. They were chosen on rendered houses.
_CONTRAST, _CHROMA, _CLASSES, _ROOM, _LOG_DEPTH = 0.22, 9.0, 0.8, 0.8, 0.35
_MISFITS = 0.25
"""The share of cells that disagree in a true overlap."""
_CELL_WEIGHT = 0.12

Scores = Float[np.ndarray, "views views STEPS"]
"""At [i, j, s], view j is turned s steps further to the left than view i, each from the way that it now faces."""


class _Strip(NamedTuple):
    """A view, unrolled by bearing and elevation."""

    steps: np.ndarray
    descriptors: Float[np.ndarray, "rows columns features"]
    inside: Bool[np.ndarray, "rows columns"]


def find_matches(views: Sequence[View]) -> list[Matches]:
    """Points that look alike and lie at about one elevation. Some are false."""
    points, found = [_points(view) for view in views], []
    for (i, (here, first)), (j, (there, second)) in itertools.combinations(enumerate(points), 2):
        if min(len(here), len(there)) < 2:
            continue
        own, other = _clearly_nearest(first, second)
        pixels = np.array([here[own], there[other]])
        elevations = (
            elevation_of(views[i].camera.rays_through(pixels[0])),
            elevation_of(views[j].camera.rays_through(pixels[1])),
        )
        found.append(Matches((i, j), pixels[:, np.abs(np.subtract(*elevations)) < _SAME_ELEVATION]))
    return found


def turns_of(matches: Matches, views: Sequence[View]) -> Float[np.ndarray, " matches"]:
    """How far the second view would have to turn left for each match to have one bearing in both."""
    first, second = (
        views[each].camera.rays_through(pixels) for each, pixels in zip(matches.views, matches.pixels, strict=True)
    )
    return bearing_of(second) - bearing_of(first)


def point_scores(views: Sequence[View], matches: Sequence[Matches]) -> Scores:
    scores = np.zeros((len(views), len(views), STEPS))
    for each in matches:
        counts = np.bincount(np.round(turns_of(each, views) / STEP).astype(int) % STEPS, minlength=STEPS)
        agreeing = scipy.ndimage.convolve1d(counts, np.ones(5), mode="wrap")
        scores[each.views] = 4 * np.sqrt(np.maximum(agreeing - _BY_CHANCE, 0))
    return scores + scores.swapaxes(0, 1)[..., -np.arange(STEPS)]


def cell_scores(views: Sequence[View]) -> Scores:
    strips = [_strip(view) for view in views]
    owners = np.concatenate([np.full(len(strip.steps), number) for number, strip in enumerate(strips)])
    steps = np.concatenate([strip.steps for strip in strips])
    by_columns = np.zeros((len(steps), len(steps)), np.float32)
    for row in range(len(_ELEVATIONS)):
        inside = np.flatnonzero(np.concatenate([strip.inside[row] for strip in strips]))
        cells = np.concatenate([strip.descriptors[row] for strip in strips])[inside]
        squares = np.square(cells).sum(1)
        likeness = np.exp(cells @ cells.T - (squares + squares[:, None]) / 2)
        usual = np.sqrt(likeness.sum(1) / max(len(inside), 1) + 0.02)
        by_columns[np.ix_(inside, inside)] += np.log(_MISFITS + (1 - _MISFITS) * likeness / usual / usual[:, None])

    places = (owners[:, None] * len(views) + owners) * STEPS + (steps - steps[:, None]) % STEPS
    sums = np.bincount(places.ravel(), by_columns.ravel(), len(views) ** 2 * STEPS)
    return _CELL_WEIGHT * sums.reshape(len(views), len(views), STEPS)


def cover(view: View) -> Bool[np.ndarray, " STEPS"]:
    """The bearings that a view shows."""
    rays = ray_of(np.arange(STEPS) * STEP, np.tan(view.camera.pitch))
    return view.in_picture(rays + view.position)


def _points(view: View) -> tuple[Float[np.ndarray, "points 2"], np.ndarray]:
    grey = cv2.cvtColor(photos.shrink(view.photo, _POINTS_SIZE), cv2.COLOR_RGB2GRAY)
    sift = cv2.SIFT.create(_MOST_POINTS, contrastThreshold=0.012)
    points = list({point.pt: point for point in sift.detect(grey)}.values())
    for point in points:  # Which way is up is known, and tells a door's top from its foot.
        point.angle = np.degrees(-view.camera.roll) % 360
    described, descriptors = sift.compute(grey, points)
    pixels = np.reshape([point.pt for point in described], (-1, 2))
    return rescale(pixels, photos.size_of(grey), view.camera.size), descriptors


def _clearly_nearest(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the descriptors that pass Lowe's test. One product is faster than OpenCV's matcher."""
    squares = np.square(second).sum(1) - 2 * first @ second.T + np.square(first).sum(1, keepdims=True)
    rows, nearest = np.arange(len(first)), squares.argmin(1)
    best = squares[rows, nearest]
    squares[rows, nearest] = np.inf
    clear = np.flatnonzero(best < _LOWE_RATIO**2 * squares.min(1))
    others, once = np.unique(nearest[clear], return_index=True)
    return clear[once], others


def _strip(view: View) -> _Strip:
    camera, evidence = view.camera, view.evidence
    steps = round(-camera.yaw / STEP) + np.arange(-STEPS // 4, STEPS // 4)
    pixels, depths = camera.pixels_and_depths(ray_of(steps * STEP, np.tan(_ELEVATIONS)[:, None]))
    inside = camera.from_border(pixels) > 0.01 * max(camera.size)
    used = inside.any(0)

    def read(values: np.ndarray) -> np.ndarray:
        layers = np.moveaxis(np.atleast_3d(values), -1, 0)
        coarse = (cv2.resize(each.astype(np.float32), (32, 32), interpolation=cv2.INTER_AREA) for each in layers)
        return np.dstack([read_at(each, pixels[:, used], camera.size) for each in coarse])

    # Each photo has its own exposure and white balance, so colours are taken against its own.
    small = cv2.resize(view.photo, (32, 32), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small / np.float32(255), cv2.COLOR_RGB2Lab)
    brightness = np.log(lab[..., 0] + 10)
    log_range = read(evidence.depth) + evidence.camera.mean[0] - np.log(depths[:, used, None])
    parts = (
        read(brightness - cv2.GaussianBlur(brightness, (0, 0), 5)) / _CONTRAST,
        read(lab[..., 1:]) / _CHROMA,
        read(evidence.classes) / _CLASSES,
        read(evidence.room.classes) / _ROOM,
        log_range / _LOG_DEPTH,
    )
    return _Strip(steps[used], np.concatenate(parts, axis=-1, dtype=np.float32), inside[:, used])
