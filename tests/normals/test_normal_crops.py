"""Random views of a photo, against what the second camera would see of the room itself."""

import dataclasses

import numpy as np
import pytest

from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room
from roomnet_jax.models.normals import samples
from roomnet_jax.models.normals.codebook import Codebook
from roomnet_jax.models.normals.crops import Source, kinect_crop

ROOM = Room(Camera.centred(300, 200, *np.radians([100, 25, -8, 3])), (1.4, 1.2, 2.0, 3.0, 2.5, 2.0))


def seen_by(crop):
    room = dataclasses.replace(ROOM, camera=crop.new.turned_to(ROOM.camera.rotation @ crop.new.rotation))
    return (room.mirrored() if crop.mirrored else room).normal_map((80, 60))


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_crops_normals_are_those_that_its_camera_sees(mirrored):
    for seed in range(5):
        crop = dataclasses.replace(kinect_crop(ROOM.camera, np.random.default_rng(seed)), mirrored=mirrored)
        errors = directions.angles(crop.normals(ROOM.normal_map((300, 200)), (80, 60)), seen_by(crop))
        assert np.mean(errors < 0.5) > 0.9


@pytest.mark.parametrize("size", [(640, 480), (300, 450), (600, 200)])
@pytest.mark.parametrize("degrees", [40, 63, 100])
def test_crops_stay_almost_wholly_within_the_photo(size, degrees):
    camera = Camera.centred(*size, np.radians(degrees))
    crops = [kinect_crop(camera, np.random.default_rng(seed)) for seed in range(20)]
    assert np.mean([crop.normals(np.ones((99, 99, 3), np.float32), (20, 20)).any(-1) for crop in crops]) > 0.95


def test_the_global_network_gets_a_new_view_in_each_epoch_with_targets_to_match():
    normals = ROOM.normal_map((300, 200)).astype(np.float32)
    floor_is_white = np.repeat(255 * np.uint8(normals[..., 1:2] > 0.8), 3, -1)
    source = Source(ROOM.camera, floor_is_white, normals, normals).shrunk()
    codebook = Codebook(np.concatenate([np.eye(3), -np.eye(3)]))
    layouts = np.broadcast_to(np.float32([(0, 0, -1), (0, 0, 1)])[:, None, None], (2, 20, 20, 3))
    stream = samples.whole_photos([source], codebook, layouts, seed=0).shuffle(0).repeat()
    views = [stream[epoch] for epoch in range(8)]
    assert len({view.inputs.tobytes() for view in views}) == 8
    looks_white = np.array([directions.resize(view.inputs, (20, 20)).mean(-1) > 0 for view in views])
    faces_up = np.array([view.words == 1 for view in views])
    assert (looks_white & faces_up).sum() > 0.8 * (looks_white | faces_up).sum()
    assert {view.label for view in views} == {1}
