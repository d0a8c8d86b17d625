import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from roomnet_jax.models.normals import networks
from roomnet_jax.models.normals.networks import NormalNetwork, Stage
from roomnet_jax.training.flags import load_config


@pytest.mark.parametrize(
    ("name", "millions", "channels", "normals", "classes"),
    [("global", 307, 3, (20, 20, 20), 300), ("local", 331, 3, (13, 13, 40), 4), ("full", 180, 18, (13, 13, 40), None)],
)
def test_the_published_sizes(name, millions, channels, normals, classes):
    stage = Stage(**load_config(f"configs/normals_{name}.py")[0].model)
    assert 3 * len(stage.inputs) == channels
    init = NormalNetwork(stage).init_with_output
    logits, variables = jax.eval_shape(init, jax.random.key(0), jnp.zeros((1, 55, 55, channels)))
    assert round(sum(leaf.size for leaf in jax.tree.leaves(variables)) / 1e6) == millions
    assert (logits.conv4.shape[1:], logits.normals.shape[1:]) == ((12, 12, 256), normals)
    assert (logits.classes and logits.classes.shape[1]) == classes


def test_pooling_matches_flaxs():
    x = np.random.default_rng(0).normal(size=(2, 9, 7, 3)).astype(np.float32)
    np.testing.assert_array_equal(networks.pool(x), nn.max_pool(x, (3, 3), (2, 2)))


def test_response_normalisation_matches_its_formula():
    x = np.random.default_rng(0).normal(0, 100, (1, 2, 2, 9)).astype(np.float32)
    sums = np.stack([np.square(x[..., max(0, c - 2) : c + 3]).sum(-1) for c in range(9)], -1)
    np.testing.assert_allclose(networks.normalise_responses(x), x / (1 + 1e-4 / 5 * sums) ** 0.75, rtol=1e-4)


@pytest.mark.parametrize(("strided", "field"), [(False, 31), (True, 29)])
def test_the_stated_receptive_field_is_what_a_cell_sees(strided, field):
    model = NormalNetwork(Stage("global", trunk=(2, 2, 2, 2), layouts=1, words=1, strided=strided))
    blank = jnp.zeros((55, 55, 55, 3))
    variables = jax.tree.map(jnp.ones_like, jax.eval_shape(model.init, jax.random.key(0), blank))
    conv4 = jax.jit(model.apply)(variables, blank.at[np.arange(55), np.arange(55)].set(1)).conv4[:, 5, 5, 0]
    seen = np.flatnonzero(conv4 != conv4[0])
    assert (len(seen), seen.mean()) == (field, networks.FIRST_CENTRE + 5 * networks.STRIDE)
