"""What the network is taught. Each source has only some of the labels, and the rest follow where they can.

Every loss is one number for each view.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from roomnet_jax.geometry.classes import FLAT, Class
from roomnet_jax.scene.network import Outputs, doubled
from roomnet_jax.scene.training.views import View

_FLAT = np.subtract(FLAT, 1)
_FLOOR_WALL_CEILING = np.subtract([Class.FLOOR, Class.WALL, Class.CEILING], 1)
_BARE_WEIGHT = 0.2
_CAMERA_WEIGHTS = np.array([1, 2, 2, 2, 2])

Terms = dict[str, Array]


def losses(outputs: Outputs, view: View) -> Terms:
    maps: dict[str, Any] = {name: each.astype(jnp.float32) for name, each in view.maps.items()}
    terms = _of_room(outputs, view, maps) | _of_surfaces(outputs, view, maps) | _of_classes(outputs, maps)
    terms |= _of_camera(outputs, view)
    is_upright_room = view.kind == 0
    kind = optax.softmax_cross_entropy_with_integer_labels(outputs.kind, view.kind)
    return {name: term * is_upright_room for name, term in terms.items()} | {"kind": kind}


def _of_room(outputs: Outputs, view: View, maps: dict[str, Array]) -> Terms:
    """Where only what is visible is labelled, the empty room lies on its bare wall, floor and ceiling."""
    labelled = maps["room_known"]
    bare = _halved(maps["classes"][..., _FLOOR_WALL_CEILING]) * (1 - labelled[..., None])
    known = labelled + bare.sum(-1) * _halved(maps["normals_known"])
    normals = jnp.where(labelled[..., None] > 0.5, maps["room_normals"], _halved(maps["normals"]))
    depth = jnp.where(labelled > 0.5, maps["room_depth"], _halved(maps["depth"]))

    shape, scale = _shape_and_scale(outputs.room_depth - depth, known)
    edges = optax.sigmoid_binary_cross_entropy(outputs.room.edges, maps["room_edges"]).mean(-1)
    return {
        "room_classes": optax.softmax_cross_entropy(outputs.room.classes, maps["room_classes"] + bare).mean((1, 2)),
        "room_edges": _mean(edges, labelled),
        "room_normals": _mean(_length(outputs.room.normals - normals), known),
        "room_shape": shape,
        "room_metres": scale * view.trust.room_metres,
    }


def _of_surfaces(outputs: Outputs, view: View, maps: dict[str, Array]) -> Terms:
    """Where only the room is labelled, what the network itself takes for bare wall, floor or ceiling lies on it.

    That counts for little, since nothing there speaks for the furniture.
    """
    is_measured = maps["depth_known"].max((1, 2), keepdims=True)
    is_flat = jax.nn.softmax(outputs.classes)[..., _FLAT].sum(-1) > 0.9
    bare = _BARE_WEIGHT * is_flat * doubled(maps["room_known"]) * (1 - is_measured)
    normals = jnp.where(is_measured[..., None] > 0, maps["normals"], doubled(maps["room_normals"]))
    depth = jnp.where(is_measured > 0, maps["depth"], doubled(maps["room_depth"]))
    normals_known, depth_known = maps["normals_known"] + bare, maps["depth_known"] + bare

    direction_error = outputs.normals / _length(outputs.normals)[..., None] - normals
    shape, scale = _shape_and_scale(outputs.depth - depth, depth_known)
    return {
        "normals": _mean(0.7 * _length(direction_error) + 0.3 * _length(outputs.normals - normals), normals_known),
        "creases": _gradient_loss(direction_error, normals_known),
        "shape": shape,
        "steps": _gradient_loss(4 * (outputs.depth - depth)[..., None], depth_known) / 4,
        "metres": scale * view.trust.metres,
    }


def _of_classes(outputs: Outputs, maps: dict[str, Array]) -> Terms:
    """No floor shows where the room has wall or ceiling, and so on.

    Only the choice among those three is taught that way. Otherwise the network escapes by calling everything furniture
    in photos that have no classes.
    """
    chances, logits = jax.nn.softmax(outputs.classes), outputs.classes[..., _FLOOR_WALL_CEILING]
    among_three = jax.nn.softmax(logits) * jax.lax.stop_gradient(
        chances[..., _FLOOR_WALL_CEILING].sum(-1, keepdims=True)
    )
    is_elsewhere = (doubled(maps["room_classes"]) < 0.002) * doubled(maps["room_known"])[..., None]
    impossible = (among_three * is_elsewhere).sum(-1) * (1 - maps["depth_known"].max((1, 2), keepdims=True))
    impossible += chances[..., : Class.RUG].sum(-1) * maps["furniture"]
    return {
        "classes": optax.softmax_cross_entropy(outputs.classes, maps["classes"]).mean((1, 2)),
        "structure": -jnp.log(1.001 - impossible.clip(0, 1)).mean((1, 2)),
    }


def _of_camera(outputs: Outputs, view: View) -> Terms:
    errors = jnp.abs(outputs.camera - view.camera)
    trust = jnp.stack([view.trust.lens] * 3 + [view.trust.tilt] * 2, axis=-1)
    # Laplace's negative log likelihood, which teaches the expected error and leaves the camera alone.
    surprise = jax.lax.stop_gradient(errors) * jnp.exp(-outputs.camera_error) + outputs.camera_error + 6
    return {
        "camera": (errors * trust) @ _CAMERA_WEIGHTS,
        "camera_error": (surprise * (trust > 0.35)).sum(-1),
        "barrel": jnp.hypot(outputs.barrel - view.barrel, 0.02) * jnp.where(view.barrel > 0, 4, 1),
    }


def _mean(values: Array, weight: Array) -> Array:
    """A view with few labelled cells counts for less."""
    return (values * weight).mean((1, 2)) / jnp.maximum(weight.mean((1, 2)), 0.5)


def _length(vectors: Array) -> Array:
    return jnp.sqrt((vectors**2).sum(-1) + 1e-4)


def _shape_and_scale(error: Array, weight: Array) -> tuple[Array, Array]:
    """An error in log depth, parted into what one factor would mend and what it would not."""
    offset = (error * weight).mean((1, 2)) / (weight.mean((1, 2)) + 1e-6)
    return _mean(jnp.abs(error - offset[:, None, None]), weight), jnp.abs(offset)


def _gradient_loss(error: Array, weight: Array) -> Array:
    """How much an error changes from cell to cell. It keeps planes flat and edges sharp."""
    across = _mean(_length(error[:, :, 2:] - error[:, :, :-2]), weight[:, :, 2:] * weight[:, :, :-2])
    down = _mean(_length(error[:, 2:] - error[:, :-2]), weight[:, 2:] * weight[:, :-2])
    return (across + down) / 2


def _halved(maps: Any) -> Array:
    return nn.avg_pool(maps.reshape(*maps.shape[:3], -1), (2, 2), (2, 2)).reshape(
        len(maps), maps.shape[1] // 2, -1, *maps.shape[3:]
    )
