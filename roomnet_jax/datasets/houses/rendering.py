"""Hands a scene to the path tracer, and gets a view's light and its labels back."""

import dataclasses
from typing import Any, NamedTuple

import cv2
import numpy as np
import warp as wp
from jaxtyping import Float, UInt8

from roomnet_jax.datasets.houses import tracer
from roomnet_jax.datasets.houses.scene import Scene
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class, Finish

_SMOOTHING_STEPS = (1, 2, 3, 1, 5, 8, 12)


@dataclasses.dataclass(frozen=True)
class Weather:
    """The light that is no lamp's and no window's."""

    to_sun: tuple[float, float, float] = (0, 1, 0)
    sunlight: float = 0
    ambient: float = 0
    flash: float = 0


class Rendering(NamedTuple):
    """Each map is the camera's picture, squashed to a square."""

    light: Float[np.ndarray, "side side 3"]
    """Linear."""
    classes: UInt8[np.ndarray, "side side"]
    finishes: UInt8[np.ndarray, "side side"]
    normals: Float[np.ndarray, "side side 3"]
    """In camera space."""
    depth: Float[np.ndarray, "side side"]


class Renderer:
    def __init__(self, textures: UInt8[np.ndarray, "count side side 3"]) -> None:
        self._world: Any = tracer.World()
        self._world.textures = wp.array(textures, wp.vec3ub)

    def load(self, scene: Scene) -> None:
        materials = list(dict.fromkeys(mesh.material for mesh in scene.meshes))
        numbers = {material: number for number, material in enumerate(materials)}
        faces = [len(mesh.points) // 3 for mesh in scene.meshes]
        points = np.concatenate([mesh.points for mesh in scene.meshes])
        self._mesh = wp.Mesh(wp.array(points, wp.vec3), wp.array(np.arange(len(points)), wp.int32))

        world = self._world
        world.mesh = self._mesh.id
        world.normals = wp.array(np.concatenate([mesh.normals for mesh in scene.meshes]), wp.vec3)
        world.uv = wp.array(np.concatenate([mesh.uv for mesh in scene.meshes]), wp.vec2)
        world.material_of_face = wp.array(np.repeat([numbers[each.material] for each in scene.meshes], faces), wp.int32)
        surfaces = [vars(each) | {"tint": np.power(each.tint, 2.2)} for each in materials]
        world.materials = tracer.records(tracer.Surface, surfaces)
        world.lamps = tracer.records(tracer.Lamp, [vars(each) for each in scene.lights])

        # The last entry is for a ray that meets nothing.
        labels = [each.label for each in materials]
        self._classes = np.array([Class.WALL if isinstance(each, Finish) else each for each in labels] + [0], np.uint8)
        self._finishes = np.array([each if isinstance(each, Finish) else 0 for each in labels] + [0], np.uint8)

    def render(self, eye: np.ndarray, camera: Camera, side: int, weather: Weather, seed: int = 0) -> Rendering:
        for name, value in vars(weather).items():
            setattr(self._world, name, value)
        fine = (2 * side, 2 * side)
        traced, lighting = wp.zeros(fine, tracer.Sample), wp.zeros((side, side), tracer.Lighting)
        view = wp.vec3(*eye), wp.mat33(*camera.unit_square_to_ray.ravel())
        wp.launch(tracer.trace, fine, [self._world, *view, seed, traced, lighting], block_dim=128)

        samples = traced.numpy()
        first = samples[::2, ::2]
        guides = [wp.array(np.ascontiguousarray(first[name]), wp.vec3) for name in ("shown_point", "shown_normal")]
        for step in _SMOOTHING_STEPS:
            noisy, lighting = lighting, wp.empty_like(lighting)
            wp.launch(tracer.smooth, (side, side), [*guides, noisy, step, lighting])
        light = wp.empty(fine, wp.vec3)
        wp.launch(tracer.shade, fine, [traced, lighting, light])

        # Labels come from one sample of each pixel. Taking them from opposite corners in turn leaves them unshifted.
        rows, columns = np.indices((side, side))
        corner = (rows + columns) % 2
        chosen = samples[2 * rows + corner, 2 * columns + corner]
        return Rendering(
            light=_halved(light.numpy()),
            classes=self._classes[chosen["material"]],
            finishes=self._finishes[chosen["material"]],
            normals=directions.unit(_halved(samples["normal"]) @ camera.rotation.astype(np.float32)),
            depth=_pixel_depth(samples["depth"], chosen["depth"]),
        )


def _halved(samples: np.ndarray) -> np.ndarray:
    return cv2.resize(np.ascontiguousarray(samples), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _pixel_depth(samples: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The mean of a pixel's samples, or on an outline one of them, since the mean would lie in mid-air."""
    mean = _halved(samples)
    return np.where(np.abs(mean - chosen) < 0.02 * chosen, mean, chosen)
