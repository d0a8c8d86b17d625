"""The one fit: from a model's evidence to a camera and the room's true walls and ceiling."""

import functools
from typing import NamedTuple

from roomnet_jax.fitting.box import Fit, fit_box
from roomnet_jax.fitting.edges.model import EdgeModel
from roomnet_jax.fitting.gables import with_gables
from roomnet_jax.fitting.lens import Lens, fit_lens
from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.fitting.shells import fit_shell, nearest_box
from roomnet_jax.geometry.evidence import DenseEvidence, Evidence, SceneEvidence
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io.photos import Photo, size_of


class RoomFit(NamedTuple):
    box: Fit
    """The nearest one."""
    shell: Shell
    fov_source: str
    evidence: Evidence


def fit_room(evidence: Evidence, photo: Photo, lens: Lens | None = None, edges: EdgeModel | None = None) -> RoomFit:
    """The room is for the view that `lens` frames, of which `photo` may be a smaller copy.

    By default nothing is known of the lens, and the edge finder is the shipped one.
    """
    lens = lens or Lens(Framing(size_of(photo)))
    size = lens.framing.view_size
    segments = find_segments(photo, size)
    box, fov_source = fit_lens(functools.partial(fit_box, evidence, size, segments), lens)
    furniture = evidence.furniture if isinstance(evidence, DenseEvidence) else None
    box = (edges or EdgeModel.shipped()).settle(box, photo, furniture)

    shell = plain = Shell.of_box(box.room)
    if isinstance(evidence, SceneEvidence):
        evidence, shell = with_gables(evidence, plain, fit_shell(evidence, box) or plain, segments)
    return RoomFit(box if shell is plain else nearest_box(box, shell), shell, fov_source, evidence)
