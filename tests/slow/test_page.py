"""`roomnet serve` in headless Chromium, and `room.glb` in Khronos's validator."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import roomnet_jax
from roomnet_jax import cli

pytestmark = pytest.mark.slow
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The page's, started in an environment that asks Gradio for more than it should give."""
    scratch = tmp_path_factory.mktemp("scratch")
    wishes = {
        "GRADIO_SERVER_NAME": "127.0.0.2",
        "GRADIO_ALLOWED_PATHS": str(cli.EXAMPLE.parent),
        "TMPDIR": str(scratch),
    }
    command = [sys.executable, "-m", "roomnet_jax.cli", "serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | wishes) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()
    assert not [path for path in scratch.rglob("*") if path.is_file()]


@pytest.fixture
def page(address):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    flags = (
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--enable-unsafe-swiftshader",
    )
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=flags).new_page(
            viewport={"width": 1280, "height": 1300}
        )
        elsewhere = []

        def refuse(route):
            elsewhere.append(route.request.url)
            route.abort()

        tab.route(lambda url: not url.startswith(address), refuse)
        tab.goto(address)
        yield tab
    assert not elsewhere


def test_a_photo_gives_pictures_a_room_that_turns_and_files_that_follow_the_cameras_height(page, tmp_path):
    page.locator("input[type=file]").first.set_input_files(cli.EXAMPLE)
    text, room = page.get_by_label("Result"), page.locator("canvas")
    expect(text).to_have_value(re.compile(r"room height 2\.\d+ m.*camera 1\.5 m"))
    expect(page.locator("img[src*='gradio_api/file']")).to_have_count(2)
    page.wait_for_timeout(8000)
    page.screenshot(path=tmp_path / "page.png")
    before, box = room.screenshot(), room.bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 200)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 230, steps=5)
    page.mouse.up()
    page.wait_for_timeout(2000)
    assert room.screenshot(path=tmp_path / "turned.png") != before

    page.get_by_label("Camera height in metres").fill("3")
    expect(text).to_have_value(re.compile(r"room height 5\.\d+ m"))
    with page.expect_download() as download:
        page.locator("a[download='layout.json']").click()
    content = json.loads(Path(download.value.path()).read_text())
    assert (content["camera"]["height_m"], content["image"]["path"]) == (3, "example.jpg")


def test_a_bad_or_huge_file_gets_a_message(page, tmp_path):
    (tmp_path / "notes.jpg").write_text("hello")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "notes.jpg")
    expect(page.get_by_label("Result")).to_have_value(re.compile("not a photo in a known format"))
    page.reload()
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(101 * 2**20)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "huge.jpg")
    expect(page.get_by_text(re.compile("size", re.I)).first).to_be_visible()


@pytest.mark.parametrize(
    ("path", "headers", "status"), [("", {"Host": "other.invalid"}, 400), (f"gradio_api/file={cli.EXAMPLE}", {}, 403)]
)
def test_other_names_and_other_files_are_refused(path, headers, status, address):
    with pytest.raises(urllib.error.HTTPError, match=str(status)):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            urllib.request.Request(address + path, headers=headers)
        )


def test_the_glb_passes_the_khronos_validator(tmp_path):
    if not shutil.which("npm"):
        pytest.skip("needs Node.js")
    subprocess.run(["npm", "install", "--silent", "--prefix", tmp_path, "gltf-validator@2.0.0-dev.3.10"], check=True)
    script = "require('gltf-validator').validateBytes(fs.readFileSync(0)).then(r => console.log(JSON.stringify(r)))"
    room = roomnet_jax.predict(cli.EXAMPLE)
    for result in room, *map(roomnet_jax.predict, (room.photo[:250, :200], np.zeros((40, 900), np.uint8))):
        done = subprocess.run(
            ["node", "-e", script], input=result.to_glb(), capture_output=True, cwd=tmp_path, check=True
        )
        assert [each for each in json.loads(done.stdout)["issues"]["messages"] if each["severity"] < 2] == []
