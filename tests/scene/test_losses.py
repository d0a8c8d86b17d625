"""Each loss, on cases that are worked out by hand. A view has 16×16 cells of what is visible."""

import jax
import numpy as np
import pytest

from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.models.scene.network import Outputs
from roomnet_jax.models.scene.training.losses import losses
from roomnet_jax.models.scene.training.sources import Picture, Trust
from roomnet_jax.models.scene.training.targets import ClassTargets, RoomTargets, SurfaceTargets
from roomnet_jax.models.scene.training.views import Facts

UP, FORWARD, SURE = (0, 1, 0), (0, 0, 1), 30
ROUNDING = 0.01  # The length of a zero vector.


def everywhere(value, side=16):
    return np.array(np.broadcast_to(np.float32(value), (1, side, side, *np.shape(value))))


def one(value):
    return np.float32([value])


WALL = Picture(
    image=None,
    room=RoomTargets(*(everywhere(each, 8) for each in ((0, 1, 0), (0, 0, 0), FORWARD, 1, 1))),
    surfaces=SurfaceTargets(everywhere(FORWARD), everywhere(1), everywhere(1)),
    classes=ClassTargets(everywhere(np.eye(17)[0]), everywhere((1, 0, 0)), everywhere(1)),
)
FACTS = Facts(one(1), one([0] * 5), one(0), np.int32([0]), Trust(*map(one, (0.5, 1, 1, 0.25))), one(1))
PERFECT = Outputs(
    room=RoomMaps(everywhere((0, SURE, 0), 8), everywhere((-SURE,) * 3, 8), everywhere(FORWARD, 8)),
    room_depth=everywhere(1, 8),
    normals=everywhere(FORWARD),
    depth=everywhere(1),
    classes=everywhere(SURE * np.eye(16)[0]),
    finishes=everywhere((SURE, 0, 0)),
    camera=one([0] * 5),
    camera_error=one([-6] * 5),
    barrel=one(0),
    kind=one([SURE, 0, 0, 0, 0]),
    embedding=None,
)
compiled = jax.jit(losses)


def terms(view=WALL, facts=FACTS, **outputs):
    return {name: float(each[0]) for name, each in compiled(PERFECT._replace(**outputs), view, facts).items()}


def test_a_perfect_answer_costs_only_the_rounding():
    assert all(0 <= round(each, 2) <= 2 * ROUNDING for each in terms().values())


def test_a_wrong_scale_costs_metres_by_their_trust_and_no_shape():
    found = terms(depth=everywhere(1.4), room_depth=everywhere(0.8, 8))
    assert [found[name] for name in ("metres", "room_metres", "shape", "room_shape")] == pytest.approx(
        [0.4 * 0.25, 0.2, 0, 0], abs=1e-5
    )


def test_a_step_in_depth_costs_shape_and_only_sharp_labels_see_the_step():
    depth = everywhere(1)
    depth[:, :, 8:] += 0.6
    sharp, rough = terms(depth=depth), terms(facts=FACTS._replace(is_sharp=one(0)), depth=depth)
    assert sharp["shape"] == rough["shape"] == pytest.approx(0.3, abs=1e-5)
    # Two of the 14 pairs across straddle the step, and at a quarter of the size both do. It is scaled by 4.
    fine, coarse = (2 * 2.4 + 26 * ROUNDING) / 28, (2.4 + ROUNDING) / 2
    assert (sharp["steps"], rough["steps"]) == pytest.approx((fine / 4 + coarse / 16, 0), abs=1e-4)


def test_a_right_angle_costs_its_chord():
    assert terms(normals=everywhere(UP))["normals"] == pytest.approx(2**0.5, abs=1e-3)
    room = PERFECT.room._replace(normals=everywhere(UP, 8))
    assert terms(room=room)["room_normals"] == pytest.approx(2**0.5, abs=1e-3)


def test_rough_labels_forgive_detail_that_averages_out_and_sharp_ones_do_not():
    tilt = np.radians(10)
    ribbed = everywhere((np.sin(tilt), 0, np.cos(tilt)))
    ribbed[:, :, np.r_[2:6, 10:14], 0] *= -1
    sharp, rough = terms(normals=ribbed), terms(facts=FACTS._replace(is_sharp=one(0)), normals=ribbed)
    assert sharp["normals"] == pytest.approx(2 * np.sin(tilt / 2), abs=1e-3)
    assert rough["normals"] == pytest.approx(np.hypot(1 - np.cos(tilt), ROUNDING), abs=1e-3) and rough["creases"] == 0
    # Eight of the 14 pairs across straddle a crease, and none of those down does.
    assert sharp["creases"] == pytest.approx((8 * 2 * np.sin(tilt) + 20 * ROUNDING) / 28, abs=1e-3)


def test_a_blind_guess_costs_the_logarithm_of_the_choices_and_outlines_count_three_times():
    blind = {"classes": everywhere([0] * 16), "finishes": everywhere([0] * 3), "kind": one([0] * 5)}
    found = terms(**blind)
    assert [found[name] for name in blind] == pytest.approx(np.log([16, 3, 5]), abs=1e-5)
    shares = WALL.classes.classes.copy()
    shares[:, 8:] = np.eye(17)[Class.FLOOR - 1]
    halved = WALL._replace(classes=WALL.classes._replace(classes=shares))
    assert terms(halved, **blind)["classes"] == pytest.approx(np.log(16) * (14 + 2 * 3) / 16, abs=1e-4)


def test_a_view_with_no_classes_teaches_only_that_no_floor_shows_on_a_wall():
    unlabelled = WALL._replace(classes=WALL.classes._replace(weight=everywhere(0)))
    logits = np.full(16, -SURE)
    logits[[Class.WALL - 1, Class.FLOOR - 1]] = 0
    found = terms(unlabelled, classes=everywhere(logits))
    assert (found["classes"], found["structure"]) == pytest.approx((0, -np.log(0.501)), abs=1e-4)


def test_bare_surfaces_stand_in_for_a_room_that_is_not_labelled():
    view = WALL._replace(room=jax.tree.map(np.zeros_like, WALL.room))
    found = terms(view, room=RoomMaps(everywhere((0, 0, 0), 8), everywhere((5, 5, 5), 8), everywhere(UP, 8)))
    assert [found[f"room_{name}"] for name in ("classes", "edges", "normals")] == pytest.approx(
        [np.log(3), 0, 2**0.5], abs=1e-3
    )


def test_the_camera_costs_its_error_by_its_trust_and_a_turned_view_teaches_only_its_kind():
    camera = one([0.2, 0, 0, -0.1, 0])
    assert terms(camera=camera)["camera"] == pytest.approx(0.2 * 0.5 + 2 * 0.1)
    turned = terms(facts=FACTS._replace(kind=np.int32([1])), camera=camera)
    assert turned.pop("kind") == pytest.approx(SURE) and not any(turned.values())
