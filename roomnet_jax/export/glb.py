"""`room.glb`: each surface as a mesh with its picture on it, and a photo's camera."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import trimesh
from jaxtyping import Float, Int
from PIL import Image

from roomnet_jax.formats.layout_json import CameraInfo, Plane
from roomnet_jax.geometry.camera import TO_OPENCV
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import PlaneId, Shell
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.measuring.flat import flatten
from roomnet_jax.measuring.world import World

_TEXTURE_SIZE = 2048
_UNLIT = "KHR_materials_unlit"  # The photo has its light in it already.
_CLAMP_TO_EDGE = 33071


class Face(NamedTuple):
    """A flat surface, with a picture on it."""

    name: str
    points: Float[np.ndarray, "points 3"]
    triangles: Int[np.ndarray, "triangles 3"]
    """They run anticlockwise for someone in the room."""
    normal: Float[np.ndarray, "3"]
    places: Float[np.ndarray, "points 2"]
    """Of the points, as shares of the way across and down the texture."""
    texture: Photo


def to_glb(world: World) -> bytes:
    surfaces: dict[str, list[Plane]] = {}
    for piece in world.shell.pieces:
        surfaces.setdefault(_name(world.shell, piece.plane), []).append(world.plane_of(piece))
    photo, planes = photos.shrink(world.found.photo, _TEXTURE_SIZE), [pieces[0] for pieces in surfaces.values()]
    faces = (_face(name, pieces, photo, world) for name, pieces in surfaces.items())
    return of_faces(faces, lambda tree: _add_camera(tree, world.camera, world.found.framing.size, planes))


def of_faces(faces: Iterable[Face], add_camera: Callable[[dict[str, Any]], None] = lambda _: None) -> bytes:
    scene = trimesh.Scene()
    for face in faces:
        scene.add_geometry(_mesh(face), node_name=face.name, geom_name=face.name)

    def finish(tree: dict[str, Any]) -> None:
        """trimesh's own camera has the wrong aspect ratio, and it knows no unlit material."""
        add_camera(tree)
        _make_unlit(tree)

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, tree_postprocessor=finish)


def _name(shell: Shell, plane: int) -> str:
    if plane == PlaneId.SECOND_CEILING:
        return "ceiling_2"
    if plane in shell.walls and not shell.is_box:
        return f"wall_{plane - 1}"
    return Surface(shell.names[plane]).name.lower()


def _face(name: str, pieces: list[Plane], photo: Photo, world: World) -> Face:
    """From the convex pieces of one plane."""
    plane = dataclasses.replace(pieces[0], polygon=np.concatenate([piece.polygon for piece in pieces]))
    flat = flatten(plane, world.camera, _TEXTURE_SIZE)
    # Each polygon is clockwise.
    spans = itertools.pairwise(np.cumsum([0, *(len(piece.polygon) for piece in pieces)]))
    fans = [(first, corner + 1, corner) for first, stop in spans for corner in range(first + 1, stop - 1)]
    texture = flat.warp(photo, world.found.framing.size)
    return Face(name, plane.polygon, np.array(fans), plane.normal, (flat.outline + 0.5) / flat.size, texture)


def _mesh(face: Face) -> trimesh.Trimesh:
    texture = Image.fromarray(face.texture)
    texture.format = "JPEG"
    texture.encoderinfo = {"quality": 90}
    material = trimesh.visual.material.PBRMaterial(face.name, baseColorTexture=texture, metallicFactor=0)
    across, down = face.places.T
    visual = trimesh.visual.TextureVisuals(np.c_[across, 1 - down], material)
    normals = np.tile(face.normal, (len(face.points), 1))
    return trimesh.Trimesh(face.points, face.triangles, vertex_normals=normals, visual=visual, process=False)


def _add_camera(tree: dict[str, Any], camera: CameraInfo, size: tuple[int, int], planes: list[Plane]) -> None:
    pose = np.linalg.inv(camera.world_to_camera)
    pose[:3, :3] @= TO_OPENCV
    nearest = min(plane.normal @ pose[:3, 3] + plane.offset for plane in planes)
    # A glTF camera looks through its own centre, so it is made wide enough to hold an off-centre photo.
    centre = camera.K[:2, 2] + 0.5
    half = np.maximum(centre, size - centre)
    yfov = 2 * np.arctan(half[1] / camera.K[1, 1])
    lens = {"yfov": yfov, "aspectRatio": half[0] / half[1], "znear": nearest / 20, "zfar": 1e4 * nearest}
    photo_in_view = {"view": (2 * half).tolist(), "photo": [*(half - centre).tolist(), *size]}
    tree["cameras"] = [{"name": "camera", "type": "perspective", "perspective": lens, "extras": photo_in_view}]
    tree["scenes"][0]["nodes"].append(len(tree["nodes"]))
    tree["nodes"].append({"name": "camera", "camera": 0, "matrix": pose.T.ravel().tolist()})


def _make_unlit(tree: dict[str, Any]) -> None:
    tree["extensionsUsed"] = [_UNLIT]
    for material in tree["materials"]:
        material["extensions"] = {_UNLIT: {}}
    tree["samplers"] = [{"wrapS": _CLAMP_TO_EDGE, "wrapT": _CLAMP_TO_EDGE}]
    for texture in tree["textures"]:
        texture["sampler"] = 0
