"""The package as users get it: built, and installed into an empty environment away from the checkout."""

import json
import subprocess
import sys
import zipfile

import pytest

pytestmark = pytest.mark.slow


def test_a_wheel_from_a_git_url_predicts_and_with_the_extra_trains(root, tmp_path):
    def run(*command, status=0):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr[-3000:]
        return done

    run(sys.executable, "-m", "venv", "env")
    python, roomnet = (tmp_path / "env" / "bin" / name for name in ("python", "roomnet"))
    run(python, "-m", "pip", "wheel", "--no-deps", f"git+{root.as_uri()}")
    [wheel] = tmp_path.glob("*.whl")
    assert "roomnet_jax/page/static/index.html" in zipfile.ZipFile(wheel).namelist()
    run(python, "-m", "pip", "install", wheel)
    run(roomnet, "predict", "--example")
    assert json.loads((tmp_path / "results" / "example" / "layout.json").read_text())["type"] == 0
    run(roomnet, "predict", "--example", "--model", "mred", "--out", "paper")
    assert json.loads((tmp_path / "paper" / "example" / "layout.json").read_text())["model"]["weights"] == "mred"
    measure = "import roomnet_jax as r; from roomnet_jax.io.photos import EXAMPLE; "
    measure += "print(r.predict(EXAMPLE).distance((100, 300), (450, 300)))"
    assert 3 < float(run(python, "-c", measure).stdout) < 5 and (tmp_path / "results" / "example" / "room.glb").exists()
    assert "`serve` extra" in run(roomnet, "serve", status=1).stderr
    assert "`train` extra" in run(roomnet, "prepare", "rendered", status=1).stderr

    run(python, "-m", "pip", "install", f"{wheel}[train]")
    assert not {"tensorflow", "torch"} & set(run(python, "-m", "pip", "list").stdout.split())
    run(python, "-m", "roomnet_jax.main", "--config=configs/pretrained.py:tiny")
    run(roomnet, "predict", "--example", "--model", "runs/pretrained_tiny")
