"""Times each job through Python, the command and the page's calls: python benchmarks/features.py PHOTO

The photo needs bare floor at the middle of its lower edge.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from starlette.testclient import TestClient
from timing import phone_photo

import roomnet_jax
from roomnet_jax.io import photos
from roomnet_jax.page.app import make_app
from roomnet_jax.results.contents import contents


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_python(path: Path) -> dict[str, float]:
    result = roomnet_jax.predict(path)
    jobs = {
        "predict": lambda: roomnet_jax.predict(path),
        "every file": lambda: [make() for make in contents(result).values()],
        "repaint": lambda: result.repaint("teal"),
        "a second colour": lambda: result.repaint("tan"),
        "retexture": lambda: result.retexture(photos.EXAMPLE, 1),
        "stand": lambda: result.stand(photos.EXAMPLE, None, 1),
    }
    return {f"Python: {name}": seconds(job) for name, job in jobs.items()}


def by_command(path: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out:

        def run(*arguments: object) -> float:
            command = [sys.executable, "-m", "roomnet_jax.cli", *map(str, arguments)]
            return seconds(lambda: subprocess.run(command, cwd=out, check=True, capture_output=True))

        saved = f"results/{path.stem}"
        return {
            "Command: predict": run("predict", path),
            "Command: repaint a result": run("repaint", saved, "--colour=teal"),
            "Command: refloor a result": run("refloor", saved, "--texture", photos.EXAMPLE, "--width=1"),
        }


def on_the_page(client: TestClient, path: Path) -> dict[str, float]:
    sent = {}
    times = {
        "Page: a new photo": seconds(lambda: sent.update(client.post("results", content=path.read_bytes()).json()))
    }
    cutout = client.post("pictures", content=photos.EXAMPLE.read_bytes()).json()["id"]

    def with_object(across: float) -> dict[str, str]:
        pixel = across * sent["image"]["width"], 0.95 * sent["image"]["height"]
        return {"edits": json.dumps([{"colour": "tan"}, {"cutout": cutout, "pixel": pixel, "width": 0.9}])}

    calls = {
        "a click to measure": ("measure.json", {"points": "100,300,450,300"}),
        "a new length": ("layout.json", {"room_height": 2.4}),
        "another view": ("shown-depth.jpg", {}),
        "a click to paint": ("shown-photo.jpg", {"edits": json.dumps([{"colour": "teal"}])}),
        "a new colour": ("shown-photo.jpg", {"edits": json.dumps([{"colour": "tan"}])}),
        "a first object": ("shown-photo.jpg", with_object(0.5)),
        "a dragged object": ("shown-photo.jpg", with_object(0.6)),
    }
    for name, (file, options) in calls.items():
        times[f"Page: {name}"] = seconds(
            lambda f=file, o=options: client.get(f"results/{sent['id']}/{f}", params=o).raise_for_status()
        )
    return times


def main(source: Path = photos.EXAMPLE, rounds: int = 3) -> None:
    columns = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        TestClient(make_app(roomnet_jax.load(), "t"), "http://127.0.0.1/t/") as client,
    ):
        for size in ((640, 480), (4000, 3000)):
            phone_photo(source, size).save(path := Path(scratch, "room.jpg"), quality=92)
            runs = [in_python(path) | by_command(path) | on_the_page(client, path) for _ in range(rounds)]
            columns.append({name: np.median([run[name] for run in runs]) for name in runs[0]})
    print("| Seconds | 640×480 | 12 megapixels |\n| --- | --- | --- |")
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name]:.2f} |" for column in columns))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
