"""Rooms whose every size is known, from what a perfect network would say of them."""

import csv
import dataclasses
import io
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pytest
import scipy.optimize
import shapely
import trimesh

from roomnet_jax import RoomNetError
from roomnet_jax.fitting.lines import NO_SEGMENTS
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.plans import Opening, Plan
from roomnet_jax.measuring.given import Given
from roomnet_jax.surveying import findings, folders, joining
from roomnet_jax.surveying.least_squares import Term, Unknowns
from roomnet_jax.surveying.overlaps import STEPS
from roomnet_jax.surveying.panoramas import Panorama
from roomnet_jax.surveying.result import make_survey
from roomnet_jax.surveying.scale import Known
from roomnet_jax.surveying.views import View

ELL = [(-2, -3), (1, -3), (1, -1), (3, -1), (3, 2), (-2, 2)]
OPENINGS = Opening(0, Class.DOOR, 0.5, 1.4, 0, 2), Opening(4, Class.WINDOW, 1.5, 3.5, 1, 2)


@pytest.fixture(scope="module")
def survey_of(evidence_of):
    def make(corners, openings=(), yaws=range(0, 360, 45)):
        plan = dataclasses.replace(Plan.level(np.array(corners, float), 1.5, 1), openings=openings)
        views = []
        for yaw in yaws:
            camera = Camera.centred(192, 192, *np.radians([105, yaw]))
            evidence, rays = evidence_of(plan.shell(camera)), camera.rays()
            points, classes = rays * plan.cast(rays)[1][..., None], evidence.classes.copy()
            for opening in openings:
                ends = plan.corners_of(opening)
                inside = ((points > ends.min(0) - 0.01) & (points < ends.max(0) + 0.01)).all(-1)
                classes[inside] = np.eye(16)[opening.kind - 1]
            evidence = dataclasses.replace(evidence, classes=classes)
            views.append(View.at_usual_height(np.zeros((8, 8, 3), np.uint8), evidence, NO_SEGMENTS, camera))
        panorama = Panorama(np.zeros((32, 64, 3), np.uint8), np.eye(3))
        panorama.image[:16] = 255
        found = findings.find_room([findings.Picture("=room.jpg", (1024, 512), panorama=panorama, views=views)])
        return make_survey(found, Known(Given(camera_height=1.5)), None)

    return make


@pytest.fixture(scope="module")
def ell(survey_of):
    return survey_of(ELL, OPENINGS)


def wall_from(survey, corner):
    return survey.walls[np.linalg.norm(survey.corners - corner, axis=1).argmin()]


def iou(first, second):
    first, second = shapely.Polygon(first), shapely.Polygon(second)
    return first.intersection(second).area / first.union(second).area


def test_a_room_that_is_no_box_has_its_true_sizes_doors_and_windows(ell):
    assert ell.closed and not ell.warnings and len(ell.corners) == 6 and iou(ell.corners, ELL) > 0.98
    sizes = ell.height_m, ell.floor_area_m2, ell.perimeter_m, ell.wall_area_m2, ell.net_wall_area_m2, ell.skirting_m
    assert sizes == pytest.approx((2.5, 21, 20, 50, 50 - 1.8 - 2, 19.1), rel=0.015)
    for truth in OPENINGS:
        [found] = wall_from(ell, ELL[truth.wall]).openings
        assert found.kind == truth.kind.name.lower()
        assert (found.start_m, found.end_m, found.bottom_m, found.top_m) == pytest.approx(truth[2:], abs=0.07)


@pytest.mark.parametrize("seed", range(4))
def test_any_box_with_a_slanted_corner_is_found(seed, survey_of):
    left, front, right, back = np.random.default_rng(seed).uniform(1.6, 3.5, 4)
    corners = [(-left, -front), (right - 1.2, -front), (right, 1.2 - front), (right, back), (-left, back)]
    survey = survey_of(corners)
    assert len(survey.walls) == 5 and iou(survey.corners, corners) > 0.97


def test_part_of_a_turn_is_an_open_plan_with_no_totals(survey_of):
    survey = survey_of([(-2, -3), (3, -3), (3, 2), (-2, 2)], yaws=(-30, 0, 30))
    assert not survey.closed and "open_plan" in survey.warnings and survey.floor_area_m2 is None
    assert len(survey.walls) == 3 and survey.walls[1].length_m == pytest.approx(5, rel=0.02)
    assert "≥" in survey.to_svg() and "floor area" not in survey.to_csv()
    with pytest.raises(RoomNetError, match="goes on out of view"):
        survey.rescaled(wall_length=(1, 2))


def test_a_hidden_part_is_called_a_guess(survey_of):
    survey = survey_of([(-2, -4), (3, -4), (3, -2), (1, -2), (1, 2), (-2, 2)])
    assert survey.closed and "unseen_walls" in survey.warnings and "not seen: a guess" in survey.to_csv()


def test_any_one_length_sets_the_scale(ell):
    wall = wall_from(ell, (3, 2))
    doubled = ell.rescaled(wall_length=(wall.id, 2 * wall.length_m))
    assert doubled.floor_area_m2 == pytest.approx(4 * ell.floor_area_m2) and doubled.scale == "wall_length"
    assert doubled.walls[wall.id - 1].length_range_m == pytest.approx((2 * wall.length_m,) * 2)
    # Straight ahead, the wall's foot is 26.6° below the horizon and its top 18.4° above.
    foot_to_top = 511.5, 255.5 + 512 * 26.57 / 180, 511.5, 255.5 - 512 * 18.43 / 180
    for given in ({"room_height": 3}, {"wall_distance": 3.6}, {"distance": (*foot_to_top, 3)}):
        assert ell.rescaled(**given).perimeter_m == pytest.approx(24, rel=0.02)
    assert "unusual_size" in ell.rescaled(room_height=12).warnings
    low, high = ell.rescaled().floor_area_range_m2
    assert low < 21 < high


def test_corrections_change_the_quote(ell):
    corners = np.where(np.abs(ell.corners - 3) < 0.2, ell.corners + 1, ell.corners)
    wider = ell.corrected(corners=corners)
    assert wider.floor_area_m2 - ell.floor_area_m2 == pytest.approx(3, abs=0.1) and "corrected" in wider.warnings
    assert wall_from(wider, (4, 2)).openings[0].start_m == pytest.approx(2.5, abs=0.07)
    one_door = ell.corrected(openings=[(1, "door", 0.1, 1.1, 0, 2)])
    assert one_door.wall_area_m2 - one_door.net_wall_area_m2 == pytest.approx(2)


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda survey: survey.corrected(corners=survey.corners[[0, 3, 2, 1, 4, 5]]), "cross"),
        (lambda survey: survey.corrected(corners=[(0, 0)]), "all 6 corners"),
        (lambda survey: survey.corrected(openings=[(1, "door", 0, 9, 0, 2)]), "would not fit"),
        (lambda survey: survey.corrected(openings=[(1, "door", 0, 1, 0, 2)] * 2), "overlap"),
        (lambda survey: survey.corrected(openings=[(9, "hatch")]), "An opening is"),
        (lambda survey: survey.rescaled(wall_length=(7, 3)), "no wall 7"),
        (lambda survey: survey.rescaled(wall_length=(1, 3400)), "from 0.1 to 50"),
        (lambda survey: survey.rescaled(wall_length=(1, 3), room_height=2.4), "not both"),
    ],
)
def test_a_mistake_gets_a_plain_message(use, cause, ell):
    with pytest.raises(RoomNetError, match=cause):
        use(ell)


def test_other_libraries_read_the_same_room_from_its_files(ell):
    drawing = ezdxf.read(io.StringIO(ell.to_dxf()))
    [walls] = drawing.modelspace().query('LWPOLYLINE[layer=="WALLS"]')
    assert walls.closed and not drawing.audit().has_errors and drawing.units == ezdxf.units.M
    assert iou(np.multiply(walls.get_points("xy"), (1, -1)), ELL) > 0.98

    meshes = trimesh.load(io.BytesIO(ell.to_glb()), "glb").geometry
    assert trimesh.util.concatenate(meshes.values()).volume == pytest.approx(-21 * 2.5, rel=0.02)  # It faces inwards.
    wall = np.asarray(meshes["wall_1"].visual.material.baseColorTexture)
    assert np.mean(wall > 127) == pytest.approx(1 / 2.5, abs=0.02) and wall[0].min() > 200

    rows = {row["item"]: row for row in csv.DictReader(io.StringIO(ell.to_csv()))}
    assert float(rows["floor area"]["low"]) < float(rows["floor area"]["quantity"]) == round(ell.floor_area_m2, 2)
    assert "ft²" in "".join(ElementTree.fromstring(ell.to_svg("feet")).itertext())


def test_a_survey_replaces_only_its_own_untouched_files(ell, tmp_path):
    mine, other, wanted = [tmp_path / "a.jpg"], [tmp_path / "b.jpg"], tmp_path / "room"
    assert folders.write(ell, mine, wanted) == folders.write(ell.rescaled(), mine, wanted) == wanted
    assert folders.write(ell, other, wanted).name == "room_2"
    (wanted / "quote.csv").write_text("my prices")
    assert folders.write(ell, mine, wanted).name == "room_3" and (wanted / "quote.csv").read_text() == "my prices"


def test_one_strong_false_match_does_not_fold_the_turn():
    """Eight photos, 45° apart, and so two to each quarter turn."""
    quarter, scores = STEPS // 4, np.zeros((8, 8, STEPS))
    truth = {number: number // 2 * quarter for number in range(8)}
    scores[..., ::quarter] = -1
    links = [(i, (i + 1) % 8, truth[(i + 1) % 8] - truth[i], 30) for i in range(8)]
    for first, second, turn, score in (*links, (1, 5, 0, 45)):
        scores[first, second, turn], scores[second, first, -turn] = score, score
    covers = np.array([np.roll(np.arange(STEPS) < 35, -22 * (number % 2)) for number in range(8)])
    assert joining.grouped(scores)[0] != truth and joining.arranged(scores, covers) == truth


def test_the_solver_agrees_with_scipys():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, 60)
    y = 2 * np.exp(-0.7 * x) + rng.normal(0, 0.05, 60) + (rng.random(60) < 0.1)

    def misses(values):
        return (values[0] * np.exp(values[1] * x) - y) / 0.05

    unknowns = Unknowns()
    indices = unknowns.add([1, 0], 1e3)
    unknowns.solve([Term(np.tile(indices, (60, 1)), lambda values: misses(values)[None])], [20] * 5 + [2] * 25)
    expected = scipy.optimize.least_squares(misses, [2, -0.7], loss="cauchy", f_scale=2).x
    assert unknowns.values == pytest.approx(expected, abs=1e-3)
