"""Wang, Fouhey and Gupta's system, from a photo to its normals: any of the global, local and fusion networks."""

import dataclasses
import functools
import math
from pathlib import Path
from typing import Any

import jax
import numpy as np
import scipy
from jaxtyping import Float

from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.fitting.vanishing import find_axes
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.io import model_files, photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.normals import windows
from roomnet_jax.models.normals.codebook import Codebook
from roomnet_jax.models.normals.edges import Edge
from roomnet_jax.models.normals.networks import Logits, NormalNetwork, Stage
from roomnet_jax.models.normals.windows import CENTRE, FRAME, WINDOW

MADE_BY = {
    "photo": None,
    "coarse": "global",
    "layout": "global",
    "aligned": "global",
    "local": "local",
    "edges": "local",
}
"""Each map that the fusion network can read, and the stage that makes it."""
_RESULT = {"global": "coarse", "local": "local", "fusion": "fused"}


def scaled(photo: Photo, size: tuple[int, int]) -> Float[np.ndarray, "height width 3"]:
    """The photo as the networks read it."""
    return photos.resize(photo, size) / np.float32(127.5) - 1


def stacked(maps: dict[str, Normals], stage: Stage) -> Float[np.ndarray, "195 260 channels"]:
    return np.concatenate([maps[name] for name in stage.inputs], axis=-1)


@dataclasses.dataclass(frozen=True)
class Network:
    """Beside `params`, the variables hold `constants`: the codebook's `words`, and the global network's `layouts`."""

    stage: Stage
    variables: dict[str, Any]

    def __call__(self, inputs: Float[np.ndarray, "batch 55 55 channels"]) -> Logits:
        return jax.device_get(_apply(self.stage, self.variables["params"], inputs))

    def decode(self, logits: Any) -> Normals:
        return Codebook(self.variables["constants"]["words"]).decode(scipy.special.softmax(logits, -1))


@dataclasses.dataclass(frozen=True)
class Pipeline:
    networks: dict[str, Network]
    """By name. The last one gives the result."""
    held_back: int
    """The global and local networks never saw one training room in this many."""

    @classmethod
    def load(cls, location: Path) -> Pipeline:
        with model_files.loading(location, model_files.NORMALS) as (description, variables):
            stages = [Stage(**fields) for fields in description[model_files.NORMALS]]
            networks = {stage.name: Network(stage, jax.device_put(variables[stage.name])) for stage in stages}
            return cls(networks, description["held_back"])

    def save(self, folder: Path) -> None:
        stages = [dataclasses.asdict(network.stage) for network in self.networks.values()]
        variables = {name: network.variables for name, network in self.networks.items()}
        model_files.save(folder, {model_files.NORMALS: stages, "held_back": self.held_back}, variables)

    def __call__(self, photo: Photo) -> dict[str, Normals]:
        """The `normals`, and each map on the way to them, at the size of the frame."""
        maps = self.maps(photo)
        del maps["photo"]
        return {"normals": maps.pop(_RESULT[list(self.networks)[-1]]), **maps}

    def maps(self, photo: Photo) -> dict[str, Normals]:
        maps = {"photo": scaled(photo, FRAME)}
        if network := self.networks.get("global"):
            maps |= _global_maps(network, photo)
        if network := self.networks.get("local"):
            logits = network(windows.cut(maps["photo"]))
            edges = scipy.special.softmax(logits.classes, -1)[:, None, None, : Edge.NONE]
            maps["local"] = windows.join(network.decode(logits.normals))
            maps["edges"] = windows.join(np.tile(edges, (1, CENTRE, CENTRE, 1)))
        if network := self.networks.get("fusion"):
            maps["fused"] = windows.join(network.decode(network(windows.cut(stacked(maps, network.stage))).normals))
        return maps


def _global_maps(network: Network, photo: Photo) -> dict[str, Normals]:
    logits = network(scaled(photo, (WINDOW, WINDOW))[None])
    layout = np.asarray(network.variables["constants"]["layouts"])[np.asarray(logits.classes).argmax()]
    coarse, layout = (directions.unit(directions.resize(m, FRAME)) for m in (network.decode(logits.normals[0]), layout))
    axes = find_axes(find_segments(photo), (photo.shape[1], photo.shape[0]))
    return {"coarse": coarse, "layout": layout, "aligned": directions.align(coarse, axes)}


@functools.partial(jax.jit, static_argnums=0)
def _apply(stage: Stage, params: Any, inputs: Any) -> Any:
    """A few windows at a time, since all 300 at once overflow a CPU's caches."""
    chunks = inputs.reshape(-1, math.gcd(len(inputs), 10), *inputs.shape[1:])
    logits = jax.lax.map(functools.partial(NormalNetwork(stage).apply, {"params": params}), chunks)
    return jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), logits)
