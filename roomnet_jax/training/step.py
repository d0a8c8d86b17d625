"""One training step, as one `jax.jit` over a mesh of every device of every host."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array

from roomnet_jax.training.task import Task, Variables

State = dict[str, Any]
"""`step`, `variables` and `optimiser`."""


def shardings() -> tuple[NamedSharding, NamedSharding]:
    """How the state is laid out, whole on every device, and how a batch is, split by rows."""
    mesh = Mesh(np.array(sorted(jax.devices(), key=lambda device: device.process_index)), "batch")
    return NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("batch"))


def initial_state(task: Task, optimiser: optax.GradientTransformation, seed: int) -> State:
    def state_of(variables: Variables) -> State:
        return {"step": jnp.int32(0), "variables": variables, "optimiser": optimiser.init(variables["params"])}

    # This generator compiles several times faster than the default, which matters with one draw for each layer.
    variables = task.initialise(jax.random.key(seed, impl="rbg"))
    return jax.jit(state_of, out_shardings=shardings()[0])(jax.device_get(variables))


def make_step(
    task: Task, optimiser: optax.GradientTransformation, seed: int, most_per_device: int = 0
) -> Callable[[State, Any, Array], tuple[State, dict[str, Array]]]:
    """The step sees the global batch, so the compiler makes its means, and the batch statistics, global too."""

    def step(state: State, batch: Any, valid: Array) -> tuple[State, dict[str, Array]]:
        variables, key = state["variables"], jax.random.fold_in(jax.random.key(seed + 1), state["step"])
        rows = len(valid) // jax.device_count()
        pieces = next(
            each for each in range(1, rows + 1) if not rows % each and rows // each <= (most_per_device or rows)
        )
        find = _gradients if pieces == 1 else functools.partial(_accumulated, pieces)
        variables, gradients, means = find(task, variables, batch, valid, key, valid.sum())

        changes, optimiser_state = optimiser.update(gradients, state["optimiser"], variables["params"])
        variables = variables | {"params": optax.apply_updates(variables["params"], changes)}
        state = {"step": state["step"] + 1, "variables": variables, "optimiser": optimiser_state}
        return state, means | {"gradient_norm": optax.tree.norm(gradients)}

    return jax.jit(step, donate_argnums=0, out_shardings=shardings()[0])


def _gradients(task: Task, variables: Variables, batch: Any, valid: Array, key: Array, count: Array) -> Any:
    """The updated variables, and these rows' part of the gradients and of the mean losses over `count` rows."""

    def loss(params: Any) -> tuple[Array, Any]:
        terms, updated = task.loss(variables | {"params": params}, batch, valid, key)
        means = {name: jnp.sum(term, where=valid) / count for name, term in terms.items()}
        return sum(means.values(), jnp.zeros(())), (means, updated)

    (total, (means, updated)), gradients = jax.value_and_grad(loss, has_aux=True)(variables["params"])
    return variables | updated, gradients, means | {"loss": total}


def _accumulated(
    pieces: int, task: Task, variables: Variables, batch: Any, valid: Array, key: Array, count: Array
) -> Any:
    """`_gradients`, a piece at a time. A piece takes every so many rows, so each row stays on its device."""

    def add_piece(carried: Any, piece: Any) -> tuple[Any, Any]:
        (variables, total), (rows, is_valid, own_key) = carried, piece
        variables, gradients, means = _gradients(task, variables, rows, is_valid, own_key, count)
        return (variables, optax.tree.add(total, gradients)), means

    divided = jax.tree.map(lambda leaf: leaf.reshape(-1, pieces, *leaf.shape[1:]).swapaxes(0, 1), (batch, valid))
    start = variables, optax.tree.zeros_like(variables["params"])
    (variables, gradients), means = jax.lax.scan(add_piece, start, (*divided, jax.random.split(key, pieces)))
    return variables, gradients, jax.tree.map(jnp.sum, means)
