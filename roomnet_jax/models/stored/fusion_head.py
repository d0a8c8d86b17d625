"""The fusion head: it sharpens coarse normals on the photo, and settles them on a fitted box."""

from pathlib import Path
from types import ModuleType
from typing import Any

import cv2
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from roomnet_jax.fitting.box import fit_box
from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.geometry.directions import align, unit
from roomnet_jax.geometry.evidence import DenseEvidence
from roomnet_jax.geometry.reconstruction import VisibleMaps
from roomnet_jax.geometry.room import Room
from roomnet_jax.io import model_files, photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.layers import HE, Maps, depth_to_space, space_to_depth
from roomnet_jax.models.dinov2.network import Block
from roomnet_jax.models.stored.encoder_head import EncoderHead

_GRID = 56
_MIRROR = np.array([-1, 1, 1], np.float32)
_PULL = 20.0  # How sharply a normal picks its nearest Manhattan direction.


class FusionHead:
    def __init__(self, location: Path, encoder_folder: Path | None) -> None:
        self._head = EncoderHead(location, model_files.FUSION_HEAD, _Network, encoder_folder)

    def __call__(self, photo: Photo, evidence: DenseEvidence, maps: VisibleMaps) -> VisibleMaps:
        room = fit_box(evidence, photos.size_of(photo), find_segments(photo)).room
        return maps.with_normals(self.fuse(photo, evidence, room))

    def fuse(self, photo: Photo, evidence: DenseEvidence, room: Room) -> dict[str, np.ndarray]:
        """The normals, and the maps that they are made from."""
        size = photos.size_of(photo)
        axes = room.camera.rotation.astype(np.float32)
        maps: Any = unit(evidence.normals), evidence.furniture, *evidence.room
        coarse, *context = (cv2.resize(each, (_GRID,) * 2, interpolation=cv2.INTER_AREA) for each in maps)
        box_normals = room.normal_map((4 * _GRID,) * 2)
        plain = self._run(photo, coarse, np.dstack(context), box_normals, axes)
        context_signs = np.r_[np.ones(7, np.float32), _MIRROR]
        flipped = coarse[:, ::-1] * _MIRROR, np.dstack(context)[:, ::-1] * context_signs, box_normals[:, ::-1] * _MIRROR
        mirrored = self._run(np.ascontiguousarray(photo[:, ::-1]), *flipped, axes * _MIRROR)
        outputs = [(a + sign * b[:, ::-1]) / 2 for a, b, sign in zip(plain, mirrored, (_MIRROR, 1, 1), strict=True)]

        free, on_axis, on_layout = (np.atleast_3d(cv2.resize(each, size)) for each in outputs)
        normals, layout = unit(free), room.normal_map(size)
        normals += (1 + np.tanh(on_axis + 0.5)) / 2 * (_aligned(normals, axes, np) - normals)
        normals += (1 + np.tanh(on_layout)) / 2 * (layout - normals)
        return {"normals": unit(normals), "coarse": unit(coarse), "layout": layout, "aligned": align(coarse, axes)}

    def _run(self, photo: Photo, *maps: np.ndarray) -> list[np.ndarray]:
        inputs = photos.resize(photo, (8 * _GRID,) * 2), *maps, self._head.features(photo)[0]
        return [np.asarray(each[0]) for each in self._head.apply(tuple(each[None] for each in inputs))]


def _aligned(normals: Any, axes: Any, xp: ModuleType) -> Any:
    """The softmax-weighted mean of the six directions along the axes."""
    cosines = normals @ axes.T
    return unit((xp.exp(_PULL * (cosines - 0.6)) - xp.exp(-_PULL * (cosines + 0.6))) @ axes, xp)


class _Network(nn.Module):
    """A small U-Net. `widths` are its channels at 2, 1 and 1/2 times the grid, and its output has 4 times the grid.

    It gives a free normal, and the logits of moving that to the nearest Manhattan direction and to the box's normal.
    """

    widths: tuple[int, ...]

    @nn.compact
    def __call__(self, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        photo, coarse, context, layout, axes, features = jax.tree.map(lambda leaf: leaf.astype(jnp.float32), inputs)
        fine_width, width, wide_width = self.widths

        def convolve(x: Maps, width: int) -> Maps:
            return nn.relu(nn.Conv(width, (3, 3), kernel_init=HE)(x))

        photo = space_to_depth(photo / 64 - 2, 4)
        brightness = photo.reshape(*photo.shape[:3], -1, 3).mean(3)
        detail = 4 * (photo - jnp.tile(brightness, 16))
        fine = convolve(
            nn.Dense(fine_width)(jnp.concatenate([detail, brightness, layout[:, ::2, ::2]], -1)), fine_width
        )

        flat = nn.avg_pool(layout, (4, 4), (4, 4))
        aligned = jax.vmap(lambda normals, axes: _aligned(normals, axes, jnp))(unit(coarse, jnp), axes)
        differences = [other - coarse for other in (flat, aligned)] + [flat - context[..., -3:]]
        distances = [3 * jnp.sqrt(jnp.square(each).sum(-1, keepdims=True) + 1e-4) for each in differences]
        x = nn.Dense(width)(
            jnp.concatenate([space_to_depth(fine, 2), 2 * coarse, context, *differences, *distances], -1)
        )
        x = convolve(x, width)
        wide = nn.Dense(wide_width)(features) + nn.Dense(wide_width)(space_to_depth(x, 2))
        for _ in range(2):
            wide += nn.Dense(wide_width)(convolve(nn.Dense(wide_width // 2)(nn.LayerNorm()(wide)), wide_width // 2))
            wide = Block(heads=2, expansion=2)(jax.lax.collapse(wide, 1, 3)).reshape(wide.shape)
        wide = nn.LayerNorm()(wide)
        x = convolve(x + depth_to_space(nn.Dense(4 * width)(wide), 2), width)
        fine = convolve(fine + depth_to_space(nn.Dense(4 * fine_width)(x), 2), fine_width)

        last = depth_to_space(nn.Dense(4 * 14, kernel_init=nn.initializers.normal(0.01))(fine), 2)
        weights, correction, on_axis, on_layout = jnp.split(last, (9, 12, 13), axis=-1)
        return _enlarge(coarse, weights) + 0.5 * correction, on_axis, on_layout


def _enlarge(coarse: Maps, logits: Maps) -> Array:
    """Each fine pixel is a mixture of the 3×3 coarse cells about it. With logits of 0 it is a Gaussian blur."""
    batch, rows, columns, _ = coarse.shape
    padded = jnp.pad(coarse, ((0, 0), (1, 1), (1, 1), (0, 0)), mode="edge")
    near = jnp.stack([padded[:, y : y + rows, x : x + columns] for y in range(3) for x in range(3)], axis=3)
    nearness = -2 * np.square((np.arange(4)[:, None] - 1.5) / 4 - np.arange(-1, 2))
    prior = (nearness[:, None, :, None] + nearness[None, :, None, :]).reshape(16, 9)
    weights = nn.softmax(2 * space_to_depth(logits, 4).reshape(batch, rows, columns, 16, 9) + prior)
    return depth_to_space((weights @ near).reshape(batch, rows, columns, -1), 4)
