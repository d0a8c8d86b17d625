import jax
import numpy as np
import pytest

from roomnet_jax.datasets import views
from roomnet_jax.fitting.box import fit_box
from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.geometry.evidence import KeypointEvidence
from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.models.frozen import dense
from roomnet_jax.models.frozen.model import Passes, combine
from roomnet_jax.models.frozen.network import DenseOutputs, FrozenOutputs
from roomnet_jax.models.roomnet.loss import gaussians, keypoint_targets


def logit(probability):
    return np.log(probability + 1e-6) - np.log(1.001 - probability)


@pytest.fixture(scope="module")
def perfect(example):
    """The evidence of a network that gives its targets, for the photo and for its mirror image."""
    passes = []
    for each in (example, views.mirror(example)):
        truth = jax.tree.map(np.float32, dense.targets(each, 40))
        room = RoomMaps(np.log(truth.room.classes + 1e-6), logit(truth.room.edges), truth.room.normals)
        heatmaps = np.asarray(gaussians(keypoint_targets(each.layout, 40).keypoints[None], 40, 5))[0]
        passes.append(
            FrozenOutputs(heatmaps, 20 * np.eye(11)[0], DenseOutputs(room, truth.normals, logit(truth.furniture)))
        )
    return combine(Passes(None, *passes), example.camera.size, mirror_maps=True)


def test_the_mirrored_pass_lines_up_with_the_plain_one(perfect, example):
    truth = dense.targets(example, 40)
    for got, expected in zip([*perfect.room, perfect.furniture], [*truth.room, truth.furniture], strict=True):
        assert np.abs(got - expected).mean() < 0.02


def test_argmax_is_within_half_a_cell_and_refined_is_exact(perfect, example):
    coarse, fine = (perfect.layouts[name].keypoints for name in ("argmax", "refined"))
    assert 0.1 < np.abs((coarse - example.layout.keypoints) * 40 / example.camera.size).max() <= 0.5001
    np.testing.assert_allclose(fine, example.layout.keypoints, atol=0.05)


@pytest.mark.parametrize("has_maps", [True, False])
def test_the_box_follows_from_dense_outputs_or_from_keypoints_alone(has_maps, perfect, example):
    evidence = perfect if has_maps else KeypointEvidence(layouts=perfect.layouts)
    layout = fit_box(evidence, example.camera.size, find_segments(example.image)).room.layout()
    assert layout.type == 0 and np.mean(layout.draw() != example.surfaces) < 0.015
