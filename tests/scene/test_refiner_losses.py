"""The refiner's labels and losses, on cases worked by hand."""

import numpy as np
import pytest

from roomnet_jax.datasets.example import Example
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.materials import Material
from roomnet_jax.models.refiner import samples
from roomnet_jax.models.refiner.task import losses


def test_a_label_without_finishes_allows_any_and_is_unsure_near_its_outline():
    classes = np.repeat(np.uint8([[Class.WALL], [Class.FLOOR]]), 20, axis=0)
    allowed = np.unpackbits(samples.whole(Example("", None, classes=classes), None).allowed, axis=1)
    walls = {Material.PAINT, Material.TRIM, Material.CLADDING}
    assert [set(np.flatnonzero(allowed[row])) for row in (0, 17, 39)] == [
        walls,
        {*walls, Material.FLOOR},
        {Material.FLOOR},
    ]


def test_even_chances_cost_by_the_share_that_is_allowed_and_miss_the_outline():
    allowed = np.zeros((1, 2, 2, 8), bool)
    allowed[:, :, 0, 0] = allowed[:, :, 1, 1:3] = True
    found = losses(np.zeros(allowed.shape), allowed)
    assert found["material"] == pytest.approx([-np.log([1 / 8 + 0.05, 2 / 8 + 0.05]).mean()], rel=1e-4)
    assert found["outline"] == pytest.approx([2], rel=1e-4)
