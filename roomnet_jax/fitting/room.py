"""The one fit: from a model's evidence to a camera and the room's true walls and ceiling."""

import dataclasses
import functools
from typing import NamedTuple

from roomnet_jax.fitting.box import Fit, fit_box
from roomnet_jax.fitting.edges.model import EdgeModel
from roomnet_jax.fitting.lens import Lens, fit_lens
from roomnet_jax.fitting.lines import NO_SEGMENTS, find_segments
from roomnet_jax.fitting.shells import fit_shell, nearest_box
from roomnet_jax.geometry.evidence import DenseEvidence, Evidence, SceneEvidence
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io.photos import Photo, size_of


@dataclasses.dataclass(frozen=True)
class Steps:
    """`benchmarks/accuracy.py` leaves each out in turn, to show what it adds."""

    lines: bool = True
    """The photo's line segments help to fit the box's camera."""
    edges: bool = True
    """The edge finder moves the box onto the photo's own edges."""
    shell: bool = True
    """Any number of walls, and a sloping ceiling, take the box's place where they explain more."""


ALL_STEPS = Steps()


class RoomFit(NamedTuple):
    box: Fit
    """The nearest one."""
    shell: Shell
    fov_source: str


def fit_room(
    evidence: Evidence,
    photo: Photo,
    lens: Lens | None = None,
    edge_finder: EdgeModel | None = None,
    steps: Steps = ALL_STEPS,
) -> RoomFit:
    """The room is for the view that `lens` frames, of which `photo` may be a smaller copy.

    By default nothing is known of the lens, and the edge finder is the shipped one.
    """
    lens = lens or Lens(Framing(size_of(photo)))
    size = lens.framing.view_size
    segments = find_segments(photo, size) if steps.lines else NO_SEGMENTS
    box, fov_source = fit_lens(functools.partial(fit_box, evidence, size, segments), lens)
    if steps.edges:
        furniture = evidence.furniture if isinstance(evidence, DenseEvidence) else None
        box = (edge_finder or EdgeModel.shipped()).settle(box, photo, furniture)
    if steps.shell and isinstance(evidence, SceneEvidence) and (shell := fit_shell(evidence, box)):
        return RoomFit(nearest_box(box, shell), shell, fov_source)
    return RoomFit(box, Shell.of_box(box.room), fov_source)
