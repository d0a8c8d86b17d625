import jax
import numpy as np
import pytest

from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.models.frozen import dense
from roomnet_jax.models.frozen.network import DenseOutputs
from roomnet_jax.models.roomnet.loss import gaussians, keypoint_loss, type_loss

KEYPOINTS = np.zeros((1, 8, 2), np.float32)
KEYPOINTS[0, :2] = (0, 3), (7, 4.5)


def loss(heatmaps, room_type=9):
    return keypoint_loss(heatmaps, gaussians(KEYPOINTS, heatmaps.shape[1], sigma=1.5), np.array([room_type]), 0.2)[0]


def test_keypoint_loss_against_a_loop():
    heatmaps = np.random.default_rng(0).normal(size=(1, 8, 8, 48)).astype(np.float32)
    expected = 0
    for point, y, x in np.ndindex(2, 8, 8):
        target = np.exp(-np.sum((KEYPOINTS[0, point] - (x, y)) ** 2) / (2 * 1.5**2))
        expected += (1 if target >= 0.01 else 0.2) * (heatmaps[0, y, x, 44 + point] - target) ** 2 / 2
    assert loss(heatmaps) == pytest.approx(expected, rel=1e-5)


def test_other_types_channels_are_ignored():
    gradient = jax.grad(loss)(np.full((1, 8, 8, 48), 2, np.float32))
    assert np.flatnonzero(np.abs(gradient).sum((0, 1, 2))).tolist() == [44, 45]


def test_a_photo_without_a_type_costs_nothing():
    assert loss(np.ones((1, 8, 8, 48)), room_type=-1) == 0
    np.testing.assert_allclose(type_loss(np.zeros((2, 11)), np.array([3, -1])), [np.log(11), 0], rtol=1e-6)


def test_dense_losses_count_only_what_is_labelled(example):
    def losses(example):
        truth = jax.tree.map(lambda leaf: np.float32(leaf)[None], dense.targets(example, 8))
        ones = np.ones((1, 8, 8, 3), np.float32)
        return dense.losses(DenseOutputs(RoomMaps(ones, ones, ones), ones, ones[..., 0]), truth)

    assert all(value > 0.1 for value in losses(example).values())
    assert losses(example)["classes"] == pytest.approx(np.log(3), rel=1e-2)
    assert all(value == 0 for value in losses(type(example)("unlabelled", example.image)).values())
    like_a_panorama = losses(type(example).of_room("view", example.image, example.room))
    assert [name for name, value in like_a_panorama.items() if value == 0] == ["normals", "furniture"]
