"""The renderer's labels, against the project's own geometry. The furniture is a library of cubes."""

import dataclasses

import cv2
import jax
import numpy as np
import pytest

from roomnet_jax import RoomNetError, cli, main, predict
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.houses import rooms
from roomnet_jax.datasets.houses.building import stairs
from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.datasets.houses.library import read_library
from roomnet_jax.datasets.houses.photographs import Photographer
from roomnet_jax.datasets.houses.textures import draw_bank
from roomnet_jax.datasets.sources import houses
from roomnet_jax.geometry.camera import cell_centres
from roomnet_jax.geometry.classes import Class, Finish
from roomnet_jax.geometry.directions import angles
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.io.photos import EXAMPLE
from roomnet_jax.models.roomnet import spec
from roomnet_jax.models.roomnet.task import RoomNetTask
from roomnet_jax.training import flags

SIDE = 96


@pytest.fixture(scope="module")
def views(furniture):
    photographer = Photographer(furniture, SIDE, 1)
    kinds = enumerate(3 * [*rooms.KINDS])
    return [view for seed, kind in kinds for view in photographer.photograph("room", [seed], 1, kind)]


def test_a_model_stands_on_the_floor_at_its_catalogues_size(furniture):
    library = read_library(furniture)
    assert library.roles.keys() == {"sofa", "chair", "small"}
    points = library.roles["sofa"][0].parts[0].points.reshape(-1, 3)
    np.testing.assert_allclose([points.min(0), points.max(0)], [(-1, 0, 0), (1, 0.8, 0.9)], atol=1e-6)


def test_bare_surfaces_have_the_depth_and_the_normals_of_the_plan(views):
    assert len(views) > 20 and {view.room is None for view in views} == {True, False}
    assert any(view.plan.shell(view.camera).is_sloped for view in views)
    for view in views:
        shell = view.plan.shell(view.camera)
        is_bare = (view.finishes == Finish.PAINT) | np.isin(view.classes, (Class.FLOOR, Class.CEILING))
        ratios = view.depth / shell.depth_map((SIDE, SIDE))
        is_in_room = is_bare & (ratios < 1.02)
        if is_in_room.mean() > 0.2:
            assert np.median(np.abs(ratios[is_in_room] - 1)) < 0.004
            assert np.median(angles(view.normals, shell.normal_map((SIDE, SIDE)))[is_in_room]) < 0.1
        np.testing.assert_array_equal(view.finishes > 0, view.classes == Class.WALL)
        assert np.mean(view.surfaces != shell.surface_ids()) < 0.001


def test_the_view_passes_through_a_wall_only_at_an_opening_and_no_opening_is_painted_over(views):
    through, painted = [], []
    for view in views:
        rays = cell_centres(*view.camera.size, SIDE, SIDE) @ view.camera.pixel_to_ray.T
        ids, reach = view.plan.cast(rays)
        in_opening = np.zeros(ids.shape, np.uint8)
        for opening in view.plan.openings:
            corners = view.plan.corners_of(opening)
            points = rays * reach[..., None]
            is_inside = ((points > corners.min(0) - 1e-3) & (points < corners.max(0) + 1e-3)).all(-1)
            in_opening[is_inside & (ids == PlaneId.FIRST_WALL + opening.wall)] = 1
        is_through = (view.depth > 1.1 * reach) & (ids >= PlaneId.FIRST_WALL)
        through += list(cv2.dilate(in_opening, np.ones((3, 3)))[is_through])
        is_wall = (view.finishes == Finish.PAINT) & (np.abs(view.depth / reach - 1) < 0.002)
        painted += list(is_wall[cv2.erode(in_opening, np.ones((3, 3))) > 0])
    assert len(through) > 500 and np.mean(through) > 0.97
    assert len(painted) > 2000 and np.mean(painted) < 0.005


def test_every_room_can_be_built_and_some_have_bays_with_windows_and_stairs(furniture):
    library, textures = read_library(furniture), draw_bank([], [], 1).kinds
    built = [rooms.furnished_room(Dice(np.random.default_rng(seed)), library, textures) for seed in range(60)]
    bays = [room for room in built if room.has_bay]
    assert bays and all(room.walls[4].holes[0].kind == Class.WINDOW for room in bays if room.is_level)

    room = Room("open plan", Dice(np.random.default_rng(0)), library, textures)
    stairs.add_stairs(room)
    treads = [mesh.points for mesh in room.scene.meshes if np.isclose(np.ptp(mesh.points[:, 1]), 0.035, atol=1e-5)]
    rises = np.diff([0, *(tread[:, 1].max() for tread in treads)])
    assert len(rises) >= 8 and np.ptp(rises) < 1e-4 and 0.17 <= rises[0] <= 0.2


def test_preparing_carries_on_from_the_rooms_that_are_finished(furniture, views, tmp_path, capsys):
    finished = tmp_path / "roomnet_houses" / "tiny"
    for number in range(4):
        houses.write_room(finished / f"train_{number}.npz", [dataclasses.replace(views[number], name=f"kept_{number}")])
    assert cli.main(["prepare", "houses/tiny", "--source", str(furniture), "--data-dir", str(tmp_path)]) == 0
    assert "train 4, validation 4" in capsys.readouterr().out and not finished.exists()

    kept = {each.name: each for each in catalogue.load("houses/tiny", "train", tmp_path)}["kept_0"]
    np.testing.assert_array_equal(kept.image, views[0].image)
    np.testing.assert_array_equal(kept.finishes, views[0].finishes)
    np.testing.assert_allclose(kept.plan.planes, views[0].plan.planes, atol=1e-5)
    np.testing.assert_allclose(kept.plan.openings, views[0].plan.openings, atol=1e-5)


def test_a_folder_without_furniture_gets_a_plain_message(tmp_path):
    with pytest.raises(RoomNetError, match=r"has no \*\*/\*\.sh3f.*data/houses"):
        catalogue.prepare("houses/tiny", tmp_path, tmp_path)
    (tmp_path / "a.sh3f").write_text("not a library")
    with pytest.raises(RoomNetError, match=r"a\.sh3f is damaged"):
        read_library(tmp_path)


@pytest.mark.slow
def test_houses_pretrain_a_roomnet_and_train_a_refiner(furniture, tmp_path):
    catalogue.prepare("houses/tiny", furniture, tmp_path)
    for name in ("segmentation", "refiner"):
        main.main(
            [
                f"--config=configs/{name}.py:tiny",
                f"--workdir={tmp_path / name}",
                f"--config.machine.data_dir={tmp_path}",
            ]
        )

    config, _ = flags.parse(["--config=configs/mred.py:tiny", f"--config.start_from={tmp_path / 'segmentation'}"])
    started, pretrained = RoomNetTask(config).initialise(jax.random.key(0)), spec.layers_of(tmp_path / "segmentation")
    for block in ("enc4", "enc5", "dec5", "dec4"):
        jax.tree.map(np.testing.assert_array_equal, *(each["params"]["core"][block] for each in (started, pretrained)))
    own, shipped = (predict(EXAMPLE, model=model).repaint("teal") for model in (tmp_path / "refiner", None))
    assert 0 < np.mean(own != shipped) < 0.2
