import itertools

import numpy as np
import pytest

from roomnet_jax.geometry.metrics import keypoint_error, pixel_errors


def test_keypoint_error_worked_by_hand():
    truth, predicted = np.array([[0, 0], [30, 0], [30, 40]]), np.array([[30, 30], [3, 4]])
    assert keypoint_error(truth, predicted, (30, 40)) == pytest.approx((5 / 50 + 10 / 50 + 1 / 3) / 3)
    assert keypoint_error(truth, np.zeros((0, 2)), (30, 40)) == pytest.approx(1 / 3)


def test_pixel_errors_worked_by_hand():
    truth, predicted = np.uint8([[1, 1, 1, 0, 2, 2, 2, 2]]), np.uint8([[7, 7, 3, 3, 3, 3, 3, 3]])
    assert pixel_errors(truth, predicted) == pytest.approx((1 / 7, 2 / 8))


def test_pixel_error_is_the_least_over_all_renamings():
    rng = np.random.default_rng(0)
    for truth, predicted in rng.integers(1, 5, (20, 2, 6, 6), np.uint8):
        renamings = (np.array([0, *order]) for order in itertools.permutations(range(1, 5)))
        assert pixel_errors(truth, predicted)[0] == pytest.approx(
            min(np.mean(r[predicted] != truth) for r in renamings)
        )


def test_a_prediction_may_count_its_regions_from_0():
    truth = np.uint8([[1, 1, 1, 2, 2, 3]])
    assert pixel_errors(truth, truth - 1) == (0, 0)
    assert pixel_errors(np.uint8([[0, 1, 1, 2]]), np.uint8([[0, 0, 0, 1]])) == (0, 1 / 4)
