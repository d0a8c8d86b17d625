import json

import cv2
import numpy as np
import pytest

from roomnet_jax import RoomNetError
from roomnet_jax.formats.label_files import read_layout
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.framing import Framing, Region
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import Shell


def test_opencv_projects_the_planes_onto_the_surfaces(rooms, result_of):
    for room in rooms[:150]:
        content = json.loads(result_of(room.facing_front()).to_json())
        pose, intrinsics = (np.array(content["camera"][key]) for key in ("world_to_camera", "K"))
        assert content["planes"].keys() == content["surfaces"].keys()
        for name, plane in content["planes"].items():
            points = np.array(plane["polygon"])
            projected = cv2.projectPoints(points, cv2.Rodrigues(pose[:3, :3])[0], pose[:3, 3], intrinsics, None)[0]
            np.testing.assert_allclose(projected[:, 0], content["surfaces"][name], atol=1e-3)
            np.testing.assert_allclose(points @ plane["normal"] + plane["offset"], 0, atol=1e-6)
            assert (points @ pose[2, :3] + pose[2, 3] > 0).all()
        if "floor" in content["planes"]:
            assert content["planes"]["floor"]["offset"] == 0


def test_sizes_rest_on_the_cameras_height(result_of):
    result = result_of(
        Room(Camera.centred(80, 60, *np.radians([90, 5, -4, 1])), (3, 2, 3, 9, 4, np.inf)), camera_height=1.5
    )
    assert (result.scale, result.camera.height_m, result.warnings) == ("camera_height", 1.5, ())
    assert (result.room.height_m, result.room.width_m) == pytest.approx((2.5, 3.5))
    angles = result.camera.horizontal_fov_deg, result.camera.yaw_deg, result.camera.pitch_deg, result.camera.roll_deg
    assert angles == pytest.approx((90, 5, -4, 1))


def test_what_the_photo_does_not_show_is_null(result_of):
    camera = Camera.centred(80, 60, np.radians(90))
    corner = result_of(Room(camera, (1, np.inf, 1, 3, np.inf, np.inf)))
    assert (corner.scale, corner.room.height_m, corner.room.width_m) == ("picture", None, None)
    floorless = result_of(Room(camera, (np.inf, 1, 1, 3, 1, np.inf)))
    assert (floorless.scale, floorless.camera.height_m, floorless.room.width_m) == ("unknown", None, None)
    assert floorless.warnings == ("no_floor",)


def test_a_layout_reads_back_whole(rooms, tmp_path, result_of):
    for room in rooms[:60]:
        (path := tmp_path / "layout.json").write_text(result_of(room).to_json())
        np.testing.assert_array_equal(read_layout(path, room.camera.size).draw(), room.layout().draw())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_type_and_keypoints_win_in_any_editors_encoding(encoding, example, tmp_path, result_of):
    content = result_of(example.room).to_dict() | {"type": 9, "keypoints": [[0, 50], [199, 50]]}
    (path := tmp_path / "layout.json").write_text(json.dumps(content, indent=1), encoding, newline="\r\n")
    assert np.unique(read_layout(path, example.camera.size).draw()).tolist() == [1, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"type": 9, "keypoints": [[0, 1], [9, 1],]}', "not valid JSON"),
        ('{"type": 11, "keypoints": []}', "from 0 to 10"),
        ('{"type": 4, "keypoints": [[0, 1], [9, 1]]}', "4 keypoints, not 2"),
        ('{"type": 9, "keypoints": [[0, 1], [9, null]]}', "pairs of numbers"),
        ('{"type": 9, "keypoints": [[0, 1], [9, 1]], "image": {"width": 20, "height": 20}}', "20×20"),
        ('{"format_version": 2}', "format_version"),
        ("{}", "needs type and keypoints"),
    ],
)
def test_a_bad_layout_gets_its_cause(text, cause, tmp_path):
    (path := tmp_path / "layout.json").write_text(text)
    with pytest.raises(RoomNetError, match=cause):
        read_layout(path, (10, 10))


def test_the_glb_seen_from_its_camera_is_the_surfaces(rooms, render_glb, result_of):
    for room in rooms[:40]:
        result = result_of(room.facing_front())
        assert np.mean(render_glb(result.to_glb(), *room.camera.size)[0] != result.surface_ids()) < 0.001


@pytest.mark.parametrize("turns", range(4))
def test_a_result_lies_on_the_picture_as_it_was_given(turns, example, result_of, evidence_of, render_glb):
    evidence = evidence_of(Shell.of_box(example.room))
    upright = result_of(example.room, example.image, evidence=evidence)

    def framed(picture):
        return np.pad(np.rot90(picture, -turns), [(7, 30), (20, 3), (0, 0)][: picture.ndim])

    photo, inside = framed(example.image), np.rot90(example.image, -turns).shape[1::-1]
    result = result_of(
        example.room, photo, evidence=evidence, framing=Framing(photo.shape[1::-1], Region(20, 7, *inside), turns)
    )
    assert result.to_dict()["image"]["region"] == {"x": 20, "y": 7, "width": inside[0], "height": inside[1]}
    for name in ("surface_ids", "wall_ids", "overlay"):
        np.testing.assert_array_equal(getattr(result, name)(), framed(getattr(upright, name)()))
    for name in ("depth", "classes", "visible"):
        np.testing.assert_array_equal(getattr(result, name), framed(getattr(upright, name)))
    assert np.mean(render_glb(result.to_glb(), *photo.shape[1::-1])[0] != result.surface_ids()) < 0.001

    def in_world(each):
        return each.normals * (1, -1, -1) @ each.camera.world_to_camera[:3, :3]

    np.testing.assert_allclose(in_world(result), framed(in_world(upright)), atol=1e-5)
    np.testing.assert_allclose(result.point(result.keypoints), upright.point(upright.keypoints), atol=1e-6)
    assert (result.camera.roll_deg - upright.camera.roll_deg + 45) % 360 == pytest.approx(90 * turns + 45)
