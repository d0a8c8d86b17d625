import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import traverse_util

from roomnet_jax.models.roomnet.network import Architecture, RoomNet
from roomnet_jax.models.roomnet.pooling import max_pool, unpool

# With no stem, the recurrent block reads the scaled pixels.
TINY = Architecture((), (4, 5), (6,), (5,), (3,), type_head=(7,), heatmap_head=8, dropout=0)
IMAGES = np.random.default_rng(0).uniform(0, 255, (3, 8, 8, 3)).astype(np.float32)


def initialise(shape):
    return jax.jit(RoomNet(shape).init)(jax.random.key(0, impl="rbg"), IMAGES)


@pytest.fixture(scope="module")
def variables():
    """With every parameter random, since the output layers start near zero."""
    rng, start = np.random.default_rng(1), initialise(TINY)
    return start | {"params": jax.tree.map(lambda p: np.float32(p + rng.normal(0, 0.2, p.shape)), start["params"])}


def sizes(**variant):
    model = RoomNet(Architecture(**variant))
    shapes = jax.eval_shape(model.init, jax.random.key(0), jnp.zeros((1, 320, 320, 3)))
    outputs = jax.eval_shape(model.apply, shapes, jnp.zeros((1, 320, 320, 3)))
    assert outputs.heatmaps.shape == (model.shape.steps, 1, 40, 40, 48)
    return {name: leaf.size for name, leaf in traverse_util.flatten_dict(shapes["params"], sep="/").items()}


def test_parameter_counts_at_full_size():
    basic, recurrent = sizes(steps=1, memory=False), sizes()
    assert round(sum(basic.values()) / 1e6, 1) == 80.7
    added = {name: size for name, size in recurrent.items() if name not in basic}
    assert all("w_previous" in name for name in added) and round(sum(added.values()) / 1e6, 1) == 26.5
    assert sizes(steps=2) == recurrent
    core = sum(size for name, size in basic.items() if name.startswith("core"))
    assert sum(sizes(steps=2, memory=False, stacked=True).values()) == sum(basic.values()) + core


def equation_2(params, images):
    """The recurrent network as a plain loop, written from the paper."""
    core, state, heatmaps, logits = params["core"], {}, [], []

    def convolve(x, w):
        padded, size = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))), x.shape[1]
        return sum(padded[:, i : i + size, j : j + size] @ w[i, j] for i in range(3) for j in range(3))

    def block(name, h, t):
        for layer in range(len(getattr(TINY, name))):
            z = convolve(h, core[name][f"w_current{layer}"])
            if t > 0:
                z += convolve(state[name, layer], core[name][f"w_previous{layer}"])
            z = (z - z.mean((0, 1, 2))) / jnp.sqrt(z.var((0, 1, 2)) + 1e-5)
            norm = core[name][f"norm{layer}"]
            h = state[name, layer] = jax.nn.relu(z * norm["scale"] + norm["offset"])
        return h

    def head(name, x):
        hidden = jax.nn.relu(x @ core[f"{name}0"]["kernel"] + core[f"{name}0"]["bias"])
        return hidden @ core[name]["kernel"] + core[name]["bias"]

    for t in range(3):
        h, places4 = max_pool(block("enc4", images / 127.5 - 1, t))
        h, places5 = max_pool(block("enc5", h, t))
        logits.append(head("type", h.reshape(3, -1)))
        heatmaps.append(head("heatmaps", block("dec4", unpool(block("dec5", unpool(h, places5), t), places4), t)))
    return jnp.stack(heatmaps), jnp.stack(logits)


def outputs_and_gradients(network, params):
    def loss(params):
        outputs = network(params)
        return sum(jnp.sin(each).sum() for each in outputs), outputs

    with jax.default_matmul_precision("highest"):
        return jax.jit(jax.grad(loss, has_aux=True))(params)


@pytest.mark.usefixtures("unoptimised")
def test_the_scan_is_equation_2_in_outputs_and_gradients(variables):
    expected = outputs_and_gradients(lambda params: equation_2(params, IMAGES), variables["params"])
    for remat in (False, True):

        def network(params, remat=remat):
            model = RoomNet(TINY, train=True, remat=remat)
            return model.apply(variables | {"params": params}, IMAGES, mutable=["batch_stats"])[0][:2]

        for got, wanted in zip(
            *map(jax.tree.leaves, (outputs_and_gradients(network, variables["params"]), expected)), strict=True
        ):
            np.testing.assert_allclose(got, wanted, atol=1e-3 * np.abs(wanted).max())


@jax.jit
def train_pass(variables, images, valid):
    return RoomNet(TINY, train=True).apply(variables, images, valid, mutable=["batch_stats"])


def test_padding_stays_out_of_the_batch_statistics(variables):
    plain = train_pass(variables, IMAGES, np.ones(3, bool))
    outputs, statistics = train_pass(variables, np.r_[IMAGES, 0 * IMAGES[:2]], np.arange(5) < 3)
    np.testing.assert_allclose(outputs.heatmaps[:, :3], plain[0].heatmaps, atol=1e-3)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), statistics, plain[1])


def test_each_steps_running_statistics_settle_on_its_own(variables):
    for _ in range(150):
        trained, statistics = train_pass(variables, IMAGES, np.ones(3, bool))
        variables = variables | statistics
    evaluated = jax.jit(RoomNet(TINY).apply)(variables, IMAGES)
    np.testing.assert_allclose(evaluated.heatmaps, trained.heatmaps, atol=1e-3)


@pytest.mark.parametrize("feedback", [False, True])
def test_without_memory_only_feedback_makes_steps_differ(feedback):
    shape = dataclasses.replace(TINY, memory=False, feedback=feedback, steps=2)
    first, second = jax.jit(RoomNet(shape).apply)(initialise(shape), IMAGES).heatmaps
    assert (np.abs(first - second).max() > 1e-7) == feedback


def test_bfloat16_compute_keeps_float32_outputs_near_the_exact_ones(variables):
    exact, rough = (jax.jit(RoomNet(TINY, dtype=d).apply)(variables, IMAGES) for d in ("float32", "bfloat16"))
    assert rough.heatmaps.dtype == np.float32
    assert 0 < np.median(np.abs(rough.heatmaps - exact.heatmaps)) < 0.05 * np.std(exact.heatmaps)
