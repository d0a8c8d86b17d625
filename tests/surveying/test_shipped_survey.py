"""The shipped model on a rendered room, through Python, the command and the page's calls."""

import io
import json
import re

import numpy as np
import pytest
import shapely
from PIL import Image
from starlette.testclient import TestClient

import roomnet_jax
from roomnet_jax import cli
from roomnet_jax.geometry.camera import Camera, rotation_matrix
from roomnet_jax.geometry.panoramas import rays_at, sample
from roomnet_jax.io import photos
from roomnet_jax.page import app
from roomnet_jax.surveying.panoramas import goes_all_round

ROOM = shapely.box(-1.7, -2.4, 2.3, 2)


def iou(corners):
    found = shapely.Polygon(corners)
    return found.intersection(ROOM).area / found.union(ROOM).area


def test_a_tilted_panorama_is_stood_level(panorama):
    rays = rays_at((np.indices((512, 1024))[::-1].reshape(2, -1).T + 0.5) / (1024, 512)).reshape(512, 1024, 3)
    tilted = sample(panorama, rays @ rotation_matrix(*np.radians([10, 18, -9])).T)
    survey = roomnet_jax.survey(tilted, camera_height=1.5)
    camera = survey.photos[0].camera
    assert (camera.yaw_deg, camera.pitch_deg, camera.roll_deg) == pytest.approx((10, 18, -9), abs=1.5)
    assert iou(survey.corners) > 0.85 and survey.height_m == pytest.approx(2.6, rel=0.06)


def test_a_wide_photo_is_no_panorama_and_predict_names_the_command_for_one(panorama):
    assert goes_all_round(panorama) and not goes_all_round(photos.read_photo(photos.EXAMPLE)[80:400])
    assert "roomnet survey" in roomnet_jax.predict(panorama).reasons[0]


def test_the_command_joins_shuffled_photos_and_names_those_that_it_leaves_out(panorama, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "study").mkdir()
    yaws = [10, 190, 100, 55, 280, 145, 325, 235]
    for number, yaw in enumerate(yaws):
        camera = Camera.centred(480, 400, *np.radians([90, yaw, -4, number % 3 - 1]))
        Image.fromarray(sample(panorama, camera.rays())).save(folder / f"{number}.png")
    (folder / "notes.jpg").write_text("no photo")

    assert cli.main(["survey", "study", "--camera-height", "1.5"]) == 0
    assert "notes.jpg is left out" in capsys.readouterr().err
    names = {path.name for path in (tmp_path / "rooms" / "study").glob("[!.]*")}
    assert names == {"room.json", "plan.svg", "plan.dxf", "room.glb", "quote.csv"}
    room = json.loads((tmp_path / "rooms" / "study" / "room.json").read_text())
    assert room["format_version"] == 1 and room["closed"] and iou(room["corners"]) > 0.8
    found = [photo["camera"]["yaw_deg"] for photo in room["photos"][:8]]
    assert np.abs((np.subtract(found, yaws) + 180) % 360 - 180).max() < 3


@pytest.mark.slow
def test_the_docs_example_runs(panorama, root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(panorama).save("panorama.jpg")
    exec(re.search(r"```python\n(.*?)```", (root / "docs" / "surveying.md").read_text(), re.S)[1], names := {})
    assert names["room"].walls[0].length_m == pytest.approx(4)


def test_too_many_photos_are_refused_unread(tmp_path, capsys):
    for number in range(200):
        (tmp_path / f"{number}.jpg").touch()
    assert cli.main(["survey", str(tmp_path), "--out", str(tmp_path / "out")]) == 1
    assert "has 200 photos" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_pages_files_follow_the_changes_in_their_address(panorama):
    Image.fromarray(panorama).save(content := io.BytesIO(), "PNG")
    with TestClient(app.make_app(roomnet_jax.load(), "secret"), base_url="http://127.0.0.1/secret/") as client:
        shot = client.post("shots?name=room.png", content=content.getvalue()).json()["id"]
        sent = client.post(f"surveys?shots={shot}").json()

        def get(name, *changes):
            return client.get(f"surveys/{sent['id']}/{name}", params={"changes": json.dumps(changes)})

        scaled, door = {"wall_length": [1, 4]}, {"openings": [[1, "door", 1, 2, 0, 2]]}
        assert get("room.json", scaled, door).json()["walls"][0]["openings"][0]["area_m2"] == pytest.approx(2)
        assert "wall 1 length,4.00,m,4.00,4.00" in get("quote.csv", scaled).text
        assert get("room.json", scaled, {}).json()["corners"] == sent["corners"]
        assert get("room.json", {"colour": "red"}).status_code == client.post("surveys").status_code == 422
        assert client.post(f"surveys?shots={shot}").status_code == 410
