"""Crops that are new in every epoch, of a picture whose greys are its faces."""

import dataclasses

import cv2
import grain
import numpy as np
import pytest

from roomnet_jax import RoomNetError
from roomnet_jax.datasets import catalogue, model_labels
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room_types import ROOM_TYPES
from roomnet_jax.models.roomnet.samples import fresh_views
from roomnet_jax.models.roomnet.spec import ModelSpec
from roomnet_jax.training import flags


@pytest.fixture
def config(example, tmp_path):
    greys = np.dstack([example.surfaces * 45] * 3)
    model_labels.write(tmp_path / "a.safetensors", greys, {"box": model_labels.box_numbers(example.room)})
    config, _ = flags.load_config("configs/mred.py:shipped")
    config.data.train, config.data.model_labelled.folder = (), str(tmp_path)
    return config


def test_the_keypoints_follow_each_crop_and_mirror(config):
    spec = ModelSpec.of_config(config.model.to_dict())
    views = fresh_views(config, spec)
    assert len(views) == config.data.model_labelled.views

    typed = [each for each in views.repeat()[:40] if each.targets.type >= 0]
    assert len({each.inputs.tobytes() for each in typed}) == len(typed) > 25
    assert len({int(each.targets.type) for each in typed}) > 2
    for square, (room_type, cells) in typed:
        pixels = (cells[: ROOM_TYPES[room_type].size] + 0.5) * spec.stride - 0.5
        ids, greys = Layout.from_keypoints(spec.input_size, spec.input_size, room_type, pixels).draw(), square[..., 1]
        for face in np.unique(ids):
            inside = greys[cv2.erode(np.uint8(ids == face), np.ones((5, 5)), borderValue=0) > 0]
            assert not inside.size or np.ptp(inside) < 20


def test_a_photo_without_a_box_is_named(config, example, monkeypatch):
    monkeypatch.setattr(
        catalogue, "load", lambda *_: grain.MapDataset.source([dataclasses.replace(example, room=None)])
    )
    config.data.train = (("lsun", 2),)
    with pytest.raises(RoomNetError, match="fixture has no box"):
        fresh_views(config, ModelSpec.of_config(config.model.to_dict()))
