"""`room.glb`: each surface in view as a mesh with the photo on it, and the camera."""

import dataclasses
import itertools
from typing import Any

import numpy as np
import trimesh
from PIL import Image

from roomnet_jax import photos
from roomnet_jax.geometry.camera import TO_OPENCV
from roomnet_jax.photos import Photo
from roomnet_jax.results.flat import flatten
from roomnet_jax.results.world import CameraInfo, Plane

_TEXTURE_SIZE = 2048
_UNLIT = "KHR_materials_unlit"  # The photo has its light in it already.
_CLAMP_TO_EDGE = 33071


def to_glb(photo: Photo, surfaces: dict[str, list[Plane]], camera: CameraInfo) -> bytes:
    """Each surface is a list of convex pieces of one plane."""
    height, width = photo.shape[:2]
    source, scene = photos.shrink(photo, _TEXTURE_SIZE), trimesh.Scene()
    for name, pieces in surfaces.items():
        plane = dataclasses.replace(pieces[0], polygon=np.concatenate([piece.polygon for piece in pieces]))
        flat = flatten(plane, camera, _TEXTURE_SIZE)
        texture = Image.fromarray(flat.warp(source, (width, height)))
        texture.format, texture.encoderinfo = "JPEG", {"quality": 90}
        material = trimesh.visual.material.PBRMaterial(name, baseColorTexture=texture, metallicFactor=0)
        u, down = ((flat.outline + 0.5) / flat.size).T
        # Each polygon is clockwise, and glTF's front faces are anticlockwise.
        spans = itertools.pairwise(np.cumsum([0, *(len(piece.polygon) for piece in pieces)]))
        fan = [(first, corner + 1, corner) for first, stop in spans for corner in range(first + 1, stop - 1)]
        visual = trimesh.visual.TextureVisuals(np.c_[u, 1 - down], material)
        normals = np.tile(plane.normal, (len(plane.polygon), 1))
        mesh = trimesh.Trimesh(plane.polygon, fan, vertex_normals=normals, visual=visual, process=False)
        scene.add_geometry(mesh, node_name=name, geom_name=name)

    def finish(tree: dict[str, Any]) -> None:
        """trimesh's own camera has the wrong aspect ratio, and it knows no unlit material."""
        pose = np.linalg.inv(camera.world_to_camera)
        pose[:3, :3] @= TO_OPENCV
        nearest = min(plane.normal @ pose[:3, 3] + plane.offset for plane, *_ in surfaces.values())
        # A glTF camera looks through its own centre, so it is made wide enough to hold an off-centre photo.
        centre = camera.K[:2, 2] + 0.5
        half = np.maximum(centre, (width, height) - centre)
        yfov, aspect = 2 * np.arctan(half[1] / camera.K[1, 1]), half[0] / half[1]
        lens = {"yfov": yfov, "aspectRatio": aspect, "znear": nearest / 20, "zfar": 1e4 * nearest}
        photo_in_view = {"view": (2 * half).tolist(), "photo": [*(half - centre).tolist(), width, height]}
        tree["cameras"] = [{"name": "camera", "type": "perspective", "perspective": lens, "extras": photo_in_view}]
        tree["scenes"][0]["nodes"].append(len(tree["nodes"]))
        tree["nodes"].append({"name": "camera", "camera": 0, "matrix": pose.T.ravel().tolist()})
        tree["extensionsUsed"] = [_UNLIT]
        for each in tree["materials"]:
            each["extensions"] = {_UNLIT: {}}
        tree["samplers"] = [{"wrapS": _CLAMP_TO_EDGE, "wrapT": _CLAMP_TO_EDGE}]
        for each in tree["textures"]:
            each["sampler"] = 0

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, tree_postprocessor=finish)
