"""A person's corrections to saved results and to exports are followed or named, and never lost."""

import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import roomnet_jax
from roomnet_jax import RoomNetError, cli
from roomnet_jax.datasets.labels import pairing
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io import files
from roomnet_jax.results import folders

CAMERA = Camera.centred(320, 240, *np.radians([85, 8, -4, 0]))
PREDICTED = Room(CAMERA, (1.4, 1.1, 1.5, 4, 2, np.inf))
CORRECTED = Room(CAMERA, (1.4, 1.1, 1.5, 4, 1.3, np.inf))
NO_CEILING = Room(Camera.centred(320, 240, *np.radians([70, 8, -20, 0])), (1.4, np.inf, 1.5, 4, 2, np.inf))
FOLDER = Path("photos/lounge/a")
ON_BOX = (150, 190), (200, 190)


@pytest.fixture
def save(result_of, evidence_of, tmp_path, monkeypatch):
    """Writes a result beside its photo. A box stands on the floor, a fifth nearer than what it hides."""
    monkeypatch.chdir(tmp_path)

    def write(room=PREDICTED, warnings=(), **given):
        evidence = evidence_of(Shell.of_box(room))
        evidence.depth[135:170, 70:140] += np.log(0.8)
        evidence.classes[135:170, 70:140] = np.eye(16)[Class.STORAGE - 1]
        photo = np.uint8([(0, 0, 0), (120, 90, 60), (240, 240, 240), (200, 150, 150), (200, 190, 160), (90, 120, 90)])
        photo = photo[room.layout().draw()]
        FOLDER.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(photo).save(path := FOLDER.with_suffix(".png"))
        result = result_of(room, photo, warnings, evidence, **given)
        result = dataclasses.replace(result, image=dataclasses.replace(result.image, path=str(path)))
        folders.write(result, path, files.digest(path), FOLDER, "", all_maps=False)
        return result

    return write


def edit_json(path, change):
    content = json.loads(Path(path).read_text())
    change(content)
    Path(path).write_text(json.dumps(content), "utf-16")


def correct_keypoints(room=CORRECTED):
    edit_json(
        FOLDER / "layout.json", lambda content: content.update(keypoints=room.layout().keypoints.round().tolist())
    )


def correct_mask(room=CORRECTED):
    Image.fromarray(room.layout().draw()).save(FOLDER / "surfaces.png")


def exported(name="coco.json"):
    assert cli.main(["export", "photos", "--out", name]) == 0
    return json.loads(Path(name).read_text())


@pytest.mark.parametrize("correct", [correct_keypoints, correct_mask])
@pytest.mark.parametrize("given", [{"camera_height": 1.4}, {"room_height": 2.5}, {"wall_distance": 4}])
def test_every_size_and_map_of_a_loaded_result_follows_a_correction(correct, given, save):
    assert save(**given).room.width_m == pytest.approx(3.5)
    correct()
    loaded = roomnet_jax.load_result(FOLDER)
    assert (loaded.scale, loaded.warnings) == (next(iter(given)), ("corrected",))
    assert (loaded.room.width_m, loaded.walls[1].width_m) == pytest.approx((2.8, 2.8), rel=0.03)
    assert np.mean(loaded.surface_ids() != CORRECTED.layout().draw()) < 0.01
    is_wall = loaded.classes == Class.WALL
    assert np.percentile(np.abs(loaded.depth / CORRECTED.depth_map((320, 240)) - 1)[is_wall], 95) < 0.04


@pytest.mark.parametrize("correct", [correct_keypoints, correct_mask])
def test_an_export_follows_a_correction(correct, save):
    save()
    correct()
    coco, drawn = exported(), np.zeros((240, 320), np.uint8)
    for number, each in enumerate(coco["annotations"], start=1):
        drawn[polygons.fill(np.reshape(each["segmentation"][0], (-1, 2)) - 0.5, 320, 240)] = number
    assert np.mean(drawn != CORRECTED.layout().draw()) < 0.015 and coco["images"][0]["warnings"] == ["corrected"]


def test_a_file_that_was_only_saved_again_is_no_correction(save):
    result = save()
    edit_json(FOLDER / "layout.json", lambda content: None)
    Image.open(FOLDER / "surfaces.png").convert("RGB").save(FOLDER / "surfaces.png")
    assert roomnet_jax.load_result(FOLDER).to_json() == result.to_json()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: (correct_keypoints(), correct_mask(Room(CAMERA, (1.4, 1.1, 1, 4, 2, np.inf)))), "both corrected"),
        (lambda: edit_json(FOLDER / "layout.json", lambda each: each["room"].update(height_m=3)), "`room.height_m`"),
        (lambda: edit_json(FOLDER / "layout.json", lambda each: each["walls"][0]["polygon"].pop()), "`walls`"),
        (lambda: edit_json(FOLDER / "layout.json", lambda each: each["keypoints"].pop()), "8 keypoints, not 7"),
        (lambda: edit_json(FOLDER / "layout.json", lambda each: each["camera"].update(K=[1])), r"camera\.K"),
    ],
)
def test_a_change_that_cannot_be_followed_is_named(change, cause, save, capsys):
    save()
    change()
    with pytest.raises(RoomNetError, match=cause):
        roomnet_jax.load_result(FOLDER)
    assert cli.main(["export", "photos"]) == 1 and "layout.json" in capsys.readouterr().err


def move_floor(coco):
    outline = np.reshape(coco["annotations"][0]["segmentation"], (-1, 2))
    coco["annotations"][0]["segmentation"] = [(outline - (0, 8) * (outline[:, 1:] < 239)).ravel().tolist()]


def as_release_0_2_wrote_it(coco):
    del coco["info"]["roomnet_digest"], coco["images"][0]["roomnet_digest"]


@pytest.mark.parametrize("age", [lambda coco: None, as_release_0_2_wrote_it])
def test_a_corrected_export_is_kept_and_outranks_the_prediction(age, save):
    save()
    for _ in range(2):  # An untouched one is replaced.
        exported("photos/coco.json")
        edit_json("photos/coco.json", age)
        Path("photos/coco.json").write_text(Path("photos/coco.json").read_text("utf-16"))
    assert pairing.entries(Path("photos"))[0].is_untouched

    edit_json("photos/coco.json", move_floor)
    before = Path("photos/coco.json").read_bytes()
    assert cli.main(["export", "photos", "--out", "photos/coco.json"]) == 1
    assert Path("photos/coco.json").read_bytes() == before
    assert pairing.entries(Path("photos"))[0].labels[0].path.name == "coco.json"


def test_an_export_names_each_photo_as_it_lies_among_the_photos_and_marks_a_doubt(save):
    save(warnings=("uncertain",))
    coco = exported()
    assert (coco["images"][0]["file_name"], coco["images"][0]["warnings"]) == ("lounge/a.png", ["uncertain"])
    assert {each["supercategory"] for each in coco["categories"]} == {"surface", "opening"}


@pytest.mark.parametrize(("room", "given"), [(NO_CEILING, {"room_height": 2.5}), (PREDICTED, {"wall_distance": 90})])
def test_a_result_whose_depth_png_cannot_hold_its_depth_rescales_as_a_new_prediction_does(room, given, save):
    fresh, loaded = save(room, **given), roomnet_jax.load_result(FOLDER)
    for lengths in ({"distance": (*ON_BOX, 1)}, {}):
        expected, found = fresh.rescaled(**lengths), loaded.rescaled(**lengths)
        assert found.camera.height_m == pytest.approx(expected.camera.height_m, rel=2e-3)
        np.testing.assert_allclose(found.depth, expected.depth, rtol=3e-3)


def test_a_result_that_was_saved_without_its_depth_says_so(save):
    save(NO_CEILING, room_height=2.5)
    (FOLDER / "relative_depth.png").unlink()
    loaded = roomnet_jax.load_result(FOLDER)
    with pytest.raises(RoomNetError, match="Predict the photo again"):
        loaded.rescaled(distance=(*ON_BOX, 1))
    with pytest.raises(RoomNetError, match="Predict the photo again"):
        loaded.rescaled(camera_height=1.4).stand(loaded.photo, (60, 230), 1)


def test_a_given_length_is_exact_on_a_loaded_result_too(save):
    save()
    result = roomnet_jax.load_result(FOLDER).rescaled(room_height=2.5)
    assert result.room.height_range_m == pytest.approx((2.5, 2.5)) and np.ptp(result.room.width_range_m) > 0.3


def test_arrays_of_pixels_get_a_range_for_each_pair(save):
    result, starts = save(), [(100, 230), (20, 20), (160, 100)]
    low, high = result.distance_range(starts, (250, 200))
    np.testing.assert_allclose(np.c_[low, high], [result.distance_range(each, (250, 200)) for each in starts])


def test_a_length_that_makes_the_room_unlikely_is_questioned(save, capsys):
    result = save()
    assert result.rescaled(distance=(*ON_BOX, 9)).warnings == ("unusual_size",) and not result.warnings
    assert cli.main(["refloor", str(FOLDER), "--texture", f"{FOLDER}.png", "--width=1", "--room-height=27"]) == 0
    assert "Is it right" in capsys.readouterr().err


def test_another_photo_of_the_same_size_is_refused_and_a_copy_in_another_format_is_not(save):
    photo = save().photo
    Image.fromarray(photo).save("copy.jpg")
    Image.fromarray(photo[:, ::-1]).save("other.png")
    assert roomnet_jax.load_result(FOLDER, "copy.jpg").type == roomnet_jax.load_result(FOLDER, photo).type == 0
    for other in ("other.png", photo[:, ::-1]):
        with pytest.raises(RoomNetError, match="another photo"):
            roomnet_jax.load_result(FOLDER, other)


def test_edits_at_the_same_time_each_get_a_file(save):
    save()
    with ThreadPoolExecutor(3) as pool:
        statuses = pool.map(
            lambda colour: cli.main(["repaint", str(FOLDER), "--colour", colour]), ["red", "tan", "blue"]
        )
    assert list(statuses) == [0, 0, 0] and len({path.read_bytes() for path in Path().glob("a_repainted*")}) == 3
