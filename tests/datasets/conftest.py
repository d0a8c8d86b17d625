import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image

from roomnet_jax.geometry.room import FACE_NORMALS

SIZES = {"Sofa": (200, 80, 90), "Chair": (45, 90, 50), "Teapot": (20, 15, 12), "Motorway": (900, 10, 900)}


@pytest.fixture(scope="module")
def furniture(tmp_path_factory):
    """A library of cubes."""
    folder = tmp_path_factory.mktemp("furniture")
    lines = [
        f"{key}#{number}={value}"
        for number, (name, (width, height, depth)) in enumerate(SIZES.items(), start=1)
        for key, value in {"name": name, "category": "Kitchen", "model": "/cube.obj"}.items()
        | {"width": width, "height": height, "depth": depth}.items()
    ]
    with zipfile.ZipFile(folder / "cubes.sh3f", "w") as archive:
        archive.writestr("PluginFurnitureCatalog.properties", "\r\n".join(lines))
        archive.writestr("cube.obj", trimesh.creation.box((1, 2, 3)).export(file_type="obj"))
    return folder


@pytest.fixture
def grey_panoramas(tmp_path):
    """Writes a source folder, and gives the box's distances. Each face has its own grey, which shows a wrong label."""
    distances, turn = np.array([1.5, 1.2, 2, 3, 1.5, 2.5]), 0.4

    def direction(column, row):
        longitude, latitude = ((column + 0.5) / 512 - 0.5) * 2 * np.pi + turn, (0.5 - (row + 0.5) / 256) * np.pi
        return np.stack(
            [np.sin(longitude) * np.cos(latitude), np.sin(latitude), -np.cos(longitude) * np.cos(latitude)], -1
        )

    rays = direction(*np.meshgrid(np.arange(512), np.arange(256)))
    greys = np.uint8(20 + 40 * (rays @ -FACE_NORMALS.T / distances).argmax(-1))
    corners = [(x, y, z) for x, z in ((-2, 2.5), (-2, -3), (1.5, -3), (1.5, 2.5)) for y in (1.2, -1.5)]
    pixels = [np.unravel_index((rays @ corner).argmax(), greys.shape)[::-1] for corner in corners]
    for folder in ("img", "label_cor"):
        (tmp_path / folder).mkdir()
    # The name `box6` falls to validation.
    for name, points in (("box", pixels), ("box6", pixels), ("not_a_box", pixels + pixels[:2])):
        Image.fromarray(greys).save(tmp_path / "img" / f"{name}.png")
        np.savetxt(tmp_path / "label_cor" / f"{name}.txt", points, "%d")

    return distances
