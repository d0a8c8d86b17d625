import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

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
