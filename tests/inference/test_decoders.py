import jax
import numpy as np
import pytest

from roomnet_jax.datasets import samples, views
from roomnet_jax.geometry.lines import find_segments
from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.inference import decoders
from roomnet_jax.inference.estimate import combine
from roomnet_jax.models.roomnet import DenseOutputs, Outputs
from roomnet_jax.tasks.layout_loss import gaussians


@pytest.fixture(scope="module")
def perfect(example):
    """The estimate of a network that gives its targets, for the photo and for its mirror image."""
    examples = example, views.mirror(example)
    pair = [samples.dense_targets(each, 40) for each in examples]
    heatmaps = gaussians(np.array([samples.keypoint_targets(each, 40).keypoints for each in examples]), 40, 5)
    truth = jax.tree.map(lambda *leaves: np.float32(leaves), *pair)

    def logit(probability):
        return np.log(probability + 1e-6) - np.log(1.001 - probability)

    room = RoomMaps(np.log(truth.room.classes + 1e-6), logit(truth.room.edges), truth.room.normals)
    dense = DenseOutputs(room, truth.normals, logit(truth.furniture))
    return combine(Outputs(heatmaps, 20 * np.eye(11)[[0, 0]], dense)), pair[0], heatmaps[0]


def test_the_mirrored_pass_lines_up_with_the_plain_one(perfect):
    estimate, truth, heatmaps = perfect
    np.testing.assert_allclose(estimate.heatmaps[..., :8], heatmaps[..., :8], atol=1e-4)
    for got, expected in zip([*estimate.room, estimate.furniture], [*truth.room, truth.furniture], strict=True):
        assert np.abs(got - expected).mean() < 0.02


def test_argmax_is_within_half_a_cell_and_refined_is_exact(perfect, example):
    estimate, size = jax.device_get(perfect[0]), example.camera.size
    coarse, fine = (decoders.keypoint_layout(estimate, size, refine).keypoints for refine in (False, True))
    assert 0.1 < np.abs((coarse - example.layout.keypoints) * 40 / size).max() <= 0.5001
    np.testing.assert_allclose(fine, example.layout.keypoints, atol=0.05)


@pytest.mark.parametrize("dense", [True, False])
def test_the_box_follows_from_dense_outputs_or_from_keypoints_alone(dense, perfect, example):
    estimate = jax.device_get(perfect[0] if dense else perfect[0]._replace(room=None))
    layout = decoders.fit_box(estimate, find_segments(example.image), example.camera.size).room.layout()
    assert layout.type == 0 and np.mean(layout.draw() != example.surfaces) < 0.015
