"""Prepared data sets that are small or damaged."""

import pytest

from roomnet_jax import RoomNetError, cli
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.sources.hedau import Hedau


@pytest.fixture
def prepare(tmp_path, monkeypatch, example):
    """Prepares a set whose source has one training photo, and nothing else."""
    monkeypatch.setattr(Hedau, "NEEDS", ((),))
    monkeypatch.setattr(Hedau, "examples", lambda _, source, split: iter([example] * (split == "train")))
    return lambda: cli.main(["prepare", "hedau", "--source", str(tmp_path), "--data-dir", str(tmp_path)])


def test_a_small_source_gives_the_splits_that_it_can(prepare, tmp_path):
    assert prepare() == 0 and len(catalogue.load("hedau", "train", tmp_path)) == 1
    with pytest.raises(RoomNetError, match=r"no split called test\. It has: train\."):
        catalogue.load("hedau", "test", tmp_path)


def test_a_source_with_nothing_usable_is_an_error(prepare, monkeypatch, capsys):
    monkeypatch.setattr(Hedau, "examples", lambda *_: iter(()))
    assert prepare() == 1 and "no usable example" in capsys.readouterr().err


def test_a_truncated_shard_is_named_and_prepared_again(prepare, tmp_path, example):
    prepare()
    [shard] = tmp_path.rglob("*.array_record*")
    shard.write_bytes(shard.read_bytes()[: shard.stat().st_size // 2])
    with pytest.raises(RoomNetError, match=f"{shard.name} is damaged"):
        catalogue.load("hedau", "train", tmp_path)
    with pytest.warns(UserWarning, match="prepared again"):
        assert prepare() == 0
    assert (catalogue.load("hedau", "train", tmp_path)[0].image == example.image).all()


def test_a_truncated_description_is_named(prepare, tmp_path, capsys):
    prepare()
    [path] = tmp_path.rglob("dataset_info.json")
    path.write_bytes(path.read_bytes()[:50])
    assert prepare() == 1 and "description of hedau is damaged" in capsys.readouterr().err
