"""From photos taken while turning to views that share one frame."""

import collections
import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roomnet_jax.fitting.box import Weights, fit_box
from roomnet_jax.fitting.lens import Lens, exif_focal_lengths, fit_lens
from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.fitting.room import RoomFit
from roomnet_jax.formats.reasons import Verdict
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.room import Face, Room
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io import photos
from roomnet_jax.io.photos import DecodedPhoto
from roomnet_jax.predicting.confidence import Assessor
from roomnet_jax.predicting.upright import find_view
from roomnet_jax.surveying.joining import join
from roomnet_jax.surveying.panoramas import Network
from roomnet_jax.surveying.poses import Lenses, Poses
from roomnet_jax.surveying.views import View

_KEPT_SIZE = 1200  # pixels a side, for the textures
_CENTRED = Weights(off_centre=np.inf)
"""These photos come straight from a camera."""
_FOCAL_SPREADS = {"given": 0.0, "exif": 0.03, "picture": 0.1}


class Shot(NamedTuple):
    """A photo, as far as it can be understood alone."""

    view: View
    framing: Framing
    verdict: Verdict
    fov_source: str
    lens_name: tuple[object, ...]
    """Photos that share it were most likely taken with one lens."""


def look_at(photo: DecodedPhoto, network: Network, assess: Assessor, fov: float | None) -> Shot:
    framing, pixels, evidence = find_view(photo.pixels, network)
    segments = find_segments(pixels, framing.view_size)
    fit = functools.partial(fit_box, evidence, framing.view_size, segments, weights=_CENTRED)
    box, fov_source = fit_lens(fit, Lens(framing, fov, photo.exif))
    verdict = assess(evidence, evidence, RoomFit(box, Shell.of_box(box.room), fov_source))
    view = View.at_usual_height(photos.shrink(pixels, _KEPT_SIZE), evidence, segments, box.room.camera)
    lens_name = *sorted(framing.view_size), *exif_focal_lengths(photo.exif, framing.size)
    return Shot(view, framing, verdict, fov_source, lens_name)


def place(shots: Sequence[Shot]) -> tuple[list[int], Poses, bool]:
    """The numbers of the shots that can be joined, their poses, and whether any was placed only by elimination."""
    views, lenses = _with_shared_lenses(shots)
    joined, matches, is_guessed = join(views)
    poses = Poses(list(joined.values()), lenses._replace(of_view=lenses.of_view[list(joined)]), matches)
    poses.settle()
    return list(joined), poses, is_guessed


def _with_shared_lenses(shots: Sequence[Shot]) -> tuple[list[View], Lenses]:
    """One photo of a bare wall says little of its lens, but the others say more."""
    lenses = collections.defaultdict(list)
    for number, shot in enumerate(shots):
        lenses[shot.lens_name].append(number)

    views, of_view, spreads = [shot.view for shot in shots], np.zeros(len(shots), int), []
    for lens, numbers in enumerate(lenses.values()):
        sureness = [views[number].evidence.camera.error[0] ** -2 for number in numbers]
        focal = float(
            np.quantile(
                [views[number].camera.focal for number in numbers], 0.5, weights=sureness, method="inverted_cdf"
            )
        )
        spreads.append(float(np.median([_FOCAL_SPREADS[shots[number].fov_source] for number in numbers])))
        of_view[numbers] = lens
        for number in numbers:
            view = views[number]
            views[number] = _in_box(view, fit_box(view.evidence, view.camera.size, view.segments, focal, _CENTRED).room)
    return views, Lenses(of_view, np.array(spreads))


def _in_box(view: View, room: Room) -> View:
    offset = Shell.of_box(room).depth_offset(view.evidence.room_depth) + np.log(room.distances[Face.FLOOR])
    return dataclasses.replace(
        view, camera=room.camera, depth_offset=offset if np.isfinite(offset) else view.depth_offset
    )
