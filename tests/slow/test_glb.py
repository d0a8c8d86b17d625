import json
import shutil
import subprocess

import numpy as np
import pytest

import roomnet_jax
from roomnet_jax.io.photos import EXAMPLE

pytestmark = pytest.mark.slow


def test_the_glb_passes_the_khronos_validator(tmp_path, chimney, result_of, panorama):
    if not shutil.which("npm"):
        pytest.skip("needs Node.js")
    subprocess.run(["npm", "install", "--silent", "--prefix", tmp_path, "gltf-validator@2.0.0-dev.3.10"], check=True)
    script = "require('gltf-validator').validateBytes(fs.readFileSync(0)).then(r => console.log(JSON.stringify(r)))"
    room = roomnet_jax.predict(EXAMPLE)
    for result in (
        room,
        roomnet_jax.survey(panorama),
        result_of(chimney[1], shell=chimney[0]),
        *map(roomnet_jax.predict, (room.photo[90:, 60:], np.rot90(room.photo))),
    ):
        done = subprocess.run(
            ["node", "-e", script], input=result.to_glb(), capture_output=True, cwd=tmp_path, check=True
        )
        assert [each for each in json.loads(done.stdout)["issues"]["messages"] if each["severity"] < 2] == []
