"""Finds the upright photo in a picture that may be framed, or on its side or head."""

import dataclasses
from collections.abc import Callable

import numpy as np

from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.reconstruction import WORKING_SIZE
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.predicting.surround import find_photo

_UPRIGHT = 0.9
"""A picture is tried the other ways up unless the chance that it is an upright room is above this."""
_BETTER_ODDS = 9
"""Another way up must be this many times likelier."""


def find_view(picture: Photo, network: Callable[[Photo], SceneEvidence]) -> tuple[Framing, Photo, SceneEvidence]:
    """The view is at the working size, and comes with the network's evidence for it."""
    framing = Framing(photos.size_of(picture), find_photo(picture))
    view = photos.shrink(framing.view(picture), WORKING_SIZE)
    evidence = network(view)
    as_given, *turned_chances = evidence.summary.turns
    if as_given < _UPRIGHT:
        odds = _BETTER_ODDS * as_given / (1 - as_given)
        needed = max(_UPRIGHT, odds / (1 + odds))
        # The network knows an upright room far better than it knows which way a turned one lies.
        for turns in 1 + np.argsort(np.negative(turned_chances)):
            turned = np.ascontiguousarray(np.rot90(view, turns))
            if (other := network(turned)).summary.turns[0] > needed:
                return dataclasses.replace(framing, turns=int(turns)), turned, other
    return framing, view, evidence
