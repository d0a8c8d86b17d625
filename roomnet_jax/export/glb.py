"""`room.glb`: each surface in view as a mesh with the photo on it, and the camera."""

import dataclasses
import itertools
from typing import Any

import numpy as np
import trimesh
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


def to_glb(world: World) -> bytes:
    surfaces: dict[str, list[Plane]] = {}
    for piece in world.shell.pieces:
        surfaces.setdefault(_name(world.shell, piece.plane), []).append(world.plane_of(piece))
    photo, scene = photos.shrink(world.found.photo, _TEXTURE_SIZE), trimesh.Scene()
    for name, pieces in surfaces.items():
        scene.add_geometry(_mesh(name, pieces, photo, world), node_name=name, geom_name=name)

    def finish(tree: dict[str, Any]) -> None:
        """trimesh's own camera has the wrong aspect ratio, and it knows no unlit material."""
        _add_camera(tree, world.camera, world.found.framing.size, [pieces[0] for pieces in surfaces.values()])
        _make_unlit(tree)

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, tree_postprocessor=finish)


def _name(shell: Shell, plane: int) -> str:
    if plane == PlaneId.SECOND_CEILING:
        return "ceiling_2"
    if plane in shell.walls and not shell.is_box:
        return f"wall_{plane - 1}"
    return Surface(shell.names[plane]).name.lower()


def _mesh(name: str, pieces: list[Plane], photo: Photo, world: World) -> trimesh.Trimesh:
    """From the convex pieces of one plane."""
    plane = dataclasses.replace(pieces[0], polygon=np.concatenate([piece.polygon for piece in pieces]))
    flat = flatten(plane, world.camera, _TEXTURE_SIZE)
    texture = Image.fromarray(flat.warp(photo, world.found.framing.size))
    texture.format = "JPEG"
    texture.encoderinfo = {"quality": 90}
    material = trimesh.visual.material.PBRMaterial(name, baseColorTexture=texture, metallicFactor=0)
    across, down = ((flat.outline + 0.5) / flat.size).T
    visual = trimesh.visual.TextureVisuals(np.c_[across, 1 - down], material)

    # Each polygon is clockwise, and glTF's front faces are anticlockwise.
    spans = itertools.pairwise(np.cumsum([0, *(len(piece.polygon) for piece in pieces)]))
    fans = [(first, corner + 1, corner) for first, stop in spans for corner in range(first + 1, stop - 1)]
    normals = np.tile(plane.normal, (len(plane.polygon), 1))
    return trimesh.Trimesh(plane.polygon, fans, vertex_normals=normals, visual=visual, process=False)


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
