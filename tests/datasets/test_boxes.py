"""The stand-in for LSUN."""

import collections
import shutil

import numpy as np
import pytest

from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.sources.boxes import type_counts
from roomnet_jax.geometry.classes import Class
from roomnet_jax.io.photos import resize_ids, size_of


def test_the_counts_are_lsuns_shares_rounded():
    assert +type_counts(20) == {0: 3, 1: 1, 4: 5, 5: 9, 6: 1, 9: 1}
    assert all(type_counts(total).total() == total for total in (1, 7, 394, 4000))
    assert (type_counts(4000)[5], type_counts(4000)[2]) == (pytest.approx(1808, abs=3), 2)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*not_a_box")
@pytest.mark.usefixtures("grey_panoramas")
def test_each_split_has_those_counts_its_own_rooms_and_true_labels(furniture, tmp_path):
    shutil.copytree(furniture, tmp_path / "furniture")
    catalogue.prepare("boxes/tiny", tmp_path, tmp_path / "built")
    train, validation = (
        list(catalogue.load("boxes/tiny", each, tmp_path / "built")) for each in ("train", "validation")
    )
    assert collections.Counter(each.layout.type for each in train) == type_counts(20)
    assert collections.Counter(each.layout.type for each in validation) == type_counts(6)
    rooms = [set(catalogue.rooms("boxes", [each.name for each in split])) for split in (train, validation)]
    assert not rooms[0] & rooms[1]

    rendered = [each for each in train if each.name.startswith("house")]
    assert 0 < len(rendered) < len(train)
    for view in rendered:
        is_bare = np.isin(view.classes, (Class.FLOOR, Class.WALL, Class.CEILING))
        assert np.median((view.depth / view.room.depth_map(size_of(view.depth)))[is_bare]) == pytest.approx(1, abs=0.01)
    for view in (each for each in train if each not in rendered):
        ids, greys = resize_ids(view.layout.draw(), size_of(view.image)), view.image[..., 0] // 40
        assert sum(np.bincount(greys[ids == each]).max() for each in np.unique(ids)) > 0.95 * greys.size
