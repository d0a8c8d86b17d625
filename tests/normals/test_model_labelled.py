"""The shipped model labels rendered rooms, whose true normals and lenses are known."""

import numpy as np
import pytest
from PIL import Image

from roomnet_jax import RoomNetError, label_normals
from roomnet_jax.datasets import model_labels
from roomnet_jax.datasets.sources.rendered import rendered_example
from roomnet_jax.evaluation import normal_scores
from roomnet_jax.models.normals import model_labelled
from roomnet_jax.models.normals.task import StageTask
from roomnet_jax.training import flags


@pytest.fixture(scope="module")
def example():
    return rendered_example("a room", 0, 320)


@pytest.fixture(scope="module")
def folder(example, tmp_path_factory):
    """Ten files of one picture, and an exact copy of one."""
    top = tmp_path_factory.mktemp("labelled")
    (top / "photos").mkdir()
    for number in range(11):
        Image.fromarray(example.image).save(top / "photos" / f"{number}.jpg", quality=90 + number % 10)
    assert label_normals.main([str(top / "photos"), f"--out={top / 'labels'}"]) == 0
    return top / "labels"


def test_the_labels_are_near_the_truth(example, folder):
    source = model_labelled.read(next(folder.iterdir()))
    assert np.abs(source.photo.astype(int) - example.image).mean() < 5
    assert np.median(normal_scores.errors(example.normals, source.normals)) < 15
    assert np.median(normal_scores.errors(example.room.normal_map((40, 30)), source.room_normals)) < 15
    assert source.camera.focal == pytest.approx(example.camera.focal, rel=0.3)
    assert np.mean(model_labels.read_box(next(folder.iterdir())).surfaces != example.surfaces) < 0.1


def test_fusion_gets_photos_that_the_others_never_see(folder):
    own, others = (set(model_labelled.find(folder, held_back)) for held_back in (True, False))
    assert (len(own), len(others), len(own | others)) == (1, 9, 10)


def test_a_second_run_labels_nothing_again(folder, monkeypatch):
    monkeypatch.delattr(label_normals.SceneModel, "outputs")
    assert label_normals.main([str(folder.parent / "photos"), f"--out={folder}"]) == 0


def test_patches_come_from_the_folder_too_and_have_no_edge_label(folder):
    def unknown_edges(location):
        data = "train=(('rendered/tiny', 1),)", "validation=('rendered/tiny',)", f"model_labelled.folder={location}"
        config, _ = flags.parse(["--config=configs/normals_local.py:small", *(f"--config.data.{d}" for d in data)])
        config.model.words = 4
        return np.mean([patch.label == -1 for patch in StageTask(config, None).samples[:300]])

    assert unknown_edges("") == pytest.approx(0, abs=0.05)
    assert unknown_edges(folder) == pytest.approx(9 / (9 + 15), abs=0.1)


def test_an_empty_folder_or_a_damaged_file_is_named(tmp_path):
    with pytest.raises(RoomNetError, match="label_normals PHOTOS"):
        model_labelled.find(tmp_path, held_back=False)
    (tmp_path / "a.safetensors").write_bytes(b"cut short")
    with pytest.raises(RoomNetError, match=r"a\.safetensors is damaged"):
        model_labelled.read(tmp_path / "a.safetensors")
