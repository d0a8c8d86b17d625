"""One training step, as one `jax.jit` over a mesh of every device of every host."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array

from roomnet_jax.training.task import Task

State = dict[str, Any]
"""`step`, `variables` and `optimiser`."""


def shardings() -> tuple[NamedSharding, NamedSharding]:
    """How the state is laid out, whole on every device, and how a batch is, split by rows."""
    mesh = Mesh(np.array(sorted(jax.devices(), key=lambda device: device.process_index)), "batch")
    return NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("batch"))


def initial_state(task: Task, optimiser: optax.GradientTransformation, seed: int) -> State:
    # This generator compiles several times faster than the default, which matters with one draw for each layer.
    variables = task.initialise(jax.random.key(seed, impl="rbg"))
    return {"step": jnp.int32(0), "variables": variables, "optimiser": optimiser.init(variables["params"])}


def make_step(
    task: Task, optimiser: optax.GradientTransformation, seed: int
) -> Callable[[State, Any, Array], tuple[State, dict[str, Array]]]:
    """The step sees the global batch, so the compiler makes its means, and the batch statistics, global too."""

    def step(state: State, batch: Any, valid: Array) -> tuple[State, dict[str, Array]]:
        variables, key = state["variables"], jax.random.fold_in(jax.random.key(seed + 1), state["step"])

        def loss(params: Any) -> tuple[Array, Any]:
            terms, updated = task.loss(variables | {"params": params}, batch, valid, key)
            means = {name: jnp.mean(term, where=valid) for name, term in terms.items()}
            return sum(means.values(), jnp.zeros(())), (means, updated)

        (total, (means, updated)), gradients = jax.value_and_grad(loss, has_aux=True)(variables["params"])
        changes, optimiser_state = optimiser.update(gradients, state["optimiser"], variables["params"])
        variables = variables | updated | {"params": optax.apply_updates(variables["params"], changes)}
        state = {"step": state["step"] + 1, "variables": variables, "optimiser": optimiser_state}
        return state, means | {"loss": total, "gradient_norm": optax.tree.norm(gradients)}

    return jax.jit(step, donate_argnums=0, out_shardings=shardings()[0])
