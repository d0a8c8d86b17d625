"""The page's HTTP calls, without a browser."""

import asyncio
import io
import socket
import time
import zipfile

import numpy as np
import pytest
from PIL import Image
from starlette.exceptions import HTTPException
from starlette.testclient import TestClient

import roomnet_jax
from roomnet_jax import cli
from roomnet_jax.io.photos import EXAMPLE
from roomnet_jax.page import app
from roomnet_jax.page.store import Store


@pytest.fixture(scope="module")
def client():
    with TestClient(app.make_app(roomnet_jax.load(), "secret"), base_url="http://127.0.0.1/secret/") as opened:
        yield opened


@pytest.fixture(scope="module")
def sent(client):
    return client.post("results?camera_height=1,2&name=<b>.jpg", content=EXAMPLE.read_bytes()).json()


def test_a_photo_comes_back_as_its_result_and_every_file_follows_its_address(client, sent):
    expected = roomnet_jax.predict(EXAMPLE, camera_height=1.2)
    assert sent["room"] == expected.to_dict()["room"] and sent["image"]["path"] == "<b>.jpg"

    def get(name, **options):
        return client.get(f"results/{sent['id']}/{name}", params=options)

    assert get("layout.json", room_height=3).json()["room"]["height_m"] == pytest.approx(3)
    assert get("layout.json").json()["camera"]["height_m"] == pytest.approx(1.2)
    assert get("measure.json", points="100,300,450,300", distance="100,300,450,300,2").json()[
        "metres"
    ] == pytest.approx(2)
    archive = zipfile.ZipFile(io.BytesIO(get("all.zip", camera_height=2.4, edits='[{"colour": "red"}]').content))
    depth, edited = (np.asarray(Image.open(archive.open(name))) for name in ("depth.png", "edited.jpg"))
    assert (
        np.abs(depth - 2000 * expected.depth).max() < 2
        and np.abs(edited.astype(int) - expected.repaint("red")).mean() < 2
    )


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "cause"),
    [
        ("GET", "http://127.0.0.1/", {}, 403, "whole address"),
        ("GET", "http://127.0.0.1/guess/", {}, 403, "whole address"),
        ("POST", "http://127.0.0.1/guéss/results", {}, 403, "whole address"),
        ("GET", "", {"headers": {"Host": "other.invalid"}}, 400, "host"),
        ("GET", "app.py", {}, 404, "no such file"),
        ("POST", "results", {"content": b"hello"}, 422, "not a photo"),
        ("POST", "results", {"files": {"photo": b"hello"}}, 415, "--data-binary"),
        ("POST", "results", {"headers": {"Content-Length": "200000000"}}, 413, "100 MB"),
        ("POST", "results?camera_height=150", {}, 422, "metres from"),
        ("POST", "results?height=1", {}, 422, "no option called height"),
        ("GET", "results/gone/layout.json", {}, 410, "expired"),
        ("GET", "results/{id}/edited.jpg?edits=[{{}}]", {}, 422, "cannot be read"),
        ("GET", 'results/{id}/edited.jpg?edits=[{{"colour":"red","surface":3}}]', {}, 422, "unknown field"),
        ("GET", "results/{id}/at.json?points=900,1", {}, 422, "outside"),
        ("GET", "results/{id}/edited.jpg?edits=[1", {}, 422, "cannot be read"),
    ],
)
def test_a_bad_call_gets_its_cause(method, path, options, status, cause, client, sent):
    response = client.request(method, path.format(**sent), **options)
    assert response.status_code == status and cause in response.text


def test_items_go_when_they_are_old_or_memory_is_short(monkeypatch):
    store, now = Store(seconds=10, most_bytes=100), time.monotonic()
    first, second = store.add("first", 40), store.add("second", 40)
    store.get(first, str)
    third = store.add("third", 40)
    assert (store.get(first, str), store.get(third, str)) == ("first", "third")
    monkeypatch.setattr(time, "monotonic", lambda: now + 20)
    for key in (second, third):
        with pytest.raises(HTTPException, match="expired"):
            store.get(key, str)


def test_a_busy_ports_message_names_the_option(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert cli.main(["serve", f"--port={busy.getsockname()[1]}"]) == 1
    assert "in use. Choose another with --port" in capsys.readouterr().err


def test_an_upload_that_stalls_holds_up_no_other_and_may_be_dropped():
    async def scenario():
        application, dropped, statuses = app.make_app(roomnet_jax.load(), "secret"), asyncio.Event(), []
        scope = {"type": "http", "method": "POST", "path": "/secret/results", "query_string": b""}
        scope["headers"] = [(b"host", b"127.0.0.1")]

        async def stalled():
            await dropped.wait()
            return {"type": "http.disconnect"}

        async def whole():
            return {"type": "http.request", "body": b"hello"}

        async def send(message):
            statuses.append(message.get("status"))
            dropped.set()

        await asyncio.wait_for(asyncio.gather(*(application({**scope}, each, send) for each in (stalled, whole))), 60)
        return [each for each in statuses if each]

    assert asyncio.run(scenario()) == [422, 400]
