"""What pip is asked for, by the package and by the notebook. tests/slow runs both for real."""

import configparser
import importlib.util
import json
import shutil
import types
from pathlib import Path

import pytest
from packaging.requirements import Requirement


def allows(root, name, version, platform="linux"):
    """Whether setup.cfg, with the `train` extra, lets pip keep or choose this version."""
    setup = configparser.ConfigParser()
    setup.read(root / "setup.cfg")
    lines = setup["options"]["install_requires"] + setup["options.extras_require"]["train"]
    wanted = [each for each in map(Requirement, lines.strip().splitlines()) if each.name == name]
    here = [each for each in wanted if not each.marker or each.marker.evaluate({"sys_platform": platform})]
    return all(version in each.specifier for each in here)


def test_a_protobuf_that_tensorflow_metadata_refuses_is_upgraded(root):
    assert not allows(root, "protobuf", "5.29.6") and allows(root, "protobuf", "6.33.6")


def test_a_mac_gets_an_opencv_that_has_a_wheel_for_macos_14(root):
    assert allows(root, "opencv-python-headless", "5.0.0.93", "darwin")
    assert not allows(root, "opencv-python-headless", "5.1.0.95", "darwin")
    assert allows(root, "opencv-python-headless", "5.1.0.95")


@pytest.fixture
def commands(root, monkeypatch):
    """The notebook's pip command and its check, on a runtime that has only these modules and programs."""
    cells = ["".join(cell["source"]) for cell in json.loads((root / "notebooks" / "train.ipynb").read_bytes())["cells"]]
    code = "\n".join(cell for cell in cells if '"pip"' in cell or "default_backend" in cell)

    def run(package, *present, version=(3, 14)):
        given = []
        names = {"PACKAGE": str(package), "python": "python", "run": lambda *arguments: given.append(arguments)}
        names["sys"] = types.SimpleNamespace(version_info=version)
        names["subprocess"] = types.SimpleNamespace(run=lambda *_, **__: types.SimpleNamespace(returncode=1))
        with monkeypatch.context() as patch:
            patch.setattr(importlib.util, "find_spec", lambda name: name in present)
            patch.setattr(shutil, "which", lambda name: name in present)
            exec(code, names)
        return given

    return run


@pytest.mark.parametrize(
    ("present", "extras"),
    [
        (("libtpu",), {"tpu"}),
        (("nvidia-smi", "jax_cuda12_plugin"), {"cuda12"}),
        (("nvidia-smi", "jax_cuda13_plugin"), {"cuda13"}),
        (("jax_cuda12_plugin",), set()),
    ],
)
def test_the_notebook_upgrades_the_runtimes_plugin_with_jax(present, extras, commands, root):
    (*_, package, jax), _ = commands(root, *present)
    assert Requirement(package).url == root.resolve().as_uri() and Requirement(package).extras == {"train"}
    assert Requirement(jax).extras == extras


def test_the_notebook_gets_python_3_14_where_the_runtime_has_another(commands, root, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    _, (*_, version, environment), _, (_, check) = commands(root, version=(3, 12))
    assert version == (root / ".python-version").read_text().strip() and environment.parent == tmp_path
    assert f"!{environment}/bin/python -m pip" in check


def test_the_notebook_takes_a_git_url_with_or_without_its_prefix(commands):
    repository, wheel = "https://example.org/me/roomnet-jax", "https://example.org/roomnet_jax-1-py3-none-any.whl"
    for given, url in ((repository, f"git+{repository}"), (f"git+{repository}", f"git+{repository}"), (wheel, wheel)):
        (*_, package, _), _ = commands(given)
        assert Requirement(package).url == url
    with pytest.raises(FileNotFoundError, match="Set PACKAGE"):
        commands("nowhere")


def test_the_notebook_stops_if_jax_falls_to_the_cpu(commands, root, python):
    _, check = commands(root, "nvidia-smi")
    message = python(*check, status=1, JAX_PLATFORMS="cpu").stderr
    assert "has a GPU, but JAX cannot use it" in message and "Traceback" not in message
