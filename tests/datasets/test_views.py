import dataclasses

import cv2
import numpy as np
import pytest

from roomnet_jax.datasets import example as schema
from roomnet_jax.datasets import views
from roomnet_jax.datasets.sources.rendered import rendered_example
from roomnet_jax.geometry.room import FACE_NORMALS
from roomnet_jax.models.dinov2.encoder import Encoder, EncoderSpec
from roomnet_jax.models.frozen.feature_cache import FeatureCache


def assert_labels_agree(example):
    """Where no furniture hides the room, the depth, normals and surfaces are those of the box."""
    size = example.depth.shape[::-1]
    ids, bare = example.layout.draw(size), example.furniture == schema.ROOM
    assert np.mean(ids != example.surfaces) < 0.03
    assert np.mean(np.sum(example.room.surface_normals()[ids - 1] * example.normals, -1)[bare] > 0.999) > 0.95
    rays = cv2.resize(example.camera.rays(), size)
    depth = 1 / (rays @ -FACE_NORMALS.T / example.room.distances).max(-1)
    assert np.median(np.abs(example.depth / depth - 1)[bare]) < 0.01


@pytest.mark.parametrize("room_type", range(11))
def test_rendered_rooms_have_their_type_and_exact_labels(room_type):
    example = rendered_example(f"room {room_type}", room_type, 96)
    assert example.layout.type == room_type and example.image.std() > 5
    assert_labels_agree(example)


def test_crops_carry_every_label_and_change_the_type(example):
    coded = dataclasses.replace(example, image=np.dstack([example.furniture * 100] * 3))
    types = set()
    for number in range(24):
        view = views.view(coded, number, np.random.default_rng(number))
        assert_labels_agree(view)
        shown = cv2.resize(view.image[..., 0], view.furniture.shape[::-1])
        bare = view.furniture == schema.ROOM
        assert np.mean(np.abs(shown.astype(int) - np.median(shown[bare]))[bare] < 20) > 0.9
        types.add(view.layout.type)
    assert len(types) > 2


def test_mirroring_twice_changes_nothing(example):
    twice = views.mirror(views.mirror(example))
    for field in ("image", "surfaces", "furniture", "normals", "depth"):
        np.testing.assert_array_equal(getattr(twice, field), getattr(example, field))
    assert twice.room.distances == example.room.distances
    assert dataclasses.astuple(twice.camera) == pytest.approx(dataclasses.astuple(example.camera))


def test_the_cache_holds_each_picture_once_and_encodes_a_mirror_afresh(example, tmp_path):
    spec, image = EncoderSpec("random", "", 8, 2, (1, 2)), example.image[:28, :28]
    pair = np.stack([image, image[:, ::-1]])
    np.testing.assert_allclose(FeatureCache(tmp_path, spec, 28)(pair), Encoder(spec, 28)(pair), atol=5e-3)
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npy")}
    FeatureCache(tmp_path, spec, 28)(pair)
    assert len(written) == 2 and written == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npy")}
