"""The peak memory of `roomnet predict` on Linux as it works through a folder: python benchmarks/memory.py [COUNT]"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from roomnet_jax.io.photos import EXAMPLE


def main(count: int = 1000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rng, out = np.random.default_rng(0), Path(scratch, "out")
        for index in range(count):  # Each of another size, so that compiling for each shape would show.
            box = *rng.integers(0, 120, 2), *((640, 480) - rng.integers(0, 120, 2))
            Image.open(EXAMPLE).crop(box).save(Path(scratch, f"{index:04}.jpg"))
        command = [sys.executable, "-m", "roomnet_jax.cli", "predict", scratch, "--out", out]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            for done in (count // 10, count // 2, count - 4):
                while not (out / f"{done:04}").exists() and process.poll() is None:
                    time.sleep(0.2)
                peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
                print(f"After {done} photos: {int(peak) * 1024 / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
