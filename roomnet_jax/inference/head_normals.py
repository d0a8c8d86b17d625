"""Normals from RoomNet's dense outputs and the fitted box, through the fusion head."""

import dataclasses
from pathlib import Path
from typing import Any

import cv2
import jax
import jax.numpy as jnp
import numpy as np

from roomnet_jax import compilation
from roomnet_jax.formats import photos, weights
from roomnet_jax.formats.photos import Photo
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.room import Room
from roomnet_jax.inference.estimate import Estimate
from roomnet_jax.inference.saved_model import ModelSpec
from roomnet_jax.models.encoder import EncoderSpec
from roomnet_jax.models.normal_head import Choice, Evidence, NormalHead, blend

SHIPPED = weights.SHIPPED / "normals.safetensors"
_AXIS_BIAS = 0.5  # On validation rooms it brings 0.4% more pixels within 11.25°, and adds 0.07° to the mean.


def gather(photo: Photo, estimate: Estimate, room: Room) -> Evidence:
    """All but the features."""
    assert estimate.room is not None
    grid = len(estimate.normals)
    context = np.concatenate([estimate.furniture[..., None], *estimate.room], axis=-1)
    maps = estimate.normals, context, room.normal_map((4 * grid, 4 * grid))
    coarse, context, layout = (each.astype(np.float16) for each in maps)
    axes = room.camera.rotation.astype(np.float32)
    return Evidence(photos.resize(photo, (8 * grid, 8 * grid)), coarse, context, layout, axes, None)


@dataclasses.dataclass(frozen=True)
class HeadNormals:
    widths: tuple[int, ...]
    encoder: EncoderSpec
    variables: dict[str, Any]

    @classmethod
    def load(cls, location: Path = SHIPPED) -> "HeadNormals":
        with weights.loading(location, weights.HEAD) as (description, variables):
            encoder = EncoderSpec(**description["encoder"])
            return cls(description[weights.HEAD], encoder, jax.device_put(variables))

    def save(self, folder: Path) -> None:
        weights.save(folder, {weights.HEAD: self.widths, "encoder": dataclasses.asdict(self.encoder)}, self.variables)

    def fits(self, spec: ModelSpec) -> bool:
        """Whether a layout model gives all that this head reads. Its input size does not matter."""
        return spec.architecture.dense_head > 0 and spec.encoder == self.encoder

    def __call__(self, photo: Photo, estimate: Estimate, room: Room) -> dict[str, Normals]:
        """The `normals` at the photo's size, and the maps that they were fused from."""
        evidence, size = gather(photo, estimate, room), (photo.shape[1], photo.shape[0])
        pair = evidence._replace(features=estimate.features[0]), evidence.mirrored(estimate.features[1])
        choice = jax.device_get(_apply(self.variables, pair, widths=self.widths))
        choice = choice._replace(on_axis=choice.on_axis + _AXIS_BIAS)
        enlarged = Choice(*(np.atleast_3d(cv2.resize(each, size, interpolation=cv2.INTER_LINEAR)) for each in choice))
        layout, coarse = room.normal_map(size), directions.unit(estimate.normals)
        aligned = directions.align(coarse, evidence.axes)
        return {
            "normals": blend(enlarged, layout, evidence.axes),
            "coarse": coarse,
            "layout": layout,
            "aligned": aligned,
        }


@compilation.jit(Choice)
def _apply(variables: dict[str, Any], pair: tuple[Evidence, Evidence], widths: tuple[int, ...]) -> Choice:
    """The mean of the passes on the photo and on its mirror image."""
    both: Any = NormalHead(widths).apply(variables, jax.tree.map(lambda *leaves: jnp.stack(leaves), *pair))
    signs = Choice(np.array([-1, 1, 1]), 1, 1)
    return jax.tree.map(lambda each, sign: (each[0] + sign * each[1, :, ::-1]) / 2, both, signs)
