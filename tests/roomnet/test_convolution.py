import jax
import numpy as np
import scipy.signal

from roomnet_jax.models.roomnet.convolution import convolve, winograd


def test_winograd_is_scipys_correlation_and_has_the_plain_convolutions_gradients():
    rng = np.random.default_rng(0)
    x, kernel, dy = (np.float32(rng.normal(size=shape)) for shape in ((6, 8, 12, 5), (3, 3, 5, 7), (6, 8, 12, 7)))
    (fast, fast_back), (_, plain_back) = (jax.vjp(jax.jit(method), x, kernel) for method in (winograd, convolve))
    expected = sum(
        scipy.signal.correlate2d(x[1, ..., channel], kernel[..., channel, 3], "same") for channel in range(5)
    )
    np.testing.assert_allclose(fast[1, ..., 3], expected, atol=2e-4)
    for got, plain in zip(fast_back(dy), plain_back(dy), strict=True):
        np.testing.assert_allclose(got, plain, atol=2e-5 * np.abs(plain).max())
