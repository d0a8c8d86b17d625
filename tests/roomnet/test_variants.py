"""The wiring of Figure 9's variants and Figure 6's supervision, against NumPy written from the paper."""

import dataclasses
import types

import jax
import numpy as np
import pytest

from roomnet_jax.models.roomnet.network import Architecture, Outputs, RoomNet
from roomnet_jax.models.roomnet.task import RoomNetTask
from roomnet_jax.training.flags import load_config

# With no stem, the first encoder-decoder reads the scaled pixels.
TINY = {"stem": (), "enc4": (4,), "enc5": (5,), "dec5": (4,), "dec4": (6,), "type_head": (), "heatmap_head": 7}
IMAGE = np.random.default_rng(0).uniform(0, 255, (8, 8, 3)).astype(np.float32)


def random_variables(model, images):
    rng = np.random.default_rng(1)
    shapes = jax.eval_shape(model.init, jax.random.key(0), images)
    return {
        "params": jax.tree.map(lambda p: np.float32(rng.normal(p.ndim == 1, 0.3, p.shape)), shapes["params"]),
        "batch_stats": jax.tree.map(lambda p: np.ones(p.shape, np.float32), shapes["batch_stats"]),
    }


def enlarge(x):
    return x.repeat(2, 0).repeat(2, 1)


def pool(x):
    """The maxima and where they were. Only ReLU's zeros tie, and the first of those wins."""
    maxima = x.reshape(len(x) // 2, 2, len(x) // 2, 2, -1).max((1, 3))
    is_first = np.tile([[[True], [False]], [[False], [False]]], (len(maxima), len(maxima), 1))
    return maxima, np.where(enlarge(maxima) > 0, x == enlarge(maxima), is_first)


def encoder_decoder(core, x, skips):
    """Its decoded maps, heatmaps and type logits."""

    def layer(name, x):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (1, 1), (0, 0))), (3, 3), (0, 1))
        z, norm = np.einsum("yxcij,ijco->yxo", windows, core[name]["w_current0"]), core[name]["norm0"]
        return np.maximum((z - 1) * norm["scale"] + norm["offset"], 0)

    def dense(name, x):
        return x @ core[name]["kernel"] + core[name]["bias"]

    enc4 = layer("enc4", x)
    pooled, places4 = pool(enc4)
    enc5 = layer("enc5", pooled)
    bottleneck, places5 = pool(enc5)
    dec5 = layer("dec5", enlarge(bottleneck) * places5 + skips * enc5)
    dec4 = layer("dec4", enlarge(dec5) * places4 + skips * enc4)
    return dec4, dense("heatmaps", np.maximum(dense("heatmaps0", dec4), 0)), dense("type", bottleneck.ravel())


@pytest.mark.parametrize(("name", "skips"), [("stacked", False), ("stacked_skips", True)])
def test_the_second_of_a_stack_reads_the_firsts_decoder_with_weights_of_its_own(name, skips):
    variant = Architecture(**load_config(f"configs/{name}.py")[0].model.architecture)
    model = RoomNet(dataclasses.replace(variant, **TINY))
    variables = random_variables(model, IMAGE[None])
    outputs = jax.jit(model.apply)(variables, IMAGE[None])

    x = IMAGE / 127.5 - 1
    assert len(outputs.heatmaps) == 2
    for step, core in enumerate(("core", "core1")):
        x, heatmaps, logits = encoder_decoder(variables["params"][core], x, skips)
        assert heatmaps.std((0, 1)).mean() > 0.05
        np.testing.assert_allclose(outputs.heatmaps[step, 0], heatmaps, rtol=1e-3, atol=1e-3)
        np.testing.assert_allclose(outputs.type_logits[step, 0], logits, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "supervised"),
    [("mred", [0, 1, 2]), ("mred_last_step", [2]), ("mred_2", [0, 1]), ("mred_2_last_step", [1])],
)
def test_without_deep_supervision_only_the_last_step_has_a_loss(name, supervised):
    config = load_config(f"configs/{name}.py:tiny")[0]
    config.data.in_memory = False
    task, steps = RoomNetTask(config), config.model.architecture.steps
    batch = jax.tree.map(lambda leaf: leaf[None], task.samples[0])
    # The network's stand-in gives its variables as its outputs.
    task.network = types.SimpleNamespace(apply=lambda outputs, *_, **__: (outputs, {}))

    def loss(outputs):
        terms, _ = task.loss(outputs, batch, np.ones(1, bool), None)
        return sum(terms.values()).sum()

    gradients = jax.jit(jax.grad(loss))(Outputs(np.zeros((steps, 1, 4, 4, 48)), np.zeros((steps, 1, 11))))
    for each in map(np.asarray, gradients):
        assert [step for step in range(steps) if each[step].any()] == supervised
    # Cross-entropy's gradient at equal logits, times λ: a step's loss does not depend on how many steps have one.
    assert gradients.type_logits.max() == pytest.approx(config.loss.weights.type / 11)
