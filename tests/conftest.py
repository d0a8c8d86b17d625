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
from roomnet_jax.datasets.rendered import rendered_example
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def data_dir(tmp_path_factory):
    """Keeps the tests, and the processes that they start, out of the user's own prepared data."""
    folder = tmp_path_factory.mktemp("data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFDS_DATA_DIR", str(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def compiled(tmp_path_factory):
    """Keeps the commands out of the user's own cache, and compiles each function once for all tests."""
    folder = str(tmp_path_factory.mktemp("compiled"))
    jax.config.update("jax_compilation_cache_dir", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", huggingface_hub.constants.HF_HOME)  # It would follow XDG_CACHE_HOME.
        patch.setenv("JAX_COMPILATION_CACHE_DIR", folder)
        patch.setenv("XDG_CACHE_HOME", folder)
        yield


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
        x, y = np.meshgrid(
            *(((np.arange(side) + 0.5) / side * 2 - 1) * np.tan(lens["yfov"] / 2) for side in (width, height))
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
                    ids[hit] = 1 + ["floor", "ceiling", "left_wall", "front_wall", "right_wall"].index(node["name"])
                    colours[hit] = picture[row.clip(max=len(picture) - 1), column.clip(max=picture.shape[1] - 1)]
        return ids, colours

    return render
