import json

import cv2
import numpy as np
import pytest

from roomnet_jax import RoomNetError
from roomnet_jax.formats.labels import read_layout
from roomnet_jax.formats.result import Findings, Result
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room


def result_of(room):
    return Result.of(Findings(np.zeros((*room.camera.size[::-1], 3), np.uint8), "x.jpg", room.layout(), room))


def test_opencv_projects_the_planes_onto_the_surfaces(rooms):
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


def test_sizes_rest_on_the_cameras_height():
    result = result_of(Room(Camera.centred(80, 60, *np.radians([90, 5, -4, 1])), (3, 2, 3, 9, 4, np.inf)))
    assert (result.scale, result.camera.height_m, result.warnings) == ("camera_height", 1.5, ())
    assert (result.room.height_m, result.room.width_m) == pytest.approx((2.5, 3.5))
    angles = result.camera.horizontal_fov_deg, result.camera.yaw_deg, result.camera.pitch_deg, result.camera.roll_deg
    assert angles == pytest.approx((90, 5, -4, 1))


def test_what_the_photo_does_not_show_is_null():
    camera = Camera.centred(80, 60, np.radians(90))
    corner = result_of(Room(camera, (1, np.inf, 1, 3, np.inf, np.inf)))
    assert (corner.scale, corner.room.height_m, corner.room.width_m) == ("camera_height", None, None)
    floorless = result_of(Room(camera, (np.inf, 1, 1, 3, 1, np.inf)))
    assert (floorless.scale, floorless.camera.height_m, floorless.room.width_m) == ("unknown", None, None)
    assert floorless.warnings == ("no_floor",)


def test_a_layout_reads_back_whole(rooms, tmp_path):
    for room in rooms[:60]:
        (path := tmp_path / "layout.json").write_text(result_of(room).to_json())
        np.testing.assert_array_equal(read_layout(path, room.camera.size).draw(), room.layout().draw())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_type_and_keypoints_win_in_any_editors_encoding(encoding, example, tmp_path):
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


def test_the_glb_seen_from_its_camera_is_the_surfaces(rooms, render_glb):
    for room in rooms[:40]:
        view = room.camera
        camera = Camera.centred(*view.size, view.horizontal_fov, view.yaw, view.pitch, view.roll)
        if len((room := Room(camera, room.distances)).face_polygons().keys() - {0, 1}) < 4:
            result = result_of(room.facing_front())
            assert np.mean(render_glb(result.to_glb(), *view.size)[0] != result.surface_ids()) < 0.001
