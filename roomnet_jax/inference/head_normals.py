"""Normals from RoomNet's dense outputs and the fitted box, through the fusion head."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np

from roomnet_jax.formats import photos, weights
from roomnet_jax.formats.photos import Photo
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.room import Room
from roomnet_jax.inference.estimate import Estimate
from roomnet_jax.models.normal_head import Choice, Evidence, NormalHead, blend

SHIPPED = weights.SHIPPED / "normals.safetensors"


def gather(photo: Photo, estimate: Estimate, room: Room) -> Evidence:
    assert estimate.room is not None
    grid = len(estimate.normals)
    context = np.concatenate([estimate.furniture[..., None], *estimate.room], axis=-1)
    maps = (each.astype(np.float16) for each in (estimate.normals, context, room.normal_map((4 * grid, 4 * grid))))
    coarse, context, layout = maps
    return Evidence(
        photos.resize(photo, (8 * grid, 8 * grid)), coarse, context, layout, np.float32(room.camera.rotation)
    )


@dataclasses.dataclass(frozen=True)
class HeadNormals:
    widths: tuple[int, ...]
    variables: dict[str, Any]

    @classmethod
    def load(cls, location: Path = SHIPPED) -> "HeadNormals":
        with weights.loading(location, weights.HEAD) as (description, variables):
            return cls(description[weights.HEAD], jax.device_put(variables))

    def save(self, folder: Path) -> None:
        weights.save(folder, {weights.HEAD: self.widths}, self.variables)

    def __call__(self, photo: Photo, estimate: Estimate, room: Room) -> dict[str, Normals]:
        """The `normals` at the photo's size, and the maps that they were fused from."""
        evidence, size = gather(photo, estimate, room), (photo.shape[1], photo.shape[0])
        choice = jax.device_get(_apply(self.widths, self.variables, evidence))
        enlarged = Choice(*(np.atleast_3d(cv2.resize(each, size, interpolation=cv2.INTER_LINEAR)) for each in choice))
        layout, coarse = room.normal_map(size), directions.unit(estimate.normals)
        aligned = directions.align(coarse, evidence.axes)
        return {
            "normals": blend(enlarged, layout, evidence.axes),
            "coarse": coarse,
            "layout": layout,
            "aligned": aligned,
        }


@functools.partial(jax.jit, static_argnums=0)
def _apply(widths: tuple[int, ...], variables: dict[str, Any], evidence: Evidence) -> Choice:
    batch = jax.tree.map(lambda leaf: leaf[None], evidence)
    return jax.tree.map(lambda leaf: leaf[0], NormalHead(widths).apply(variables, batch))
