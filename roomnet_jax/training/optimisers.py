"""The optimisers that a config can name."""

from typing import Any

import jax
import optax
from ml_collections import ConfigDict

from roomnet_jax.errors import RoomNetError


def make_optimiser(config: ConfigDict, steps: int) -> optax.GradientTransformation:
    """`sgd` is the paper's, with its rate divided at fixed points. The others warm up, then decay to nothing."""
    if config.name == "sgd":
        drops = {round(steps * fraction): 1 / config.drop_factor for fraction in config.drop_at}
        # Caffe's order: the decay joins the gradient, and the rate applies before the momentum.
        return optax.chain(
            optax.add_decayed_weights(config.weight_decay),
            optax.scale_by_learning_rate(optax.piecewise_constant_schedule(config.learning_rate, drops)),
            optax.trace(config.momentum),
        )

    warm_up = steps // 25
    rise = optax.linear_schedule(0, config.learning_rate, warm_up)
    rate = optax.join_schedules([rise, optax.linear_schedule(config.learning_rate, 0, steps - warm_up)], [warm_up])
    if config.name == "adamw":
        update = optax.adamw(rate, config.momentum, weight_decay=config.weight_decay, mask=_kernels)
    elif config.name == "muon":
        update = optax.contrib.muon(
            rate, weight_decay=config.weight_decay, consistent_rms=0.2, muon_weight_dimension_numbers=_as_matrices
        )
    else:
        raise RoomNetError(f"There is no optimiser called {config.name}. There are: sgd, adamw, muon.")
    return optax.chain(optax.clip_by_global_norm(1.0), update)


def _kernels(params: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf.ndim > 1, params)


def _as_matrices(params: Any) -> Any:
    """Muon treats each kernel as a matrix from all its other axes to its last, and leaves vectors to Adam."""

    def axes(leaf: Any) -> Any:
        return optax.contrib.MuonDimensionNumbers(tuple(range(leaf.ndim - 1)), leaf.ndim - 1) if leaf.ndim > 1 else None

    return jax.tree.map(axes, params)
