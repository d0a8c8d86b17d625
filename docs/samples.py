"""Draws the page's sample furniture: python docs/samples.py FOLDER

FOLDER holds BlendSwap-CC-0.sh3f and no other library, so that every model is in the public domain.
data/houses says where to get it.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from roomnet_jax.datasets.houses.library import Library, Model, read_library
from roomnet_jax.datasets.houses.materials import Material
from roomnet_jax.datasets.houses.rendering import Renderer, Weather
from roomnet_jax.datasets.houses.scene import Scene
from roomnet_jax.geometry.camera import Camera, rotation_matrix
from roomnet_jax.geometry.classes import Class
from roomnet_jax.io import colours

STATIC = Path(__file__).parents[1] / "roomnet_jax" / "page" / "static"
FURNITURE = {"sofa": 3, "armchair": 3, "plant": 3}
"""Each role, and which of its models to draw."""


def cutout(library: Library, model: Model, side: int = 1100) -> np.ndarray:
    """From a little above and to one side, as a catalogue shows it."""
    scene, frame = Scene(np.ones(3), np.ones(3)), np.eye(4)
    frame[:3, :3] = rotation_matrix(0.2, 0, 0)
    for part in model.parts:
        scene.triangles(frame, part.points, Material(Class.SEAT, part.tint, part.texture, 0), part.normals, part.uv)
    scene.box(np.eye(4), (-9, 9), (-1, 0), (-9, 9), Material(Class.FLOOR, (0.8, 0.8, 0.8)))
    for position, power in (((-3, 3, 4), 30), ((3, 2.5, 4), 12)):
        scene.lamp(np.array(position), power, radius=1.2)
    (renderer := Renderer(np.array(library.textures))).load(scene)

    eye, (width, height, depth) = np.array([0, 1.4, 4.0]), model.size
    pitch, fov = np.arctan2(height / 2 - eye[1], 4 - depth / 2), 2 * np.arctan(0.72 * max(width, height) / (4 - depth))
    view = renderer.render(eye, Camera.centred(side, side, fov, 0, pitch, 0), side, Weather(ambient=0.25))
    # The outermost pixels are partly background.
    alpha = cv2.erode(np.uint8(255) * (view.classes == Class.SEAT), np.ones((2, 2), np.uint8))
    exposed = colours.from_linear(view.light * 0.6 / np.percentile(view.light[view.classes == Class.FLOOR], 70))
    return np.dstack([exposed, cv2.GaussianBlur(alpha, (3, 3), 0)])


def main(folder: str) -> None:
    library = read_library(Path(folder))
    for role, number in FURNITURE.items():
        picture = Image.fromarray(cutout(library, library.roles[role][number]))
        picture.crop(picture.getbbox()).save(STATIC / f"{role}.webp", quality=88)


if __name__ == "__main__":
    main(*sys.argv[1:])
