"""Draws the bundled example and the docs' pictures: python docs/pictures.py"""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import roomnet_jax
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.rendering.bundled import bundled_example
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.io.photos import Photo, resize


def _axes_picture(example: Example) -> Photo:
    """A sphere with the camera's axes, beside the example's true normals."""
    y, x = np.mgrid[1.6:-1.4:480j, -1.5:2.5:640j]
    sphere = to_picture(np.dstack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))]))
    room = resize(to_picture(example.normals), (640, 480))
    picture = np.hstack([np.where((x**2 + y**2 < 1)[..., None], sphere, np.uint8(255)), room])
    for end in ((440, 256), (240, 56)):
        cv2.arrowedLine(picture, (240, 256), end, (0, 0, 0), 2, cv2.LINE_AA, tipLength=0.07)
    for radius, thickness in ((12, 2), (4, -1)):
        cv2.circle(picture, (240, 256), radius, (0, 0, 0), thickness, cv2.LINE_AA)
    labels = {"x: right (red)": (450, 263), "y: up (green)": (170, 42), "z: to you (blue)": (150, 298)}
    labels |= {
        "floor: +y": (900, 455),
        "ceiling: -y": (870, 50),
        "left wall: +x": (650, 150),
        "far wall: +z": (850, 180),
    }
    for text, place in labels.items():
        colour = (255, 255, 255) if text.startswith("ceiling") else (0, 0, 0)
        cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, 1, cv2.LINE_AA)
    return picture


if __name__ == "__main__":
    path, example = Path("roomnet_jax/example.jpg"), bundled_example()
    Image.fromarray(example.image).save(path, quality=92)
    result = roomnet_jax.predict(path)
    Image.fromarray(np.hstack([result.photo, result.overlay(), result.picture()])).save("docs/example.jpg", quality=88)
    Image.fromarray(_axes_picture(example)).save("docs/normals.png", optimize=True)
