import dataclasses
import json
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor

import cv2
import jax
import numpy as np
import pytest
import skimage.data
from PIL import Image

import roomnet_jax
from roomnet_jax import RoomNetError, main
from roomnet_jax.datasets import catalogue, floor_plans, panorama_views
from roomnet_jax.datasets.crops import Crop, random_crop
from roomnet_jax.datasets.sources.rendered import rendered_example
from roomnet_jax.geometry.directions import angles
from roomnet_jax.geometry.metrics import pixel_errors
from roomnet_jax.geometry.panoramas import rays_at
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io import model_files
from roomnet_jax.models.scene.batching import Batcher
from roomnet_jax.models.scene.model import SceneModel
from roomnet_jax.models.scene.network import doubled
from roomnet_jax.models.scene.training import views
from roomnet_jax.models.scene.training.sources import Sources
from roomnet_jax.models.scene.training.starts import starting_params
from roomnet_jax.models.scene.training.teacher import Teacher, outside_doubtful_ceiling
from roomnet_jax.training import flags

L_SHAPE = np.array([(-2, -3), (1, -3), (1, -1.5), (3, -1.5), (3, 2), (-2, 2)], float)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("scene")
    assert main.main(["--config=configs/scene.py:tiny", f"--workdir={workdir}", "--config.steps=2"]) == 0
    return workdir


def test_doubling_is_opencvs_bilinear_enlargement():
    maps = np.random.default_rng(0).normal(size=(1, 5, 7, 3)).astype(np.float32)
    np.testing.assert_allclose(doubled(maps)[0], cv2.resize(maps[0], (14, 10)), atol=1e-6)


def test_quantised_weights_are_a_quarter_of_the_size_and_within_half_a_step(tmp_path):
    kernel = np.random.default_rng(0).normal(size=(400, 300)).astype(np.float32) * np.geomspace(
        0.01, 1, 300, dtype="f4"
    )
    model_files.save(tmp_path, {"scene": {}}, {"encoder": {"block1": {"kernel": kernel}}}, quantise=True)
    with model_files.loading(tmp_path, model_files.SCENE) as (_, variables):
        assert (np.abs(variables["encoder"]["block1"]["kernel"] - kernel) <= np.abs(kernel).max(0) / 253).all()
    assert model_files.file_of(tmp_path).stat().st_size < 0.26 * kernel.nbytes


def test_threads_share_batches_and_each_gets_its_own_answer_or_error():
    sizes, everyone = [], threading.Barrier(9)

    def square(batch):
        sizes.append((len(batch), len(set(batch.tolist()))))
        time.sleep(0.05)
        return 10 // batch[0].item() * 0 + batch**2

    def call(number):
        everyone.wait()
        return batcher(np.array(number))

    batcher = Batcher(square, 4)
    with ThreadPoolExecutor(9) as pool:
        assert list(pool.map(call, range(1, 10))) == [number**2 for number in range(1, 10)]
    assert {size for size, _ in sizes} == {4} and len(sizes) < 9
    with pytest.raises(ZeroDivisionError):
        batcher(np.array(0))


def test_a_floor_plan_comes_back_from_its_corners_in_any_order():
    points = np.stack([np.c_[L_SHAPE[:, 0], np.full(6, y), L_SHAPE[:, 1]] for y in (1.3, -1.35)], 1)[[0, 1, 3, 2, 4, 5]]
    corners, floor, ceiling, _ = floor_plans.fit_plan(points / np.linalg.norm(points, axis=-1, keepdims=True))
    assert (floor, ceiling, abs(cv2.contourArea(np.float32(corners)))) == pytest.approx((1.35, 1.3, 22), rel=0.01)


def normals_from(depth, camera_numbers, aspect):
    """By differences between neighbouring cells, with none of the project's geometry."""
    focal, right, down = np.exp(camera_numbers[0]), *camera_numbers[1:3]
    steps = ((np.arange(len(depth)) + 0.5) / len(depth) - 0.5) / np.hypot(aspect, 1)
    x, y = np.meshgrid(steps * aspect - right, down - steps)
    points = np.dstack([x, y, np.full_like(x, -focal)]) * np.exp(np.float64(depth))[..., None]
    return np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))


cut = jax.jit(views.cut, static_argnums=1)


def view_of(source, rng, cropped):
    sample = views.choose(source, rng, cropped)
    return jax.device_get(cut(sample, 192)), sample.facts


def test_a_panoramas_views_show_what_their_labels_say():
    """The panorama is green on the floor, and blue on the ceiling."""
    room = floor_plans.Panorama("L", np.zeros((8, 16, 3), np.uint8), L_SHAPE, 1.4, 1.2, np.eye(3))
    places = np.stack(np.meshgrid((np.arange(1024) + 0.5) / 1024, (np.arange(512) + 0.5) / 512), -1)
    x, y, z = rays_at(places.reshape(-1, 2)).T

    def is_inside(height):
        east, south = x * height / y, z * height / y
        return (
            (y * height > 0) & (east > -2) & (south < 2) & (((east < 1) & (south > -3)) | ((east < 3) & (south > -1.5)))
        )

    image = 255 * np.uint8([0 * x, is_inside(-1.4), is_inside(1.2)]).T.reshape(512, 1024, 3)
    painted = dataclasses.replace(room, image=np.ascontiguousarray(image))
    for seed in range(16):
        rng = np.random.default_rng(seed)
        view, facts = view_of(Sources(192).panorama_view(painted, rng), rng, cropped=0)
        if facts.kind == 0:
            seen = cv2.resize(view.image, (48, 48), interpolation=cv2.INTER_AREA)[..., 1:] / 255
            assert np.abs(seen - view.room.classes[..., ::2]).mean() < 0.035
        if facts.kind == facts.barrel == 0:
            assert np.median(angles(normals_from(view.room.depth, facts.camera, facts.aspect), view.room.normals)) < 4
    truths = [view.truth for view in panorama_views.exact_views([room], 12)]
    assert {len(each.walls) <= 2 and each.is_box for each in truths} == {True, False}


def test_a_photos_views_agree_with_their_cameras_whether_measured_or_taught(example, evidence_of):
    perfect = evidence_of(Shell.of_box(example.room))
    labels = {f"room_{name}": each for name, each in perfect.room._asdict().items()} | {"camera": perfect.camera.mean}
    labels |= {name: getattr(perfect, name) for name in ("room_depth", "normals", "depth", "classes", "finishes")}
    sources = Sources(192, types.SimpleNamespace(is_sharp=True, label=lambda _: labels))
    for source in sources.labelled(example, "rendered"), sources.taught(example.image):
        for seed in range(10):
            view, facts = view_of(source, np.random.default_rng(seed), cropped=0.8)
            for maps in (view.room, view.surfaces) if facts.kind == facts.barrel == 0 else ():
                assert np.median(angles(normals_from(maps.depth, facts.camera, facts.aspect), maps.normals)) < 7


def test_the_device_cuts_the_picture_that_opencv_does(example):
    source = Sources(192).labelled(example, "rendered")
    for seed in range(6):
        view, facts = view_of(source, np.random.default_rng(seed), cropped=1)
        rng = np.random.default_rng(seed)
        rng.random()
        crop = Crop(source.camera, random_crop(source.camera, rng), mirrored=rng.random() < 0.5)
        np.testing.assert_allclose(facts.camera, crop.camera.numbers, atol=1e-6)
        assert np.abs(view.image - crop.warp(source.picture.image, (192, 192))).mean() < 0.6


def test_a_blurred_teachers_ceiling_is_left_out_where_its_edge_is_vague(example, evidence_of):
    room = evidence_of(Shell.of_box(example.room)).room
    clear, vague = (
        outside_doubtful_ceiling({"room_classes": room.classes, "room_edges": strength * room.edges})
        for strength in (1, 0.3)
    )
    assert clear.all() and not vague[room.classes[..., 2] > 0.1].any() and vague[room.classes[..., 0] > 0.5].all()


@pytest.mark.slow
def test_a_tiny_run_predicts_and_teaches(tiny, example, tmp_path):
    result = roomnet_jax.load(tiny)(example.image)
    assert result.classes.shape == result.finishes.shape == result.depth.shape == example.surfaces.shape
    labels = Teacher(tiny, tmp_path).label(example.image)
    assert labels["classes"].sum(-1) == pytest.approx(1, abs=0.01) and len(list(tmp_path.rglob("*.safetensors"))) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("data.unlabelled.share=1", "need a teacher"),
        ("data.panoramas.share=1", "panoramas.folder=DIR"),
        ("data.input_size=100", "multiples of 16"),
        ("model.depth=6", "multiple of 4"),
    ],
)
def test_a_mistake_gets_a_plain_message(change, message, tmp_path):
    with pytest.raises(RoomNetError, match=message):
        main.main(["--config=configs/scene.py:tiny", f"--workdir={tmp_path}", f"--config.{change}"])


def test_a_network_of_another_width_gives_its_neck_alone():
    config, _ = flags.parse(["--config=configs/scene.py:tiny", "--config.start_from=shipped"])
    start = SceneModel.load()
    assert starting_params(config, start.shape).keys() == start.params.keys()
    wider = starting_params(config, dataclasses.replace(start.shape, width=16))
    jax.tree.map(np.testing.assert_array_equal, wider, {"neck": start.params["neck"]})


def label_lower(folder, count, shift):
    """Rooms whose floor's edge is labelled as if the floor were `shift` times as far below the camera."""
    examples = [rendered_example(f"own {index}", 9, 320) for index in range(count)]
    folder.mkdir()
    for index, example in enumerate(examples):
        Image.fromarray(example.image).save(folder / f"{index}.png")
        room = dataclasses.replace(
            example.room, distances=(example.room.distances[0] * shift, *example.room.distances[1:])
        )
        (folder / f"{index}.json").write_text(
            json.dumps({"surfaces": {k.name.lower(): v.tolist() for k, v in room.layout().surfaces.items()}})
        )
    return examples


@pytest.mark.slow
def test_fine_tuning_moves_the_result_towards_the_new_labels_and_keeps_the_rest(tmp_path):
    examples = label_lower(tmp_path / "my photos", 6, shift=1.3)
    changes = "--config.steps=40", "--config.optimiser.learning_rate=5e-4", f"--workdir={tmp_path / 'run'}"
    assert main.main([f"--config=configs/finetune.py:{tmp_path / 'my photos'}", *changes]) == 0
    labels = [each.surfaces for each in catalogue.load(str(tmp_path / "my photos"), "all")]
    before, after = (
        [model(each.image) for each in examples] for model in map(roomnet_jax.load, (None, tmp_path / "run"))
    )
    errors = [
        np.mean([pixel_errors(label, each.surface_ids())[0] for label, each in zip(labels, results, strict=True)])
        for results in (before, after)
    ]
    assert errors[1] < 0.6 * errors[0]
    assert np.mean([np.mean(old.visible == new.visible) for old, new in zip(before, after, strict=True)]) > 0.93
    assert roomnet_jax.load(tmp_path / "run")(skimage.data.rocket()).warnings == ("not_a_room",)
    frozen = (SceneModel.load(each).params["encoder"]["block2"] for each in (model_files.SHIPPED, tmp_path / "run"))
    jax.tree.map(np.testing.assert_array_equal, *frozen)
