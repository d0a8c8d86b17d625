import dataclasses
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import huggingface_hub.constants
import jax
import numpy as np
import pytest
from PIL import Image

from roomnet_jax import main
from roomnet_jax.datasets.rendering.ray_tracer import render
from roomnet_jax.datasets.rendering.scenes import furnish
from roomnet_jax.datasets.sources.rendered import rendered_example
from roomnet_jax.geometry.camera import Camera, read_at
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.evidence import CameraEstimate, PictureSummary, SceneEvidence
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.maps import RoomMaps, plane_maps
from roomnet_jax.geometry.panoramas import rays_at
from roomnet_jax.geometry.reconstruction import FittedRoom, Reconstruction
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import NOWHERE, Shell
from roomnet_jax.measuring import picture_scale
from roomnet_jax.measuring.given import Given
from roomnet_jax.predicting.openings import find_openings
from roomnet_jax.predicting.visible import visible_maps
from roomnet_jax.results.result import make_result

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def data_dir(tmp_path_factory):
    """Keeps the tests, and the processes that they start, out of the user's own prepared data."""
    folder = tmp_path_factory.mktemp("data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFDS_DATA_DIR", str(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def compiled(tmp_path_factory, worker_id):
    """Keeps the commands out of the user's own cache, and compiles each function once for all tests and workers."""
    own = tmp_path_factory.getbasetemp()
    folder = str((own.parent if worker_id != "master" else own) / "compiled")
    jax.config.update("jax_compilation_cache_dir", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", huggingface_hub.constants.HF_HOME)  # It would follow XDG_CACHE_HOME.
        patch.setenv("JAX_COMPILATION_CACHE_DIR", folder)
        patch.setenv("XDG_CACHE_HOME", folder)
        yield


@pytest.fixture
def unoptimised():
    """Halves the time to compile a gradient, which is nearly all the time that a tiny network takes."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def real_data():
    """A folder with hedau/groundtruth, panoramas and nyuv2 in it."""
    folder = Path(os.environ.get("ROOMNET_REAL_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real data sets: set ROOMNET_REAL_DATA")
    return folder


@pytest.fixture(scope="session")
def rooms():
    """Random cameras in random boxes, well beyond what photos have, each with at most three walls in view."""
    rng, found = np.random.default_rng(0), []
    while len(found) < 600:
        width, height = rng.integers(30, 70, 2).tolist()
        focal, cx, cy = rng.uniform((0.3, 0.3, 0.3), (1.5, 0.7, 0.7)) * (width, width, height)
        camera = Camera(width, height, focal, cx, cy, rng.uniform(-np.pi, np.pi), *rng.normal(0, (0.25, 0.1)))
        room = Room(camera, tuple(np.exp(rng.normal(0, 0.6, 6))))
        if len(room.face_polygons().keys() - {0, 1}) < 4:
            found.append(room)
    return found


@pytest.fixture(scope="session")
def example():
    """A rendered room with all five surfaces in view."""
    return rendered_example("fixture", 0, 200)


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, data_dir):
    """The work folder of a finished run of the paper's model at its tiniest."""
    workdir = tmp_path_factory.mktemp("tiny") / "run"
    main.main(["--config=configs/mred.py:tiny", f"--workdir={workdir}"])
    return workdir


@pytest.fixture(scope="session")
def python():
    """Runs Python in a new process, and returns it finished."""

    def run(*arguments, status=0, cwd=None, **environment):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment)
        assert done.returncode == status, done.stderr[-3000:]
        return done

    return run


@pytest.fixture(scope="session")
def render_glb():
    """Casts rays from a glTF file's camera, by the specification alone. Returns surface ids and colours."""

    def render(content, width, height):
        length = int.from_bytes(content[12:16], "little")
        tree, binary = json.loads(content[20 : 20 + length]), content[28 + length :]

        def view(index):
            each = tree["bufferViews"][index]
            return binary[each.get("byteOffset", 0) :][: each["byteLength"]]

        def read(index, dtype, columns):
            return np.frombuffer(view(tree["accessors"][index]["bufferView"]), dtype).reshape(-1, columns)

        [node] = (each for each in tree["nodes"] if "camera" in each)
        pose, lens = np.reshape(node["matrix"], (4, 4)).T, tree["cameras"][node["camera"]]["perspective"]
        framing = tree["cameras"][node["camera"]]["extras"]
        steps = (
            start + np.arange(side) + 0.5 for start, side in zip(framing["photo"][:2], (width, height), strict=True)
        )
        x, y = np.meshgrid(
            *(
                (each / side * 2 - 1) * np.tan(lens["yfov"] / 2)
                for each, side in zip(steps, framing["view"], strict=True)
            )
        )
        rays = np.dstack([x * lens["aspectRatio"], -y, -np.ones_like(x)]) @ pose[:3, :3].T
        ids, colours = np.zeros((height, width), np.uint8), np.zeros((height, width, 3), np.uint8)
        for node in (each for each in tree["nodes"] if "mesh" in each):
            assert not node.keys() & {"matrix", "rotation", "translation", "scale"}
            [part] = tree["meshes"][node["mesh"]]["primitives"]
            texture = tree["materials"][part["material"]]["pbrMetallicRoughness"]["baseColorTexture"]["index"]
            picture = np.asarray(
                Image.open(io.BytesIO(view(tree["images"][tree["textures"][texture]["source"]]["bufferView"])))
            )
            points, uv = read(part["attributes"]["POSITION"], "f4", 3), read(part["attributes"]["TEXCOORD_0"], "f4", 2)
            for corners in read(part["indices"], "u4", 3):
                from_eye = points[corners] - pose[:3, 3]
                if np.linalg.det(from_eye) < 0:  # It faces the camera.
                    shares = rays @ np.linalg.inv(from_eye)
                    depth = 1 / shares.sum(-1)
                    hit = (shares >= -1e-6).all(-1) & (depth > lens["znear"]) & (depth < lens["zfar"])
                    column, row = ((shares[hit] * depth[hit, None]) @ uv[corners] * picture.shape[1::-1]).astype(int).T
                    names = ["floor", "ceiling", "left_wall", "front_wall", "right_wall"]
                    ids[hit] = (
                        int(node["name"][5:]) if node["name"].startswith("wall_") else 1 + names.index(node["name"])
                    )
                    colours[hit] = picture[row.clip(max=len(picture) - 1), column.clip(max=picture.shape[1] - 1)]
        return ids, colours

    return render


@pytest.fixture(scope="session")
def evidence_of():
    """What a perfect network would say of a bare shell whose lengths are metres."""

    def make(shell):
        camera, diagonal = shell.camera, np.hypot(*shell.camera.size)
        room = plane_maps(shell.plane_ids((384, 384)), shell.planes[:, :3] @ camera.rotation, 96, blur=0.9)
        room_depth, depth = (np.log(shell.depth_map((side, side)) * diagonal / camera.focal) for side in (96, 192))
        ids = np.uint8([0, Class.FLOOR, Class.CEILING] + [Class.WALL] * 3)[shell.surface_ids((192, 192))]
        centre = (np.array([camera.cx, camera.cy]) - (np.array(camera.size) - 1) / 2) / diagonal
        numbers = np.r_[np.log(camera.focal / diagonal), centre, camera.pitch, camera.roll]
        normals = shell.normal_map((192, 192))
        return SceneEvidence(
            room=RoomMaps(*map(np.float32, room)),
            blur=0.9,
            room_depth=np.float32(room_depth),
            normals=normals,
            depth=np.float32(depth),
            classes=np.eye(16, dtype=np.float32)[ids - 1],
            finishes=np.broadcast_to(np.float32([1, 0, 0]), normals.shape),
            furniture=np.zeros((192, 192), np.float32),
            camera=CameraEstimate(numbers, np.array([0.05, 0.01, 0.01, 0.02, 0.01])),
            summary=PictureSummary(np.eye(4)[0], 0, np.zeros(768)),
            mirror_disagreement=0,
        )

    return make


@pytest.fixture(scope="session")
def result_of():
    """The result for a box that is known exactly, or for a shell inside it."""

    def make(room, photo=None, warnings=(), evidence=None, shell=None, framing=None, deviations=(), **given):
        framing, shell = framing or Framing(room.camera.size), shell or Shell.of_box(room)
        photo = np.zeros((*framing.size[::-1], 3), np.uint8) if photo is None else photo
        view = framing.view(photo)
        maps = visible_maps(evidence, view, shell)
        fitted = FittedRoom(shell, (room, *deviations), openings=find_openings(evidence, shell) if evidence else ())
        fitted = dataclasses.replace(fitted, picture_scale=picture_scale.estimate(fitted, evidence))
        found = Reconstruction(photo, framing, view, room.layout(), fitted, maps, 1.0, warnings)
        return make_result(found, Given(**given), "x.jpg", None)

    return make


@pytest.fixture(scope="session")
def chimney():
    """A chimney breast 1.2 m wide that stands 0.5 m out from the front wall, and the box round it.

    The camera is 1.4 m up and to the left of the breast, so it sees the breast's left side, and the right one hides
    some of the wall behind.
    """
    camera = Camera.centred(640, 480, *np.radians([90, -10, -3, 0]))
    walls = (1, 0, 0, 1.5), (0, 0, 1, 4), (-1, 0, 0, 0.8), (0, 0, 1, 3.5), (0, 0, 1, 4), (-1, 0, 0, 3.6)
    planes = np.array([NOWHERE, (0, 1, 0, 1.4), (0, -1, 0, 1.1), NOWHERE, *walls])
    bearings = np.arctan2([-1.5, 0.8, 0.8, 2, 3.6], [4, 4, 3.5, 3.5, 4])
    return Shell.of_walls(camera, planes, bearings), Room(camera, (1.4, 1.1, 1.5, 4, 3.6, np.inf))


@pytest.fixture(scope="session")
def panorama():
    """A rendered room, 4 m across, 4.4 m deep and 2.6 m high."""
    room = Room(Camera.centred(320, 320, np.radians(95)), (1.5, 1.1, 1.7, 2.4, 2.3, 2))
    scene = furnish(room, np.random.default_rng(8))
    rays = rays_at((np.indices((512, 1024))[::-1].reshape(2, -1).T + 0.5) / (1024, 512)).reshape(512, 1024, 3)
    picture = np.zeros((512, 1024, 3), np.uint8)
    for yaw, pitch in np.radians([(0, 0), (90, 0), (180, 0), (270, 0), (0, 90), (0, -90)]):
        camera = dataclasses.replace(room.camera, yaw=yaw, pitch=pitch)
        face = render(dataclasses.replace(scene, room=Room(camera, room.distances)), np.random.default_rng(0)).image
        pixels, _ = camera.pixels_and_depths(rays)
        inside = camera.from_border(pixels) > 2
        picture[inside] = read_at(face, pixels, camera.size)[inside]
    return picture
