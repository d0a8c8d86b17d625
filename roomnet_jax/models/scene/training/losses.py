"""What the network is taught. Each source has only some of the labels, and the rest follow where they can.

Every loss is one number for each view.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from roomnet_jax.geometry.classes import Class
from roomnet_jax.models.scene.network import Outputs, doubled
from roomnet_jax.models.scene.training.sources import Picture
from roomnet_jax.models.scene.training.views import Facts

_FLOOR_WALL_CEILING = np.subtract([Class.FLOOR, Class.WALL, Class.CEILING], 1)
_CAMERA_WEIGHTS = np.array([1, 2, 2, 2, 2])
_ROUGH_CELLS = 4
"""Rough labels teach only the mean of each square of this many cells a side, and nothing about edges."""
_OUTLINE_EMPHASIS = 2

Terms = dict[str, Array]


def losses(outputs: Outputs, view: Picture, facts: Facts) -> Terms:
    terms = _of_room(outputs, view, facts) | _of_normals(outputs, view, facts) | _of_depth(outputs, view, facts)
    terms |= _of_classes(outputs, view, facts) | _of_camera(outputs, facts)
    is_upright_room = facts.kind == 0
    kind = optax.softmax_cross_entropy_with_integer_labels(outputs.kind, facts.kind)
    return {name: term * is_upright_room for name, term in terms.items()} | {"kind": kind}


def _of_room(outputs: Outputs, view: Picture, facts: Facts) -> Terms:
    """Where only what is visible is labelled, the empty room lies on its bare wall, floor and ceiling."""
    room, labelled = view.room, view.room.weight
    bare = _pooled(view.classes.classes[..., _FLOOR_WALL_CEILING] * view.classes.weight[..., None], 2)
    bare *= 1 - labelled[..., None]
    weight = labelled + bare.sum(-1) * _pooled(view.surfaces.weight, 2)
    classes = room.classes * labelled[..., None] + bare
    normals = jnp.where(labelled[..., None] > 0.5, room.normals, _pooled(view.surfaces.normals, 2))
    depth = jnp.where(labelled > 0.5, room.depth, _pooled(view.surfaces.depth, 2))

    shape, scale = _shape_and_scale(outputs.room_depth - depth, weight)
    edges = optax.sigmoid_binary_cross_entropy(outputs.room.edges, room.edges).mean(-1)
    return {
        "room_classes": optax.softmax_cross_entropy(outputs.room.classes, classes).mean((1, 2)),
        "room_edges": _mean(edges, labelled),
        "room_normals": _mean(_length(outputs.room.normals - normals), weight),
        "room_shape": shape,
        "room_metres": scale * facts.trust.room_metres,
    }


def _of_normals(outputs: Outputs, view: Picture, facts: Facts) -> Terms:
    truth, weight = _unit(view.surfaces.normals), view.surfaces.weight
    error = _unit(outputs.normals) - truth
    # The second part keeps the outputs near unit length, where their direction learns at a steady rate.
    sharp = _mean(0.7 * _length(error) + 0.3 * _length(outputs.normals - truth), weight)
    pooled_error = _length(_pooled(error * weight[..., None], _ROUGH_CELLS))
    rough = pooled_error.mean((1, 2)) / jnp.maximum(weight.mean((1, 2)), 0.5)
    return {
        "normals": jnp.where(facts.is_sharp, sharp, rough),
        "creases": facts.is_sharp * _gradient_loss(error, weight),
    }


def _of_depth(outputs: Outputs, view: Picture, facts: Facts) -> Terms:
    error, weight = outputs.depth - view.surfaces.depth, view.surfaces.weight
    shape, scale = _shape_and_scale(error, weight)
    # Scaled up, small steps stay clear of the rounding in `_length`.
    fine = _gradient_loss(4 * error[..., None], weight) / 4
    coarse = _gradient_loss(4 * _pooled(error, 4)[..., None], _pooled(weight, 4)) / 16
    return {"shape": shape, "metres": scale * facts.trust.metres, "steps": facts.is_sharp * (fine + coarse)}


def _of_classes(outputs: Outputs, view: Picture, facts: Facts) -> Terms:
    """Cells on the outline of a wall, the floor, the ceiling or a wall's paint count for more."""
    shares, finishes = view.classes.classes[..., :-1], view.classes.finishes
    outlined = jnp.concatenate([shares[..., _FLOOR_WALL_CEILING], finishes[..., :1]], axis=-1)
    on_outline = jnp.abs(_neighbourhood_mean(outlined) - outlined).max(-1) > 0.02
    weight = view.classes.weight * (1 + _OUTLINE_EMPHASIS * on_outline * facts.is_sharp[:, None, None])
    terms = {
        "classes": (optax.softmax_cross_entropy(outputs.classes, shares) * weight).mean((1, 2)),
        "structure": _impossible_classes(outputs, view),
    }
    if outputs.finishes is not None:
        terms["finishes"] = (optax.softmax_cross_entropy(outputs.finishes, finishes) * weight).mean((1, 2))
    return terms


def _impossible_classes(outputs: Outputs, view: Picture) -> Array:
    """No floor shows where the room has wall or ceiling, and so on; and furniture of no named class is furniture.

    Only the choice among the three is taught that way. Otherwise the network escapes by calling everything furniture
    in photos that have no classes.
    """
    chances = jax.nn.softmax(outputs.classes)
    bare = jax.lax.stop_gradient(chances[..., _FLOOR_WALL_CEILING].sum(-1, keepdims=True))
    among_three = bare * jax.nn.softmax(outputs.classes[..., _FLOOR_WALL_CEILING])
    is_elsewhere = doubled(view.room.classes) < 0.002
    has_classes = view.classes.weight.max((1, 2), keepdims=True) > 0
    impossible = (among_three * is_elsewhere).sum(-1) * doubled(view.room.weight) * ~has_classes
    impossible += chances[..., : Class.RUG].sum(-1) * view.classes.classes[..., -1] * view.classes.weight
    return -jnp.log(1.001 - impossible.clip(0, 1)).mean((1, 2))


def _of_camera(outputs: Outputs, facts: Facts) -> Terms:
    errors = jnp.abs(outputs.camera - facts.camera)
    trust = jnp.stack([facts.trust.lens] * 3 + [facts.trust.tilt] * 2, axis=-1)
    # Laplace's negative log likelihood, which teaches the expected error and leaves the camera alone.
    surprise = jax.lax.stop_gradient(errors) * jnp.exp(-outputs.camera_error) + outputs.camera_error + 6
    return {
        "camera": (errors * trust) @ _CAMERA_WEIGHTS,
        "camera_error": (surprise * (trust > 0.35)).sum(-1),
        "barrel": jnp.hypot(outputs.barrel - facts.barrel, 0.02) * jnp.where(facts.barrel > 0, 4, 1),
    }


def _mean(values: Array, weight: Array) -> Array:
    """A view with few labelled cells counts for less."""
    return (values * weight).mean((1, 2)) / jnp.maximum(weight.mean((1, 2)), 0.5)


def _length(vectors: Array) -> Array:
    """Rounded off near 0, so that it has a gradient there."""
    return jnp.sqrt((vectors**2).sum(-1) + 1e-4)


def _unit(vectors: Array) -> Array:
    return vectors / _length(vectors)[..., None]


def _shape_and_scale(error: Array, weight: Array) -> tuple[Array, Array]:
    """An error in log depth, parted into what one factor would mend and what it would not."""
    offset = (error * weight).mean((1, 2)) / (weight.mean((1, 2)) + 1e-6)
    return _mean(jnp.abs(error - offset[:, None, None]), weight), jnp.abs(offset)


def _gradient_loss(error: Array, weight: Array) -> Array:
    """How much an error changes from cell to cell. It keeps planes flat and edges sharp."""
    across = _mean(_length(error[:, :, 2:] - error[:, :, :-2]), weight[:, :, 2:] * weight[:, :, :-2])
    down = _mean(_length(error[:, 2:] - error[:, :-2]), weight[:, 2:] * weight[:, :-2])
    return (across + down) / 2


def _pooled(maps: Array, cells: int) -> Array:
    batch, rows, columns, *channels = maps.shape
    return maps.reshape(batch, rows // cells, cells, columns // cells, cells, *channels).mean((2, 4))


def _neighbourhood_mean(maps: Array) -> Array:
    return nn.avg_pool(maps, (3, 3), padding="SAME", count_include_pad=False)
