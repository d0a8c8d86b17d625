"""Times this project and PyTorch in turn, and prints the table in docs/performance.md. Run it on a quiet machine.

pip install torch transformers && python benchmarks/speed.py [PART]... [--photos DIR] [--peak-tflops N]
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # On a GPU, the peer needs memory too.

import numpy as np
import paper_speed
import torch
import transformers
from timing import interleaved, phone_photo, row

import roomnet_jax
from roomnet_jax.formats.photo_search import find_photos
from roomnet_jax.io import photos
from roomnet_jax.io.photos import EXAMPLE

ENCODER, SIDE = "facebook/dinov2-small", 336
_PEER_PROCESS = f"""
import torch, transformers
model = transformers.AutoModel.from_pretrained({ENCODER!r})
with torch.inference_mode():
    model(torch.rand(1, 3, {SIDE}, {SIDE}))
"""
# A child starts with its parent's peak memory, so a small process stands between.
_MEASURED = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def _peak_bytes(*arguments: object) -> int:
    """Runs Python, offline so that the peer waits for no server."""
    command = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
    return int(subprocess.check_output(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}))


def _predict(source: Path) -> int:
    with tempfile.TemporaryDirectory() as out:
        return _peak_bytes("-m", "roomnet_jax.cli", "predict", source, "--out", out)


def layout(folder: Path, rounds: int) -> None:
    """Each round takes every photo, since only some need the mirror image."""
    predictor, model = roomnet_jax.load(), transformers.AutoModel.from_pretrained(ENCODER)
    rooms, pixels = [photos.read_photo(path) for path in sorted(folder.iterdir())], torch.rand(1, 3, SIDE, SIDE)
    with torch.inference_mode():
        times = interleaved(
            lambda: [predictor(room).normals for room in rooms], lambda: [model(pixels) for _ in rooms], rounds=rounds
        )
    row("A 640×480 photo to its layout and normals", times / len(rooms))


def process(folder: Path, rounds: int) -> None:
    peaks: list[int] = []
    paths = itertools.cycle(sorted(folder.iterdir()))
    times = interleaved(
        lambda: peaks.append(_predict(next(paths))), lambda: _peak_bytes("-c", _PEER_PROCESS), rounds=rounds
    )
    memory = f"{max(peaks[1:]) / 1e6:.0f} MB; {peaks[0] / 1e6:.0f} MB the first time"
    row("`roomnet predict`, whole process", times, memory)


def folders(large: Path, small: Path, rounds: int) -> None:
    """Each photo's time is that of the folder, less that of a run on one photo."""
    one = min(small.iterdir())
    times = interleaved(lambda: _predict(large), lambda: _predict(small), lambda: _predict(one), rounds=rounds)
    count = len(list(small.iterdir()))
    each_small = (times[1] - times[2]) / (count - 1)
    row("Each 12-megapixel photo of a folder", np.array([each_small + (times[0] - times[1]) / count, each_small]))


def _write_photos(sources: list[Path], scratch: Path, count: int = 12) -> tuple[Path, Path]:
    large, small = scratch / "large", scratch / "small"
    large.mkdir(), small.mkdir()
    for index in range(count):
        photo = phone_photo(sources[index % len(sources)], (4000, 3000))
        photo.save(large / f"{index:02}.jpg", quality=92)
        photo.resize((640, 480)).save(small / f"{index:02}.jpg", quality=92)
    return large, small


def main() -> None:
    parts = "layout", "process", "folder", "inference", "training", "table3", "input"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--photos", type=Path, default=EXAMPLE, help="a folder of rooms; default: the bundled example")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peak-tflops", type=float, default=0, help="the device's, to report the share reached")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    paper_speed.PEAK["tflops"], scratch = args.peak_tflops, Path(tempfile.mkdtemp())
    large, small = _write_photos([each.photo for each in find_photos([args.photos])[0]], scratch)
    works = (
        lambda: layout(small, args.rounds),
        lambda: process(small, args.rounds),
        lambda: folders(large, small, -(-args.rounds // 2)),
        lambda: paper_speed.inference(args.rounds),
        lambda: paper_speed.training(-(-args.rounds // 2)),
        lambda: paper_speed.table_3(args.rounds),
        lambda: paper_speed.input_wait("configs/mred.py" + ":quick" * paper_speed.ON_CPU),
    )
    print("| Work | Ours | Peer | Ours over the peer's | Note |\n| --- | --- | --- | --- | --- |")
    try:
        for name, work in zip(parts, works, strict=True):
            if name in (args.parts or parts):
                work()
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
