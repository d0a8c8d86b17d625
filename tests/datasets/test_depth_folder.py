import json

import numpy as np
import pytest
from PIL import Image

from roomnet_jax import RoomNetError, cli
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.sources import nyuv2
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.directions import angles

NORMAL = np.array([0.36, 0.48, 0.8])
CAMERA = Camera(160, 120, 150, 81, 58)


def metres(camera=CAMERA):
    return 4 / -(camera.rays() @ NORMAL)


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            path.write_text(json.dumps(content))
        elif name.endswith(".npy"):
            np.save(path, content)
        else:
            Image.fromarray(content).save(path)
    return catalogue.load(str(folder), "all")


def millimetres(camera=CAMERA):
    return np.round(1000 * metres(camera)).astype(np.uint16)


PHOTO = np.zeros((120, 160, 3), np.uint8)
INTRINSICS = {"camera.json": {"fx": 150, "fy": 150, "cx": 81, "cy": 58}}


@pytest.mark.parametrize(
    "files",
    [
        {"a.jpg": PHOTO, "a_depth.png": millimetres()},
        {"a.JPG": PHOTO, "a_depth.npy": np.where(np.eye(120, 160), np.nan, metres())},
        {"rgb/a.png": PHOTO, "depth/a.png": millimetres()},
        {"color/a.jpg": PHOTO, "depth/a.png": millimetres()},
        {"a.jpg": PHOTO, "a_depth.npy": metres(Camera(80, 60, 75, 40.25, 28.75))[..., None]},
    ],
    ids=["png", "array with holes", "two folders", "ScanNet's folders", "smaller depth"],
)
def test_each_form_gives_the_planes_normal(files, tmp_path):
    [example] = write(tmp_path, files | INTRINSICS)
    known = example.normals.any(-1)
    assert example.name == "a" and known.mean() > 0.9 and angles(example.normals[known], NORMAL).mean() < 0.5


def test_check_accepts_a_folder_with_depth_and_names_a_photo_without(tmp_path, capsys):
    write(tmp_path, {"a.jpg": PHOTO, "a_depth.png": millimetres(), "b.jpg": PHOTO} | INTRINSICS)
    assert cli.main(["check", str(tmp_path), "--report", str(tmp_path / "labels.html")]) == 1
    output = capsys.readouterr().out
    assert "b.jpg: no depth map" in output and "1 of 2" in output


def test_b3do_uses_the_raw_depth_and_a_kinects_camera(tmp_path):
    raw = millimetres(nyuv2.CAMERA) * (np.arange(640) >= 320)
    files = {
        "VOCB3DO/KinectColor/img_0001.png": np.zeros((480, 640, 3), np.uint8),
        "VOCB3DO/RegisteredDepthData/img_0001_abs.png": raw,
        "VOCB3DO/RegisteredDepthData/img_0001_abs_smooth.png": np.full((480, 640), 1000, np.uint16),
    }
    [example] = write(tmp_path, files)
    known = example.normals.any(-1)
    assert example.name == "img_0001" and 0.45 < known.mean() < 0.5
    assert angles(example.normals[known], NORMAL).mean() < 0.5
    assert len(catalogue.load(str(tmp_path / "VOCB3DO"), "all")) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"camera.json": None}, "normals need the camera"),
        ({"camera.json": {"fx": 150}}, "needs four numbers"),
        ({"camera.json": {"fx": 600, "fy": 600, "cx": 320, "cy": 240}}, "no camera for the 160×120 photo"),
        ({"a_depth.png": PHOTO}, "16-bit grey"),
        ({"a_depth.png": millimetres().T}, "not the shape"),
        ({"a_depth.png": 0 * millimetres()}, "too little depth"),
        ({"a_depth.png": None, "a_depth.npy": np.array([{}], object)}, "not a 2D array"),
        ({"b.jpg": PHOTO}, "no depth map, such as b_depth.png"),
    ],
)
def test_a_fault_is_named(change, message, tmp_path):
    files = {"a.jpg": PHOTO, "a_depth.png": millimetres()} | INTRINSICS | change
    with pytest.raises(RoomNetError, match=message):
        list(write(tmp_path, {name: content for name, content in files.items() if content is not None}))


def test_nyuv2s_neighbouring_frames_are_one_room():
    assert catalogue.rooms("nyuv2", ["0012", "0003", "0004", "0006", "0013"]) == [
        "0012",
        "0003",
        "0003",
        "0003",
        "0012",
    ]
