import itertools

import jax
import numpy as np
import pytest

from roomnet_jax.models.dinov2.neck import Neck, pick
from roomnet_jax.models.dinov2.network import Attention
from roomnet_jax.models.frozen.network import FrozenArchitecture, FrozenRoomNet

RNG = np.random.default_rng(0)
FEATURES, ASPECT = RNG.normal(size=(2, 4, 4, 6)).astype(np.float32), np.float32([1.3, 0.7])
STEM = Neck(16, 2, 2, True, 3, 0, False)


@pytest.fixture(scope="module")
def stem():
    variables = jax.jit(STEM.init)(jax.random.key(0), FEATURES, ASPECT)
    return jax.jit(lambda features, kept=None: STEM.apply(variables, features, ASPECT, kept))


def test_pick_against_a_loop():
    maps, kept = RNG.normal(size=(2, 6, 6, 5)), np.array([[7, 0], [2, 5]])
    picked = pick(maps, kept, side=3)
    for photo, place in itertools.product(range(2), repeat=2):
        row, column = 2 * np.array(divmod(kept[photo, place], 3))
        square = maps[photo, row : row + 2, column : column + 2]
        np.testing.assert_array_equal(picked[photo, 2 * place : 2 * place + 2], square)


def test_all_patches_in_any_order_give_the_whole_pictures_cells(stem):
    kept = np.array([RNG.permutation(16) for _ in FEATURES])
    np.testing.assert_allclose(stem(FEATURES, kept), pick(stem(FEATURES), kept, 4), atol=1e-4)


def test_a_patch_that_is_not_kept_has_no_effect(stem):
    kept, changed = np.array([[0, 5, 9], [1, 2, 15]]), FEATURES.copy()
    changed[:, 3, 0] += 1
    np.testing.assert_array_equal(stem(changed, kept), stem(FEATURES, kept))
    assert np.abs(stem(changed) - stem(FEATURES))[:, 0, 0].min() > 0


def test_rotary_attention_heeds_only_the_differences_between_angles():
    tokens, angles = FEATURES.reshape(2, 8, 12), RNG.normal(size=(2, 8, 2)).astype(np.float32)
    variables, attend = Attention(2).init(jax.random.key(0), tokens), jax.jit(Attention(2).apply)
    turned = attend(variables, tokens, angles)
    np.testing.assert_allclose(attend(variables, tokens, angles + np.float32([0.7, -2])), turned, atol=1e-4)
    np.testing.assert_allclose(attend(variables, tokens, 0 * angles), attend(variables, tokens), atol=1e-5)
    assert np.abs(turned - attend(variables, tokens)).max() > 0.05


@pytest.mark.parametrize("steps", [0, 2])
def test_with_a_pooled_type_the_same_weights_run_at_another_size(steps):
    widths = dict.fromkeys(("enc4", "enc5", "dec5", "dec4", "type_head"), (4,))
    model = FrozenRoomNet(
        FrozenArchitecture(**widths, steps=steps, attention_width=16, attention_depth=1, pooled_type=True)
    )
    variables = jax.eval_shape(model.init, jax.random.key(0), FEATURES, aspect=ASPECT)
    outputs = jax.eval_shape(model.apply, variables, np.zeros((2, 6, 6, 6), np.float32), aspect=ASPECT)
    assert outputs.heatmaps.shape == (max(steps, 1), 2, 12, 12, 48)
