"""gs:// folders, with a local folder standing in for Google's storage in each library that would call it."""

import shutil
import socket
from pathlib import Path

import fsspec
import jax
import numpy as np
import pytest
from etils.epath import backend, gpath
from fsspec.implementations.dirfs import DirFileSystem
from orbax.checkpoint._src.path import gcs_utils
from PIL import Image

from roomnet_jax import RoomNetError, cli, main
from roomnet_jax.datasets import catalogue
from roomnet_jax.io import buckets, model_files
from roomnet_jax.models.roomnet import spec
from roomnet_jax.training import checkpoints, flags, workdir


@pytest.fixture(autouse=True)
def bucket(tmp_path, monkeypatch):
    (store := tmp_path / "store").mkdir()
    (machine := tmp_path / "machine").mkdir()

    def stored(address):
        return str(address).replace("gs:/", str(store), 1)

    class Storage(DirFileSystem):
        def _join(self, path):
            return stored(path)

    storage = Storage(str(store), fsspec.filesystem("file"))
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.setattr(gpath, "_is_tf_installed", lambda: False)
    monkeypatch.setattr(backend.fsspec_backend, "_get_filesystem", lambda _: storage)
    monkeypatch.setattr(gcs_utils, "_get_bucket_info", lambda _: gcs_utils._BucketInfo())
    monkeypatch.setattr(gcs_utils, "get_kvstore_for_gcs", lambda address: {"driver": "file", "path": stored(address)})
    monkeypatch.setenv("XDG_CACHE_HOME", str(machine))
    monkeypatch.setenv("HOME", str(machine))
    monkeypatch.chdir(tmp_path)
    return store / "bucket"


def test_checkpoints_a_model_and_a_data_set_are_kept_in_the_bucket(bucket):
    config, folder = flags.parse(["--config=configs/mred.py:tiny", "--workdir=gs://bucket/run"])
    with workdir.claimed(folder, config), checkpoints.open_manager(folder) as manager:
        for step in (1, 2, 3):
            checkpoints.save(manager, step, {"w": np.full(2, step)})
    model_files.save(folder / "model", {model_files.EDGES: 4}, {"w": np.ones(2)})
    catalogue.prepare("rendered/tiny", None, "gs://bucket/data")
    shutil.rmtree("machine")

    assert sorted(path.name for path in (bucket / "run" / "checkpoints").iterdir()) == ["2", "3"]
    assert flags.parse(["--config=gs://bucket/run/config.json"])[1] == folder
    with checkpoints.open_manager(folder) as manager:
        assert checkpoints.restore_latest(manager, {"w": np.full(2, 0)})["w"].tolist() == [3, 3]
    assert model_files.kind_of(Path("gs://bucket/run")) == model_files.EDGES
    assert catalogue.find("rendered/tiny", "gs://bucket/data").is_prepared() and not Path("gs:").exists()


@pytest.mark.slow
def test_a_run_and_its_data_outlive_the_machine(bucket, tiny_run, example, capsys):
    command = ["--config=configs/mred.py:tiny", "--workdir=gs://bucket/run"]
    command.append("--config.machine.data_dir=gs://bucket/data")
    assert main.main(command) == 0
    assert "--model gs://bucket/run " in capsys.readouterr().out and list((bucket / "run" / "logs").iterdir())
    prepared = {path: path.stat().st_mtime_ns for path in (bucket / "data").rglob("*.array_record*")}

    for folder in ("machine", bucket / "run" / "model"):
        shutil.rmtree(folder)
    (bucket / "run" / "checkpoints" / "4" / "commit_success.txt").unlink()  # The machine died while it saved this.
    assert main.main(command) == 0
    assert len(prepared) == 3 and all(path.stat().st_mtime_ns == time for path, time in prepared.items())
    jax.tree.map(np.testing.assert_array_equal, spec.load(bucket / "run")[1], spec.load(tiny_run)[1])

    Image.fromarray(example.image).save("a.png")
    assert cli.main(["predict", "a.png", "--model", "gs://bucket/run"]) == 0
    assert not Path("gs:").exists()


def test_a_folder_of_photos_follows_its_bucket(bucket, example):
    (photos := bucket / "photos").mkdir(parents=True)
    for name in "ab":
        Image.fromarray(example.image).save(photos / f"{name}.png")
    assert len(catalogue.load("gs://bucket/photos", "all")) == 2
    (photos / "a.png").unlink()
    (photos / "b.png").write_text("changed")
    assert [path.read_text() for path in buckets.fetch("gs://bucket/photos").iterdir()] == ["changed"]


def test_an_address_that_cannot_be_used_is_refused(capsys):
    with pytest.raises(RoomNetError, match="s3:// is not supported"):
        main.main(["--config=configs/mred.py:tiny", "--workdir=s3://bucket/run"])
    with pytest.raises(SystemExit):
        cli.main(["predict", "--example", "--out", "gs://bucket/results"])
    assert "local or mounted disk" in capsys.readouterr().err
