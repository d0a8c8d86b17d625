"""Finds the photo in a picture that also holds bars, a frame or a page."""

import cv2
import numpy as np
from jaxtyping import Bool

from roomnet_jax.geometry.framing import Region
from roomnet_jax.io.photos import MIN_SIDE, Photo

_SAMPLES = 256  # pixels read along each line
_FLAT, _RINGING = 4, 24  # grey levels; JPEG stirs a plain colour a little, and much more next to an edge
_STEP = 8  # grey levels that tell the photo from its surround
_THINNEST = 0.025  # of a side. Sensors and scanners leave thinner borders, which do no harm.
_SMALLEST = 0.04  # of the picture's area


def find_photo(picture: Photo) -> Region | None:
    """None if the picture is all photo.

    Rows or columns of one colour part a page into blocks. The largest block is parted again, until none can be.
    """
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    spans = [(0, grey.shape[0]), (0, grey.shape[1])]
    for axis in (0, 1) * 4:
        block = grey[slice(*spans[0]), slice(*spans[1])]
        start, stop = _largest_block(block.T if axis else block)
        spans[axis] = spans[axis][0] + start, spans[axis][0] + stop
    (top, bottom), (left, right) = spans
    region = Region(left, top, right - left, bottom - top)

    margins = np.divide([top, grey.shape[0] - bottom, left, grey.shape[1] - right], np.repeat(grey.shape, 2))
    is_large = min(region.width, region.height) >= MIN_SIDE and region.width * region.height > _SMALLEST * grey.size
    if np.count_nonzero(margins) == 1:  # Unless it is pure black or white, it is more likely a door's frame.
        corner = grey[0, 0] if top or left else grey[-1, -1]
        is_large &= min(corner, 255 - corner) <= 1
    return region if is_large and margins.max() > _THINNEST and _stands_out(grey, region) else None


def _largest_block(grey: np.ndarray) -> tuple[int, int]:
    """The first row of the longest run between plain rows, and the row after its last."""
    rows = grey[:, :: max(1, grey.shape[1] // _SAMPLES)].astype(np.int16)
    plain = np.ptp(rows, axis=1) <= _FLAT
    for step in (1, -1):
        for last in np.flatnonzero(plain & ~np.roll(plain, -step)):
            colour, row = np.median(rows[last]), last + step
            while 0 <= row < len(rows) and not plain[row] and _is_mostly(rows[row], colour):
                plain[row], row = True, row + step
    return (0, len(rows)) if plain.all() else _longest_run(~plain)


def _is_mostly(row: np.ndarray, colour: float) -> bool:
    """Whether a row carries on a plain one beside it, in spite of a caption or of JPEG's ringing."""
    differences = np.abs(row - colour)
    return bool(np.mean(differences <= _FLAT) > 0.8 or (differences.max() <= _RINGING and differences.mean() <= _FLAT))


def _longest_run(flags: Bool[np.ndarray, " rows"]) -> tuple[int, int]:
    starts, stops = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).T
    longest = (stops - starts).argmax()
    return int(starts[longest]), int(stops[longest])


def _stands_out(grey: np.ndarray, region: Region) -> bool:
    """A bare wall can be plain too, but it seldom ends in a step along the whole of a row or a column."""
    block, (rows, columns) = grey[region.slices].astype(np.int16), region.slices
    sides = []
    if rows.start:
        sides.append(block[2] - grey[max(rows.start - 2, 0), columns])
    if rows.stop < grey.shape[0]:
        sides.append(block[-3] - grey[min(rows.stop + 1, grey.shape[0] - 1), columns])
    if columns.start:
        sides.append(block[:, 2] - grey[rows, max(columns.start - 2, 0)])
    if columns.stop < grey.shape[1]:
        sides.append(block[:, -3] - grey[rows, min(columns.stop + 1, grey.shape[1] - 1)])
    return bool(np.mean([np.mean(np.abs(side) > _STEP) for side in sides]) > 0.6)
