"""Each of the page's jobs, in headless Chromium."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from roomnet_jax.io.photos import EXAMPLE

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
LEFT_WALL, FRONT_WALL, FLOOR = (60, 110), (330, 150), (400, 430)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The page's, started behind a proxy that is not there. Nothing stays on the disk when its terminal closes."""
    scratch = tmp_path_factory.mktemp("scratch")
    environment = os.environ | {"http_proxy": "http://127.0.0.1:9", "no_proxy": "", "TMPDIR": str(scratch)}
    command = [sys.executable, "-m", "roomnet_jax.cli", "serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment, cwd=scratch) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/\S+/", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGHUP)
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
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        tab, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []

        def refuse(route):
            faults.append(route.request.url)
            route.abort()

        tab.route(lambda url: not url.startswith((address, "blob:")), refuse)
        tab.on("pageerror", faults.append)
        tab.goto(address)
        expect(tab.locator("#summary")).to_contain_text("estimated from the picture")
        yield tab
    assert not faults


def settled(page):
    expect(page.locator("#busy")).to_be_hidden()
    page.wait_for_timeout(150)
    expect(page.locator("#busy")).to_be_hidden()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settled(page)


def click(page, pixel):
    box = page.locator("#marks").bounding_box()
    page.locator("#marks").click(position={"x": pixel[0] / 640 * box["width"], "y": pixel[1] / 480 * box["height"]})
    settled(page)


def download(page, name):
    with page.expect_download() as file:
        press(page, name)
    return Path(file.value.path()).read_bytes()


def picture(content, size=None):
    image = Image.open(io.BytesIO(content)).convert("RGB")
    return np.asarray(image.resize(size or image.size)).astype(int)


def shown(page):
    return picture(page.locator("#picture").screenshot(), (640, 480))


def on_screen(page, pixel):
    box = page.locator("#marks").bounding_box()
    return box["x"] + pixel[0] / 640 * box["width"], box["y"] + pixel[1] / 480 * box["height"]


def drag(page, start, end):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=8)
    page.mouse.up()
    settled(page)


def saved(page):
    return page.evaluate("JSON.parse(sessionStorage.getItem(location.pathname))")


def test_measuring_setting_the_scale_and_a_quote(page, tmp_path):
    click(page, FRONT_WALL)
    click(page, FLOOR)
    expect(page.locator("#measured")).to_have_text(re.compile(r"That is \d\.\d\d m \(\d"))
    page.get_by_label("Its true length").fill("3,2")
    press(page, "Set the scale")
    expect(page.locator("#measured")).to_have_text("That is 3.20 m.")
    page.screenshot(path=tmp_path / "measured.png")

    for typed, answer in (("240", "type 240 cm"), ("tall", "is not a length"), ("8", "Is that right?")):
        page.get_by_label("Length", exact=True).fill(typed)
        press(page, "Use it")
        expect(page.get_by_role("alert")).to_contain_text(answer)
    assert json.loads(download(page, "layout.json"))["scale"] == "distance"
    page.get_by_label("Length", exact=True).fill("240 cm")
    press(page, "Use it")
    content = json.loads(download(page, "layout.json"))
    assert content["room"]["height_m"] == pytest.approx(2.4)
    expect(page.locator("#quote")).to_contain_text(f"{content['walls'][1]['net_area_m2']:.1f} m²")
    assert f">2: {content['walls'][1]['width_m']:.2f} m" in download(page, "plan.svg").decode()
    expect(page.get_by_label("Its true length")).to_have_value("")
    page.get_by_label("Units").select_option("feet")
    expect(page.locator("#summary")).to_contain_text("7 ft 10 in high")


def test_lengths_are_read_as_people_type_them(page):
    typed = {"2600": 2.6, "2,600 mm": 2.6, "2.6 metres": 2.6, "2,6": 2.6, "2 m 60": 2.6, "260cm": 2.6, "8 ft": 2.4384}
    typed |= {"8' 6\"": 2.5908, "8ft6": 2.5908, "96 in": 2.4384, "-2": None, "2 3": None, "240": None, "": None}
    read = """async (texts) => {
        const { parse } = await import("./lengths.js");
        return texts.map((text) => { try { return parse(text, "metres"); } catch { return null; } });
    }"""
    assert dict(zip(typed, page.evaluate(read, list(typed)), strict=True)) == pytest.approx(typed)


def test_painting_flooring_and_furnishing_and_the_download_is_what_is_shown(page, tmp_path):
    press(page, "Paint")
    page.get_by_label("Colour", exact=True).fill("#ff0000")
    click(page, LEFT_WALL)
    press(page, "Floor")
    press(page, "Oak")
    press(page, "Furnish")
    click(page, FLOOR)
    page.screenshot(path=tmp_path / "edited.png")
    edited, original = picture(download(page, "Download this picture")), picture(EXAMPLE.read_bytes())
    assert edited[LEFT_WALL[::-1]][1] < 30 and np.abs(edited - original)[FRONT_WALL[::-1]].max() < 9
    assert np.abs(edited - original)[450:, 300:500].mean() > 20
    assert np.abs(shown(page) - edited).mean() < 5
    press(page, "Undo")
    assert np.abs(picture(download(page, "Download this picture")) - edited)[380:420, 380:420].mean() > 10


def test_edits_on_a_large_photo_are_objects_that_outlive_races_and_a_reload(page, tmp_path):
    Image.open(EXAMPLE).resize((4000, 3000)).save(tmp_path / "large.jpg")
    page.get_by_label("Photo", exact=True).set_input_files(tmp_path / "large.jpg")
    page.get_by_role("button", name="Paint", exact=True).click()  # While the photo loads.
    expect(page.locator("#title")).to_have_text("large.jpg")
    settled(page)
    page.get_by_label("Colour", exact=True).fill("#ff0000")
    page.mouse.click(*on_screen(page, LEFT_WALL))
    page.get_by_label("Colour", exact=True).fill("#0000ff")  # While the wall is painted.
    press(page, "Furnish")
    assert shown(page)[LEFT_WALL[::-1]].argmax() == 0

    click(page, FLOOR)
    drag(page, FLOOR, (330, 450))
    assert saved(page)["edits"][1]["pixel"] == pytest.approx((330 * 6.25, 450 * 6.25), abs=15)
    page.get_by_label("Wall 1: colour").fill("#00ff00")
    press(page, "Touch up")
    page.get_by_label("Uncover").check()
    drag(page, (50, 110), (70, 110))
    assert np.abs(shown(page) - picture(EXAMPLE.read_bytes()))[LEFT_WALL[::-1]].max() < 12
    page.screenshot(path=tmp_path / "editor.png")
    press(page, "Undo")
    before = shown(page)
    assert before[LEFT_WALL[::-1]][0] < 30

    page.reload()
    expect(page.locator("#title")).to_have_text("large.jpg")
    settled(page)
    assert np.abs(shown(page) - before).mean() < 0.5
    press(page, "Redo")
    press(page, "Furniture: remove")
    assert [len(each["strokes"]) for each in saved(page)["edits"]] == [1]
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_label("Photo", exact=True).set_input_files(EXAMPLE)
    settled(page)
    expect(page.locator("#title")).to_have_text("large.jpg")


def test_the_keyboard_alone_measures_and_an_error_moves_nothing(page):
    page.locator("#marks").focus()
    for key in ("Enter", *["ArrowRight"] * 5, "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#measured")).to_contain_text("That is")
    press(page, "Furnish")
    box = page.locator("#marks").bounding_box()
    click(page, FRONT_WALL)
    expect(page.get_by_role("alert")).to_contain_text("stands on the floor")
    assert page.locator("#marks").bounding_box() == box
    press(page, "Zoom in")
    assert page.locator("#marks").bounding_box()["width"] == pytest.approx(1.5 * box["width"], abs=30)


def test_each_view_has_its_key_and_the_room_turns_but_never_to_nothing(page, tmp_path):
    for name, words in (("Depth", " m"), ("Classes", "window"), ("Normals", "faces up"), ("Plan", ""), ("3D", "Drag")):
        press(page, name)
        expect(page.locator("#key")).to_contain_text(words)
    room = page.locator("#room")
    first, box = room.screenshot(path=tmp_path / "room.png"), room.bounding_box()
    for across, down in ((900, 500), (-900, -500)):
        page.mouse.move(box["x"] + 400, box["y"] + 300)
        page.mouse.down()
        page.mouse.move(box["x"] + 400 + across, box["y"] + 300 + down, steps=3)
        page.mouse.up()
        turned = picture(room.screenshot())
        assert np.abs(turned - picture(first)).mean() > 3 and np.mean(turned.max(-1) > 70) > 0.05
    press(page, "Reset the view")
    assert np.abs(picture(room.screenshot()) - picture(first)).mean() < 0.5
    page.mouse.wheel(0, 900)
    page.get_by_label("Photo", exact=True).set_input_files(EXAMPLE)
    expect(page.locator("#title")).to_have_text("example.jpg")
    settled(page)
    assert np.abs(picture(room.screenshot()) - picture(first)).mean() < 0.5


def test_at_a_phones_width_a_dropped_photo_a_bad_file_and_an_expired_result(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    drop = """async ([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text ?? await (await fetch("example.jpg")).blob()], name));
        document.dispatchEvent(new DragEvent("drop", {dataTransfer, cancelable: true}));
    }"""
    page.evaluate(drop, ["notes.jpg", "hello"])
    expect(page.get_by_role("alert")).to_contain_text("notes.jpg cannot be used: not a photo")
    with page.expect_response(lambda response: response.request.method == "POST") as sent:
        page.evaluate(drop, ["<b>mine</b>.jpg", None])
    expect(page.locator("#title")).to_have_text("<b>mine</b>.jpg")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.screenshot(path=tmp_path / "phone.png", full_page=True)

    page.evaluate("(key) => fetch(`results/${key}`, {method: 'DELETE'})", sent.value.json()["id"])
    press(page, "Depth")
    expect(page.get_by_role("alert")).to_contain_text("expired")


def touch(page, *strokes):
    """Fingers that move together, each from its first point to its second."""
    device = page.context.new_cdp_session(page)
    for kind, share in (("touchStart", 0), *(("touchMove", each / 5) for each in range(1, 6))):
        places = [np.add(start, share * np.subtract(end, start)).tolist() for start, end in strokes]
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(places)]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settled(page)


def test_a_finger_drags_furniture_and_two_pinch_the_room(page):
    press(page, "Furnish")
    click(page, FLOOR)
    touch(page, (on_screen(page, FLOOR), on_screen(page, (330, 450))))
    assert saved(page)["edits"][0]["pixel"] == pytest.approx((330, 450), abs=3)
    press(page, "3D")
    before = np.mean(picture(page.locator("#room").screenshot()).max(-1) > 70)
    touch(page, ((300, 400), (370, 400)), ((500, 400), (430, 400)))
    assert np.mean(picture(page.locator("#room").screenshot()).max(-1) > 70) < before / 2


def test_without_webgl_the_3d_view_says_so(page):
    page.add_init_script("""{
        const canvas = HTMLCanvasElement.prototype, { getContext } = canvas;
        canvas.getContext = function (kind) { return kind === "2d" ? getContext.call(this, kind) : null; };
    }""")
    page.reload()
    expect(page.locator("#summary")).to_contain_text("estimated")
    press(page, "3D")
    expect(page.locator("#key")).to_contain_text("needs WebGL")


def test_a_whole_room_is_scaled_corrected_quoted_and_kept(page, panorama, tmp_path):
    def room():
        return json.loads(download(page, "room.json"))

    Image.fromarray(panorama).save(tmp_path / "study.png")
    page.get_by_role("link", name="The whole room").click()
    page.get_by_label("Pictures").set_input_files(tmp_path / "study.png")
    expect(page.locator("#summary")).to_contain_text("estimated")
    page.get_by_label("Length", exact=True).fill("440 cm")
    press(page, "Use it")
    scaled = room()
    assert scaled["walls"][0]["length_m"] == pytest.approx(4.4)
    expect(page.locator("#quote")).to_contain_text(f"{scaled['net_wall_area_m2']:.1f} m²")

    page.get_by_label("Corner 3").hover()
    box = page.get_by_label("Corner 3").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 49, box["y"] + 9, steps=4)
    page.mouse.up()
    settled(page)
    dragged = room()
    assert dragged["walls"][0]["length_m"] == pytest.approx(4.4) == dragged["walls"][2]["length_m"]
    assert abs(dragged["floor_area_m2"] - scaled["floor_area_m2"]) > 0.5

    page.get_by_label("Wall", exact=True).select_option("4")
    press(page, "Add a door")
    start = room()["walls"][3]["openings"][0]["start_m"]
    page.get_by_label("The door in wall 4: its start").first.focus()
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Shift+ArrowUp")
    settled(page)
    assert abs(room()["walls"][3]["openings"][0]["start_m"] - start) == pytest.approx(0.2, abs=0.01)
    page.get_by_label("Door in wall 4: width").first.fill("9 m")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("would not fit")
    page.screenshot(path=tmp_path / "plan.png")

    quote = download(page, "quote.csv")
    page.reload()
    expect(page.locator("#summary")).to_contain_text("length that you gave")
    press(page, "3D")
    assert np.mean(picture(page.locator("#room").screenshot(path=tmp_path / "whole.png")).max(-1) > 70) > 0.1
    assert download(page, "quote.csv") == quote
    press(page, "Undo")
    assert download(page, "quote.csv") != quote
