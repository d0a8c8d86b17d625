import numpy as np
import pytest

from roomnet_jax.evaluation import judging
from roomnet_jax.inference.confidence import Clues, Judge


def made_up(count, seed):
    """Sign 0 raises the error and sign 1 betrays a room that is no box. Type 9 is worse than its signs say."""
    rng, cases = np.random.default_rng(seed), []
    for index in range(count):
        kind = rng.choice(["room", "not_a_box", "not_a_room", "panorama"], p=[0.7, 0.1, 0.1, 0.1])
        scene = rng.normal(size=4) + 8 * np.array([kind == "not_a_room", kind == "panorama", 0, 0])
        signs, room_type = rng.normal(size=17) + 6 * (kind == "not_a_box") * np.eye(17)[1], rng.choice([0, 9])
        error = (
            0.05 * np.exp(0.7 * signs[0] + 0.6 * (room_type == 9) + rng.normal(0, 0.5)) if kind == "room" else np.nan
        )
        cases.append(judging.Case(kind, str(index), Clues(scene, signs, room_type), error))
    return cases


def test_the_confidence_is_the_chance_of_a_good_layout_within_each_type_and_odd_pictures_are_named(tmp_path):
    judging.train(made_up(3000, 0), "digest").save(tmp_path)
    judge, cases = Judge.load(tmp_path / "confidence.safetensors"), made_up(3000, 1)
    for room_type in (0, 9):
        rooms = [case for case in cases if case.kind == "room" and case.clues.type == room_type]
        confidence, good = np.array([(judge.weigh(case.clues)[0], case.error < 0.1) for case in rooms]).T
        for half in (confidence < np.median(confidence), confidence >= np.median(confidence)):
            assert confidence[half].mean() == pytest.approx(good[half].mean(), abs=0.06)
    verdicts = [(case.kind, *judge.weigh(case.clues)) for case in cases]
    assert all((confidence < 0.5) == bool(doubt) for _, confidence, doubt in verdicts)
    assert np.mean([doubt == kind for kind, _, doubt in verdicts if kind != "room"]) > 0.97
    assert "| not_a_box |" in judging.report(cases[:300])
