import json

import numpy as np
import pytest
from PIL import Image

from roomnet_jax import RoomNetError, cli
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.labels import pairing, splits
from roomnet_jax.geometry.layout import Layout


def add(folder, name, example, **changes):
    (folder / name).mkdir(parents=True)
    Image.fromarray(example.image).save(folder / f"{name}.jpg")
    label = {"type": example.layout.type, "keypoints": example.layout.keypoints.round().tolist()} | changes
    (folder / name / "layout.json").write_text(json.dumps(label))


def test_every_form_of_label_gives_the_same_example(example, tmp_path):
    add(tmp_path, "json", example)
    (tmp_path / "room").mkdir()
    for photo in ("grey.jpg", "palette.jpg", "rgb.jpg", "room/photo.jpg"):
        Image.fromarray(example.image).save(tmp_path / photo)
    mask = Image.fromarray(example.surfaces)
    mask.save(tmp_path / "grey_mask.png")
    mask.convert("RGBA").save(tmp_path / "rgb_mask.png")
    mask.save(tmp_path / "room" / "surfaces.png")
    mask.putpalette(np.random.default_rng(0).integers(0, 256, 18).tolist())
    mask.save(tmp_path / "palette_mask.png")
    examples = list(catalogue.load(str(tmp_path), "all"))
    assert len(examples) == 5
    for each in examples:
        assert each.layout.type == 0 and np.mean(each.surfaces != example.surfaces) < 0.015


def test_corrected_predictions_are_labels(example, tiny_run, tmp_path):
    Image.fromarray(example.image).save(tmp_path / "a.jpg")
    Image.fromarray(example.image[:, ::-1]).save(tmp_path / "a.png")
    assert cli.main(["predict", str(tmp_path), "--out", str(tmp_path), "--model", str(tiny_run)]) == 0
    for folder, layout in (("a", example.layout), ("a_png", example.layout.mirrored())):
        path = tmp_path / folder / "layout.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"type": 0, "keypoints": layout.keypoints.tolist()}))
    plain, mirrored = catalogue.load(str(tmp_path), "all")
    np.testing.assert_array_equal(plain.surfaces, example.surfaces)
    np.testing.assert_array_equal(mirrored.surfaces, example.layout.mirrored().draw())


def test_check_names_every_inconsistent_label_and_draws_them_all(example, tmp_path, capsys):
    points = example.layout.keypoints
    add(tmp_path, "good <b>", example)
    add(tmp_path, "count", example, type=4)
    add(tmp_path, "order", example, keypoints=points[[6, 7, 4, 5, 2, 3, 0, 1]].tolist())
    add(tmp_path, "scaled", example, keypoints=(points * 2).tolist())
    add(tmp_path, "upside_down", example, type=9, keypoints=[[199, 60], [0, 60]])
    for name in ("unlabelled", "small"):
        Image.fromarray(example.image).save(tmp_path / f"{name}.jpg")
    Image.fromarray(example.surfaces[::2]).save(tmp_path / "small_mask.png")

    assert cli.main(["check", str(tmp_path), "--report", str(report := tmp_path / "labels.html")]) == 1
    output = capsys.readouterr().out
    assert all(name in output for name in ("count", "order", "scaled", "upside_down", "unlabelled", "small_mask"))
    assert "good" not in output and "6 of 7" in output
    assert report.read_text().count("<figure>") == 7 and "good &lt;b&gt;" in report.read_text()
    with pytest.raises(RoomNetError, match="count"):
        list(catalogue.load(str(tmp_path), "all"))


def test_a_rooms_photos_stay_in_one_split(example, tmp_path):
    for room in range(5):
        for photo in "ab":
            add(tmp_path / f"room{room}", photo, example)
    divided = splits.divide(pairing.entries(tmp_path))
    train, validation = ([entry.photo.parent for entry in divided[split]] for split in ("train", "validation"))
    assert (len(train), len(validation)) == (8, 2) and not set(train) & set(validation)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("train/a val/b other/c", {"train": 1, "validation": 1}),
        ("images/Train/a images/Validation/b images/Test/c", {"train": 1, "validation": 1, "test": 1}),
        ("images/default/a images/default/b images/default/c", {"train": 2, "validation": 1}),
        ("train/a train/b test/c", {"train": 1, "validation": 1, "test": 1}),
        ("hall/a hall/b hall/test/c", {"train": 3}),
    ],
)
def test_subfolders_name_the_splits(names, expected):
    divided = splits.divide([pairing.Entry(name, None, ()) for name in names.split()])
    assert {split: len(entries) for split, entries in divided.items()} == expected | {"all": 3}


def test_a_persons_label_wins_over_an_untouched_prediction(example, tiny_run, tmp_path, capsys):
    add(tmp_path, "typed", example)
    for name in ("masked", "repainted", "untouched"):
        Image.fromarray(example.image).save(tmp_path / f"{name}.jpg")
    Image.fromarray(example.surfaces).save(tmp_path / "masked_mask.png")
    assert cli.main(["predict", str(tmp_path), "--out", str(tmp_path), "--model", str(tiny_run)]) == 0
    assert not (tmp_path / "masked_mask").exists()
    Image.fromarray(example.surfaces).save(tmp_path / "repainted" / "surfaces.png")

    with pytest.warns(UserWarning, match="1 of the 4 labels"):
        examples = catalogue.load(str(tmp_path), "all")
    for index, name in enumerate(("masked", "repainted", "typed")):
        each = examples[index]
        assert each.name == name and np.mean(each.surfaces != example.surfaces) < 0.015
    cli.main(["check", str(tmp_path), "--report", str(tmp_path / "labels.html")])
    assert "1 of 4 labels are predictions that nobody has touched" in capsys.readouterr().out


def test_in_a_copy_without_its_record_an_edited_mask_is_a_clash_and_edited_keypoints_win(example, tmp_path):
    wall_and_floor = Layout.from_keypoints(*example.layout.size, 9, np.array([[0, 99.5], [199, 99.5]]))
    as_predicted = {name.name.lower(): polygon.tolist() for name, polygon in wall_and_floor.surfaces.items()}
    for name, changes in (("keypoints", {"surfaces": as_predicted}), ("mask", {})):
        add(tmp_path, name, example, **changes)
        Image.fromarray(wall_and_floor.draw()).save(tmp_path / name / "surfaces.png")
    examples = catalogue.load(str(tmp_path), "all")
    assert examples[0].layout.type == 0
    with pytest.raises(RoomNetError, match=r"differs from .*surfaces\.png"):
        examples[1]


def test_evaluate_leaves_out_the_photos_that_training_uses(example, tmp_path, capsys):
    for name in "abc":
        add(tmp_path / "photos", name, example)
    [held_out] = {*"abc"} - {each.name for each in catalogue.load(str(tmp_path / "photos"), "train")}
    Image.fromarray(example.surfaces).save(tmp_path / f"{held_out}.png")
    options = "--predictions", str(tmp_path), "--report", str(tmp_path / "report.html")
    assert cli.main(["evaluate", str(tmp_path / "photos"), *options]) == 0
    assert "--split all" in capsys.readouterr().out
