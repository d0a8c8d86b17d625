import flax.linen as nn
import jax
import numpy as np

from roomnet_jax.models.roomnet.pooling import max_pool, unpool

# Three values only, so most windows hold a tie.
X = np.random.default_rng(0).integers(-1, 2, (2, 6, 8, 3)).astype(np.float32)


def first_maxima(x):
    mask = np.zeros_like(x)
    for photo, row, column, channel in np.ndindex(2, 3, 4, 3):
        down, across = divmod(x[photo, 2 * row : 2 * row + 2, 2 * column : 2 * column + 2, channel].argmax(), 2)
        mask[photo, 2 * row + down, 2 * column + across, channel] = 1
    return mask


def test_pooling_agrees_with_flax():
    np.testing.assert_array_equal(max_pool(X)[0], nn.max_pool(X, (2, 2), (2, 2)))


def test_unpool_puts_each_maximum_back_where_it_was_found():
    np.testing.assert_array_equal(unpool(*max_pool(X + 5)), (X + 5) * first_maxima(X))


def test_gradients_reach_only_the_place_that_was_chosen():
    weights = np.random.default_rng(1).normal(size=X.shape).astype(np.float32)
    gradient = jax.grad(lambda x: (unpool(*max_pool(x)) * weights).sum())(X)
    np.testing.assert_array_equal(gradient, weights * first_maxima(X))
