"""The parts of `speed.py` that time the paper's network, on whichever device JAX has."""

import dataclasses
import time
import types
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch
from peer import Peer
from timing import interleaved, row

from roomnet_jax.models.roomnet.network import Architecture, RoomNet
from roomnet_jax.models.roomnet.task import RoomNetTask
from roomnet_jax.training import flags
from roomnet_jax.training.batches import batches
from roomnet_jax.training.optimisers import make_optimiser
from roomnet_jax.training.step import initial_state, make_step, shardings

ON_CPU = jax.default_backend() == "cpu"
DEVICE, BATCH = ("cpu", 2) if ON_CPU else ("cuda", 20)
# Without the instructions for it, PyTorch takes minutes in bfloat16.
PRECISIONS = ("float32", "bfloat16") if not ON_CPU or torch.cpu._is_avx512_bf16_supported() else ("float32",)
_FORWARD_FLOPS = 279e9  # of the 3-step network's plain convolutions, for one picture
PEAK = {"tflops": 0.0}
torch.backends.cudnn.benchmark = True
torch.set_float32_matmul_precision("high")  # On a GPU, JAX multiplies float32 as TensorFloat-32 too.


def _pictures(count: int, side: int = 320) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (count, side, side, 3), np.uint8)


def _variables(shape: Architecture, side: int = 320) -> dict[str, Any]:
    return jax.jit(RoomNet(shape).init)(jax.random.key(0, impl="rbg"), _pictures(1, side))


def _forward(shape: Architecture, variables: Any, pixels: np.ndarray, dtype: str = "float32") -> Callable[[], Any]:
    apply = jax.jit(RoomNet(shape, dtype=dtype).apply)
    return lambda: np.asarray(apply(variables, pixels).heatmaps, np.float32)


def _difference(ours: Any, theirs: Any) -> float:
    return float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))


def _share(flops: float, times: np.ndarray) -> str:
    return f"; {flops / np.median(times[0]) / 1e12 / PEAK['tflops']:.0%} of the peak" if PEAK["tflops"] else ""


def inference(rounds: int) -> None:
    shape, pixels = Architecture(), _pictures(1 if ON_CPU else BATCH)
    variables = _variables(shape)
    peer = Peer(shape, variables, DEVICE)
    for dtype in PRECISIONS:

        def theirs(dtype: str = dtype) -> np.ndarray:
            with torch.no_grad(), torch.autocast(DEVICE, torch.bfloat16, dtype == "bfloat16"):
                return peer(torch.tensor(pixels, device=DEVICE))[0].float().cpu().numpy()

        ours = _forward(shape, variables, pixels, "float32" if ON_CPU else dtype)
        times = interleaved(ours, theirs, rounds=rounds)
        note = f"Heatmaps differ by {_difference(ours(), theirs()):.2%}{_share(len(pixels) * _FORWARD_FLOPS, times)}"
        row(f"The paper's 3-step network, peer in {dtype}", times, note)


def _trainers(shape: Architecture, side: int, dtype: str) -> tuple[Callable[[], float], Callable[[], float]]:
    """A step of SGD on each side, with a plain loss on every output. Each returns its gradient's norm."""
    pixels, variables, model = _pictures(BATCH, side), _variables(shape, side), RoomNet(shape, train=True, dtype=dtype)
    peer = Peer(shape, variables, DEVICE, train=True)
    theirs = torch.optim.SGD(peer.params.values(), 1e-5, 0.9, weight_decay=5e-4, fused=True)

    def loss(variables: Any, batch: Any, valid: Any, key: Any) -> Any:
        outputs, updated = model.apply(variables, batch, valid, rngs={"dropout": key}, mutable=["batch_stats"])
        return {"all": jnp.full(BATCH, sum(jnp.square(each - 1).mean() for each in outputs[:2]))}, dict(updated)

    optimiser: optax.GradientTransformation = make_optimiser(flags.load_config("configs/mred.py")[0].optimiser, 1000)
    step = make_step(types.SimpleNamespace(loss=loss), optimiser, 0)
    state = {"step": jnp.int32(0), "variables": variables, "optimiser": optimiser.init(variables["params"])}
    state = jax.device_put(state, shardings()[0])

    def our_step() -> float:
        nonlocal state
        state, scalars = jax.block_until_ready(step(state, pixels, np.ones(BATCH, bool)))
        return float(scalars["gradient_norm"])

    def their_step() -> float:
        theirs.zero_grad()
        with torch.autocast(DEVICE, torch.bfloat16, dtype == "bfloat16"):
            sum((each - 1).square().mean() for each in peer(torch.tensor(pixels, device=DEVICE))).backward()
        theirs.step()
        return float(torch.nn.utils.get_total_norm([each.grad for each in peer.params.values()]))

    return our_step, their_step


def training(rounds: int) -> None:
    for dtype in PRECISIONS[:1] if ON_CPU else PRECISIONS:
        # Dropout's draws differ, so the check is made without it.
        difference = _difference(*(step() for step in _trainers(Architecture(dropout=0), 64, dtype)))
        times = interleaved(*_trainers(Architecture(), 320, dtype), rounds=rounds)
        note = f"Gradient norms differ by {difference:.2%}{_share(3 * BATCH * _FORWARD_FLOPS, times)}"
        row(f"Its training step, {BATCH} pictures, {dtype}", times, note)


def table_3(rounds: int) -> None:
    shapes = [dataclasses.replace(Architecture(), steps=steps) for steps in (1, 2, 3)]
    times = interleaved(*(_forward(shape, _variables(shape), _pictures(2)) for shape in shapes), rounds=rounds)
    rates = ", ".join(f"{1 / each:.2f}" for each in np.median(times, 1))
    print(f"\nPhotos a second with both passes, for basic, 2 steps and 3 steps: {rates}")


def input_wait(config_name: str, steps: int = 40) -> None:
    """The time that training spends on its input, as the difference between real batches and one that is repeated."""
    config = flags.load_config(config_name)[0]
    config.data.update(train=(("rendered/small", 2),), validation=("rendered/small",))
    task, optimiser = RoomNetTask(config), make_optimiser(config.optimiser, 1000)
    state, step = (
        initial_state(task, optimiser, 0),
        make_step(task, optimiser, 0),
    )
    data = batches(task.samples, config.batch_size, 0, range(steps + 1))
    first, seconds = next(data), []
    for source in ([first] * 2, data, [first] * steps):
        start = time.perf_counter()
        for batch in source:
            state, _ = step(state, *batch)
        jax.block_until_ready(state)
        seconds.append((time.perf_counter() - start) / steps)
    print(f"\nA step of {config_name} takes {seconds[1]:.3g} s, and {seconds[2]:.3g} s with no input to wait for")
