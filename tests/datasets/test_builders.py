"""Each builder on small files written in its source's format."""

import itertools
import runpy

import cv2
import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image

from roomnet_jax import RoomNetError, cli
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.rendering.ray_tracer import render
from roomnet_jax.datasets.rendering.scenes import furnish
from roomnet_jax.datasets.sources import nyuv2
from roomnet_jax.datasets.sources.rendered import rendered_example
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room


def prepared(name, source):
    assert cli.main(["prepare", name, "--source", str(source), "--data-dir", str(source / "built")]) == 0
    splits = catalogue.BUILDERS[name].SPLITS
    return {split: {each.name: each for each in catalogue.load(name, split, source / "built")} for split in splits}


def test_hedau(tmp_path):
    (tmp_path / "Images").mkdir()
    (tmp_path / "Images" / "Thumbs.db").touch()
    # Sorted case-sensitively, Zebra is the first.
    truth = {name: rendered_example(name, kind, 120) for name, kind in (("Zebra", 0), ("apartamento4", 5), ("bed", 4))}
    for name, example in truth.items():
        Image.fromarray(example.image).save(tmp_path / "Images" / f"{name}.jpg")
        fields = np.uint8([0, 1, 5, 4, 2, 2 if name == "bed" else 3])[example.surfaces]
        fields[:2], fields[:, :2] = 0, 6
        labels = np.where(example.furniture == 2, 6, fields * (fields != 6))
        scipy.io.savemat(tmp_path / f"{name}_labels.mat", {"fields": fields, "labels": labels})
    scipy.io.savemat(tmp_path / "traintestind.mat", {"trainind": [[3, 2]], "testind": [[1]]})

    splits = prepared("hedau", tmp_path)
    assert [list(examples) for examples in splits.values()] == [["bed"], ["apartamento4"], ["Zebra"]]
    for name, example in (splits["train"] | splits["validation"] | splits["test"]).items():
        assert example.layout.type == truth[name].layout.type
        assert not example.surfaces[:2].any() and not example.surfaces[:, :2].any()
        np.testing.assert_array_equal(example.surfaces[2:, 2:], truth[name].surfaces[2:, 2:])
        np.testing.assert_array_equal(example.furniture[2:, 2:], truth[name].furniture[2:, 2:])


def write_lsun(source, splits, relabelled=False):
    """`splits` has each index file's records: a name, a photo, a mask, a type, and points as LSUN stores them."""
    fields = [(field, object) for field in ("image", "scene", "type", "point", "resolution")]
    for split, records in splits.items():
        own = "surface_relabel/train" if split == "training" else "surface_relabel/val"
        photos, masks = (source / own, source / own) if relabelled else (source / "images", source / "layout_seg")
        for folder in (photos, masks):
            folder.mkdir(parents=True, exist_ok=True)
        for name, photo, mask, _, _ in records:
            photo.save(photos / f"{name}.jpg")
            scipy.io.savemat(masks / f"{name}.mat", {"layout": mask})
        rows = [(name, "bedroom", kind, points, mask.shape) for name, _, mask, kind, points in records]
        scipy.io.savemat(source / f"{split}.mat", {split: np.array(rows, fields)})


@pytest.mark.parametrize("relabelled", [False, True])
@pytest.mark.filterwarnings("error:.*disagree")
def test_lsun(relabelled, tmp_path):
    truth = {f"sun_{kind}": rendered_example("lsun", kind, 80) for kind in (0, 5, 9)}
    records = []
    for name, example in truth.items():
        photo = Image.fromarray(example.image).convert("L" if name == "sun_5" else "RGB")
        records.append((name, photo, 6 - example.surfaces, example.layout.type, example.layout.keypoints + 0.5))
    write_lsun(tmp_path, {"training": records[:2], "validation": records[2:]}, relabelled)

    splits = prepared("lsun", tmp_path)
    assert sorted(splits["train"]) == ["sun_0", "sun_5"] and list(splits["validation"]) == ["sun_9"]
    for name, example in (splits["train"] | splits["validation"]).items():
        assert example.image.shape == truth[name].image.shape
        np.testing.assert_allclose(example.layout.keypoints, truth[name].layout.keypoints, atol=1e-4)
        np.testing.assert_array_equal(example.surfaces, truth[name].surfaces)


@pytest.mark.parametrize("left", [1, 20])
def test_lsuns_records_are_checked_against_their_masks(left, tmp_path):
    """Three walls whose floor edges are level, so that the mask is four rectangles."""
    mask = np.ones((40, 80), np.uint8)
    mask[:30] = np.repeat([3, 4, 5], [left, 60 - left, 20])
    points = np.array([[left, 30], [left, 0], [0, 30], [60, 30], [60, 0], [80, 30]], float)
    given = {"right": points, "swapped": points[[0, 2, 1, 3, 4, 5]], "wrong": points * (1, 0.3)}
    photo = Image.new("RGB", (80, 40))
    write_lsun(tmp_path, {"training": [(name, photo, 6 - mask, 1, each) for name, each in given.items()]})

    with pytest.warns(UserWarning, match="disagree in 1 of 3 records: wrong$"):
        right, swapped, _ = catalogue.find("lsun").examples(tmp_path, "train")
    for example in (right, swapped):
        np.testing.assert_allclose(example.layout.keypoints[1:3], [[left - 0.5, -0.5], [-0.5, 29.5]])
        np.testing.assert_array_equal(example.layout.draw(), mask)
        np.testing.assert_array_equal(example.surfaces, mask)


def test_an_lsun_of_version_1_0_0_opens_until_it_is_prepared_again(tmp_path, monkeypatch):
    record = "sun", Image.new("RGB", (16, 16)), np.uint8([[1] * 8 + [2] * 8] * 16), 10, [[8, 0], [8, 16]]
    write_lsun(tmp_path, {"training": [record], "validation": [record]})
    builder = catalogue.BUILDERS["lsun"]
    with monkeypatch.context() as patch:
        patch.setattr(builder, "VERSION", builder.SUPPORTED_VERSIONS[0])
        prepared("lsun", tmp_path)
    assert catalogue.find("lsun", tmp_path / "built").version == "1.0.0"
    assert catalogue.load("lsun", "train", tmp_path / "built")[0].layout.type == 10
    prepared("lsun", tmp_path)
    assert catalogue.find("lsun", tmp_path / "built").version == "1.0.1"


@pytest.mark.parametrize("form", ["official", "frames"])
def test_nyuv2(form, tmp_path):
    room = Room(Camera(**vars(nyuv2.CAMERA) | {"yaw": 0.5, "pitch": -0.2}), (1.4, 1.2, 2, 3.5, 3, 1))
    rng = np.random.default_rng(0)
    picture, ids = render(furnish(room, rng), rng), room.layout().draw()
    kinds = np.where(picture.is_furniture, 3, np.minimum(ids, 3) % 3)  # wall, floor, ceiling, bed
    # Frame 2 is for testing, and the runs of training frames on either side fall in different splits.
    frames, test_frames = range(1, 8), [2, 3, 4, 5, 6]
    if form == "official":
        with h5py.File(tmp_path / "nyu_depth_v2_labeled.mat", "w") as file:
            raw = picture.depth * (np.arange(640) < 560)
            for key, frame in {
                "images": picture.image,
                "depths": picture.depth,
                "rawDepths": raw,
                "labels": kinds + 1,
            }.items():
                file[key] = np.stack([frame.T] * len(frames))
            names = [
                file.create_dataset(f"#refs#/{n}", data=np.uint16([list(n.encode())]).T)
                for n in ("wall", "floor", "ceiling", "bed")
            ]
            file["names"] = np.array([[name.ref for name in names]], h5py.ref_dtype)
        scipy.io.savemat(tmp_path / "splits.mat", {"trainNdxs": [[1], [7]], "testNdxs": np.c_[test_frames]})
    else:
        rows = [f"{frame:04},{'test' if frame in test_frames else 'train'},6" for frame in frames]
        (tmp_path / "index.csv").write_text("\n".join(["frame,split,max_depth_m", *rows]))
        pictures = {
            "rgb/{}.jpg": picture.image,
            "depth/{}.png": picture.depth / 6 * 255,
            "labels40/{}.png": np.array([0, 1, 21, 3])[kinds],
        }
        for (name, pixels), frame in itertools.product(pictures.items(), frames):
            (path := tmp_path / name.format(f"{frame:04}")).parent.mkdir(exist_ok=True)
            Image.fromarray(pixels.astype(np.uint8)).save(path, quality=95)

    builder = catalogue.find("nyuv2", tmp_path)
    builder.check_source(tmp_path)
    others = [each.name for split in ("train", "validation") for each in builder.examples(tmp_path, split)]
    example = next(builder.examples(tmp_path, "test"))
    assert sorted(others) == ["0001", "0007"] and example.name == "0002"
    assert np.abs(example.image.astype(int) - picture.image).mean() < 3
    assert np.mean(example.surfaces != ids) < 0.02
    np.testing.assert_array_equal(example.furniture == 2, picture.is_furniture)
    np.testing.assert_array_equal(example.classes, np.array([1, 2, 3, 10])[kinds])
    cosines = np.sum(example.normals * cv2.resize(picture.normals, example.normals.shape[1::-1]), -1)
    assert np.median(cosines[example.normals.any(-1)]) > 0.995
    assert example.normals[:, 190:].any() == (form == "frames")


@pytest.mark.parametrize(
    "text", ["frame,split,max_depth_m\n0002,Test,2.5\n", "Frame;Split;max_depth_m\r\n0002; test;2,5\r\n;;\r\n"]
)
def test_nyuv2s_index_as_a_spreadsheet_saves_it(text, tmp_path):
    (index := tmp_path / "index.csv").write_text(text)
    assert nyuv2.read_index(index) == [(2, True, 2.5)]
    index.write_text(text.replace("est", "ets"))
    with pytest.raises(RoomNetError, match="line 2"):
        nyuv2.read_index(index)


def test_panoramas(tmp_path, grey_panoramas):
    builder = catalogue.find("panoramas")
    with pytest.warns(UserWarning, match=r"not_a_box\.png is left out: it has 10 points"):
        examples = [each for split in builder.SPLITS for each in builder.examples(tmp_path, split)]
    assert examples and all(each.name.startswith(("box_", "box6_")) for each in examples)
    for example in examples:
        np.testing.assert_allclose(sorted(example.room.distances), sorted(grey_panoramas), rtol=0.03)
        faces = example.image[..., 0] // 40
        assert (
            sum(np.bincount(faces[example.surfaces == id]).max() for id in np.unique(example.surfaces))
            > 0.97 * faces.size
        )


def test_a_wrong_source_or_name_gets_a_message(tmp_path, capsys):
    for arguments in (["hedau"], ["hedau", "--source", str(tmp_path)], ["headu"]):
        assert cli.main(["prepare", *arguments]) == 1
    errors = capsys.readouterr().err
    assert "--source is missing" in errors and "has no Images, traintestind.mat" in errors and "hedau, houses" in errors


@pytest.mark.parametrize("name", catalogue.BUILDERS)
def test_each_set_has_its_tfds_entry_point(name, root):
    assert (root / "data" / name / "README.md").exists()
    builder = runpy.run_path(root / "data" / name / f"{name}_dataset_builder.py")["Builder"]
    assert issubclass(builder, catalogue.BUILDERS[name]) and builder.name == name


def test_boxes_fit_hedaus_real_masks(real_data):
    examples = catalogue.find("hedau").examples(real_data / "hedau" / "groundtruth", "train")
    wrong = [np.mean((e.layout.draw() != e.surfaces)[e.surfaces > 0]) for e in itertools.islice(examples, 12)]
    assert np.mean(wrong) < 0.012
