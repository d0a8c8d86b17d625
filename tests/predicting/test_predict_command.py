"""What `roomnet predict` does with files. A tiny model is enough for that."""

import csv
import gc
import json
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from roomnet_jax import cli
from roomnet_jax.errors import run_command
from roomnet_jax.io import files, model_files
from roomnet_jax.io.photos import EXAMPLE
from roomnet_jax.models.scene.model import SceneModel
from roomnet_jax.results import folders


@pytest.fixture(scope="module")
def noise_outputs():
    return SceneModel.load().outputs(np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8))


@pytest.fixture
def predict(tiny_run, noise_outputs, tmp_path, monkeypatch):
    """The shipped network would try each picture of noise every way up, so it gives one answer to them all."""
    own = SceneModel.outputs

    def outputs(model, photo, **options):
        return noise_outputs if len(photo) <= 32 else own(model, photo, **options)

    monkeypatch.setattr(SceneModel, "outputs", outputs)
    monkeypatch.chdir(tmp_path)
    return lambda *inputs, out="out": cli.main(["predict", *inputs, "--out", out, "--model", str(tiny_run)])


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(list(name.encode())).integers(0, 256, (24, 32, 3), np.uint8)).save(
            name, "PNG"
        )


def sources(out="out"):
    """Each result folder, with the photo that it is for."""
    found = {path.parent: json.loads(path.read_text())["image"]["path"] for path in Path(out).rglob("layout.json")}
    assert all((folder / name).is_file() for folder in found for name in ("surfaces.png", "overlay.jpg"))
    return {folder.relative_to(out).as_posix(): Path(photo).as_posix() for folder, photo in found.items()}


def summary(path="out/summary.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_folder_is_mirrored_and_its_other_files_are_passed_over(predict):
    make("in/a.JPG", "in/première étage/b c.png", "in/no extension")
    for junk in ("Thumbs.db", ".DS_Store", "._a.jpg", "notes.txt"):
        Path("in", junk).write_bytes(b"junk")
    expected = {"a": "in/a.JPG", "première étage/b c": "in/première étage/b c.png", "no extension": "in/no extension"}
    for _ in range(2):
        assert predict("in", out="in/out") == 0
        assert sources("in/out") == expected


def test_results_may_go_beside_the_photos(predict):
    make("in/a.jpg")
    assert predict("in", out="in") == predict("in", out="in") == 0
    assert sources("in") == {"a": "in/a.jpg"}


def test_photos_inside_the_output_folder_are_predicted_too(predict):
    make("in/a.jpg", "in/sub/b.jpg")
    assert predict("in", out="in/sub") == predict("in", out="in/sub") == 0
    assert sources("in/sub") == {"a": "in/a.jpg", "sub/b": "in/sub/b.jpg"}


def test_two_runs_into_one_folder_keep_both_results(predict, monkeypatch):
    make("monday/1.jpg", "tuesday/1.jpg")
    write = folders.write
    monkeypatch.setattr(folders, "write", lambda *arguments: time.sleep(0.5) or write(*arguments))
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(predict, ("monday", "tuesday"))) == [0, 0]
    assert sorted(sources().values()) == [row["photo"] for row in summary()] == ["monday/1.jpg", "tuesday/1.jpg"]


@pytest.fixture
def ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    yield lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_after_ctrl_c_the_summary_lists_every_finished_photo(predict, monkeypatch, ctrl_c):
    make(*(f"in/{number}.jpg" for number in range(6)))
    write = folders.write

    def interrupted(result, photo, *rest):
        if photo.stem == "1":
            ctrl_c()
        write(result, photo, *rest)

    monkeypatch.setattr(folders, "write", interrupted)
    assert predict("in") == 130
    assert [row["photo"] for row in summary()] == sorted(sources().values()) and 2 <= len(summary()) < 6


def test_ctrl_c_during_a_garbage_collection_still_stops_a_command(ctrl_c):
    def interrupt_once(*_):
        gc.callbacks.remove(interrupt_once)
        signal.raise_signal(signal.SIGINT)

    def command():
        gc.callbacks.append(interrupt_once)
        gc.collect(0)
        for _ in range(200):
            time.sleep(0.01)
        return 0

    assert run_command(command) == 130


@pytest.mark.parametrize("out", ["loop", "a.jpg/out"])
def test_an_output_folder_that_cannot_be_made_stops_before_predicting(out, predict, capsys):
    make("a.jpg", "in/b.jpg")
    Path("loop").symlink_to("loop")
    assert predict("in", out=out) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert f"Cannot write to {out}" in line


def test_a_model_with_a_nan_is_refused(predict, tiny_run, capsys):
    make("a.jpg")
    with model_files.loading(tiny_run, model_files.ROOMNET) as (description, variables):
        variables["params"]["core"]["heatmaps"]["kernel"].flat[0] = np.nan
    model_files.save(Path("model"), description, variables)
    assert cli.main(["predict", "a.jpg", "--model", "model"]) == 1
    assert "heatmaps/kernel are not all finite" in capsys.readouterr().err


def test_a_file_is_hashed_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SETTLED", -1)
    (path := tmp_path / "weights").write_bytes(b"")
    assert files.digest(path).startswith("e3b0c442")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", None)
        assert files.digest(path).startswith("e3b0c442")
    path.write_bytes(b"abc")
    assert files.digest(path).startswith("ba7816bf")


def test_clashing_stems_get_their_own_folders_and_keep_them(predict):
    names = ["x/room.jpg", "x/room.png", "y/ROOM.jpg", "z/room.jpg"]
    make(*names)
    assert predict(*names) == 0
    first = sources()
    assert sorted(first.values()) == names and len({name.lower() for name in first}) == 4
    assert predict(*names[::-1]) == predict(names[2]) == 0
    assert sources() == first


def test_another_photo_of_the_same_name_does_not_replace_a_result(predict):
    make("monday/1.jpg", "tuesday/1.jpg")
    assert predict("monday") == predict("tuesday") == 0
    assert sorted(sources().values()) == ["monday/1.jpg", "tuesday/1.jpg"]


def test_the_longest_name_is_predicted_and_updated(predict):
    make(name := "a" * 251 + ".jpg")
    assert predict(name) == 0
    Image.new("RGB", (32, 24)).save(name)
    assert predict(name) == 0 and sources() == {"a" * 251: name}


def test_a_moved_photo_keeps_its_folder(predict):
    make("old/a.jpg")
    predict("old")
    shutil.move("old", "new")
    predict("new")
    assert sources() == {"a": "new/a.jpg"}


def test_a_photo_named_like_a_subfolder(predict):
    make("in/hall.jpg", "in/hall/door.jpg")
    assert predict("in") == 0
    assert sources() == {"hall_jpg": "in/hall.jpg", "hall/door": "in/hall/door.jpg"}


def test_bad_files_get_a_line_each_and_the_rest_finish(predict, capsys):
    make("in/good.jpg")
    Path("in/empty.jpg").touch()
    Path("in/text.png").write_text("hello")
    make("in/raw.DNG", "in/new.jxl")
    assert predict("in", "missing.jpg") == 1
    lines = [line for line in capsys.readouterr().err.splitlines() if "roomnet:" in line]
    assert all(sum(name in line for line in lines) == 1 for name in ("empty", "text", "missing", "RAW", "JPEG XL"))
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["good", "summary.csv"]
    errors = {row["photo"]: row["error"] for row in summary()}
    assert (errors["in/good.jpg"], errors["in/empty.jpg"], len(errors)) == ("", "the file is empty", 6)


def test_files_that_the_command_did_not_write_are_never_overwritten(predict):
    make("a.jpg", "b.jpg", "out/a/overlay.jpg")
    before = Path("out/a/overlay.jpg").read_bytes()
    assert predict("a.jpg", "b.jpg") == 0
    Path("out/b/notes.txt").write_text("mine")
    assert predict("a.jpg", "b.jpg") == 0
    assert Path("out/a/overlay.jpg").read_bytes() == before and Path("out/b/notes.txt").read_text() == "mine"
    assert sources() == {"a_jpg": "a.jpg", "b": "b.jpg"}


def test_an_edited_layout_is_kept_until_it_is_deleted(predict, capsys):
    make("a.jpg")
    predict("a.jpg")
    Path("out/a/layout.json").write_text("my edit")
    assert predict("a.jpg") == 0
    assert Path("out/a/layout.json").read_text() == "my edit" and "edited" in capsys.readouterr().err
    Path("out/a/layout.json").unlink()
    predict("a.jpg")
    assert sources() == {"a": "a.jpg"}


def test_a_kill_leaves_a_folder_whole_or_absent_and_loses_nothing(predict, monkeypatch):
    make("a.jpg")
    predict("a.jpg")
    Path("out/a/notes.txt").write_text("mine")
    Image.new("RGB", (50, 30)).save("a.jpg")
    as_a_kill_left_it = []

    def or_kill(move):
        def moved(source, target):
            as_a_kill_left_it.append(shutil.copytree("out", f"killed {len(as_a_kill_left_it)}"))
            return move(source, target)

        return moved

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", or_kill(Path.rename))
        patch.setattr(Path, "replace", or_kill(Path.replace))
        predict("a.jpg")
    assert len(as_a_kill_left_it) >= 6
    for moves, out in enumerate(as_a_kill_left_it):
        folder = Path(out, "a")
        size = (32, 24) if moves < 6 else (50, 30)  # The sixth move puts the new folder in place.
        if folder.exists():
            assert {Image.open(folder / name).size for name in ("surfaces.png", "overlay.jpg")} == {size}
        assert predict("a.jpg", out=out) == 0
        assert (folder / "notes.txt").read_text() == "mine" and Image.open(folder / "surfaces.png").size == (50, 30)


def test_nothing_to_do_is_an_error(predict, capsys):
    Path("empty").mkdir()
    make("a.jpg")
    assert predict("empty") == predict("a.jpg", out="a.jpg") == 1
    assert cli.main(["predict", "a.jpg", "--model", "empty"]) == 1
    errors = capsys.readouterr().err
    assert "no photos" in errors and "is a file" in errors and "holds no roomnet.safetensors" in errors


def test_a_rerun_skips_a_photo_until_it_or_the_options_or_the_model_change(predict, tiny_run):
    make("a.png")
    shutil.copytree(tiny_run / "model", "model")

    def is_redone(*options):
        before = Path("out/a/layout.json").stat().st_ino
        with Path("out/a/layout.json").open():  # While it is open, no new file can get its number.
            assert cli.main(["predict", "a.png", "--out", "out", "--model", "model", *options]) == 0
            return Path("out/a/layout.json").stat().st_ino != before

    predict("a.png")
    first = summary()
    assert not is_redone() and summary() == first
    assert is_redone("--decoder=refined") and not is_redone("--decoder=refined") and is_redone()
    Path("out/a/overlay.jpg").unlink()
    assert is_redone()
    Image.new("RGB", (32, 24)).save("a.png")
    assert is_redone() and not is_redone()
    model = Path("model/roomnet.safetensors")
    model.write_bytes(model.read_bytes()[:-4] + bytes([1, 2, 3, 4]))
    assert is_redone()


def test_file_names_stay_text_in_the_summary(predict):
    names = ["=1+1.jpg", "-2.jpg", "@SUM(A1).jpg", "+3.jpg", "0012", "MAR1", "1.5", " =4.jpg", 'a,"b"\né.jpg']
    make(*names)
    assert predict(*(f"./{name}" for name in names)) == 0
    rows = summary()
    assert sorted(Path(row["photo"]).name for row in rows) == sorted(names)
    assert sum(row["photo"].startswith("./") for row in rows) == len(names) - 1
    assert all(row["layout"][0] not in "=+-@ " and Path("out", row["layout"]).is_file() for row in rows)


def test_the_summary_keeps_earlier_runs_and_an_edited_one_is_left_alone(predict):
    make("a.jpg", "b.jpg", "c.jpg")
    assert predict("b.jpg") == predict("a.jpg") == 0
    assert [row["photo"] for row in summary()] == ["a.jpg", "b.jpg"]
    assert summary()[0]["type"] == str(json.loads(Path("out/a/layout.json").read_text())["type"])
    Path("out/summary.csv").write_text("my notes")
    shutil.rmtree("out/b")
    assert predict("c.jpg") == predict("c.jpg") == 0
    assert Path("out/summary.csv").read_text() == "my notes" and not Path("out/summary_3.csv").exists()
    assert [row["photo"] for row in summary("out/summary_2.csv")] == ["a.jpg", "c.jpg"]


def test_no_output_carries_the_photos_metadata(predict):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo).update(
        {ExifTags.GPS.GPSLatitude: (51, 30, 26), ExifTags.GPS.GPSMapDatum: "SECRET"}
    )
    Image.open(EXAMPLE).save("a.jpg", exif=exif, xmp=b"SECRET", comment="SECRET")
    assert Path("a.jpg").read_bytes().count(b"SECRET") == 3
    assert predict("a.jpg", "--decoder=box") == 0 and Path("out/a/room.glb").exists()
    for content in (path.read_bytes() for path in Path("out").rglob("*") if path.is_file()):
        assert b"SECRET" not in content and b"Exif" not in content and b"eXIf" not in content


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--camera-height=150"], "metres from 0.02 to 20"),
        (["--room-height=nan"], "not nan"),
        (["--distance=1,2,3"], "five numbers"),
        (["--distance=1,2,30,4,1", "--example"], "one photo at a time"),
        (["--fov=0"], "degrees from 10 to 150"),
        (["--wall-distance=3", "--decoder=argmax"], "fits no 3D room"),
    ],
)
def test_a_bad_option_stops_before_anything_is_written(options, cause, predict, capsys):
    make("a.jpg")
    assert predict("a.jpg", *options) == 1
    assert cause in capsys.readouterr().err and not Path("out").exists()
