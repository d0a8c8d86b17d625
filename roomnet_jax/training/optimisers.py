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
    if "encoder_rate" in config:
        update = _with_encoder(config, update, rate)
    if "rate_shares" in config:
        update = optax.chain(update, _slowed(config.rate_shares.to_dict()))
    return optax.chain(optax.clip_by_global_norm(1.0), update)


def _slowed(shares: dict[str, float]) -> optax.GradientTransformation:
    """Each of the network's top-level modules that is named learns at this share of the rate."""
    return optax.stateless(
        lambda updates, _: {name: optax.tree.scale(shares.get(name, 1), each) for name, each in updates.items()}
    )


def _with_encoder(config: ConfigDict, others: optax.GradientTransformation, rate: Any) -> optax.GradientTransformation:
    """A pretrained encoder learns by AdamW: its last block at `encoder_rate`, and lower ones ever slower."""

    def slowed(updates: Any, _: Any) -> Any:
        last, share = max(map(block_number, updates["encoder"])), config.encoder_rate / config.learning_rate
        encoder = {
            name: optax.tree.scale(share * config.layer_decay ** (last - max(block_number(name), 1)), layer)
            for name, layer in updates["encoder"].items()
        }
        return updates | {"encoder": encoder}

    def label(path: Any, _: Any) -> str:
        if path[0].key != "encoder" or path[1].key.startswith("tap"):
            return "others"
        return "frozen" if is_frozen(path[1].key, config.frozen_blocks) else "encoder"

    adamw = optax.adamw(rate, config.momentum, 0.98, weight_decay=config.weight_decay, mask=_kernels)
    parts = {"others": others, "encoder": optax.chain(adamw, optax.stateless(slowed)), "frozen": optax.set_to_zero()}
    return optax.partition(parts, lambda params: jax.tree.map_with_path(label, params))


def is_frozen(layer: str, frozen_blocks: int) -> bool:
    """Whether a layer of the encoder is one of its first blocks, or lies below them."""
    return bool(frozen_blocks) and block_number(layer) <= frozen_blocks and not layer.startswith("tap")


def block_number(layer: str) -> int:
    """0 for what is no transformer block."""
    return int(layer.removeprefix("block")) if layer.startswith("block") else 0


def _kernels(params: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf.ndim > 1, params)


def _as_matrices(params: Any) -> Any:
    """Muon treats each kernel as a matrix from all its other axes to its last, and leaves vectors to Adam."""

    def axes(leaf: Any) -> Any:
        return optax.contrib.MuonDimensionNumbers(tuple(range(leaf.ndim - 1)), leaf.ndim - 1) if leaf.ndim > 1 else None

    return jax.tree.map(axes, params)
