"""`room.glb`: each surface in view as a mesh with the photo on it, and the camera."""

from typing import Any

import numpy as np
import trimesh
from PIL import Image

from roomnet_jax.formats import photos
from roomnet_jax.formats.flat import flatten
from roomnet_jax.formats.photos import Photo
from roomnet_jax.formats.world import CameraInfo, Plane
from roomnet_jax.geometry.camera import TO_OPENCV

_TEXTURE_SIZE = 2048
_UNLIT = "KHR_materials_unlit"  # The photo has its light in it already.
_CLAMP_TO_EDGE = 33071


def to_glb(photo: Photo, planes: dict[str, Plane], camera: CameraInfo) -> bytes:
    height, width = photo.shape[:2]
    source, scene = photos.shrink(photo, _TEXTURE_SIZE), trimesh.Scene()
    for name, plane in planes.items():
        flat = flatten(plane, camera, _TEXTURE_SIZE)
        texture = Image.fromarray(flat.warp(source, (width, height)))
        texture.format, texture.encoderinfo = "JPEG", {"quality": 90}
        material = trimesh.visual.material.PBRMaterial(name, baseColorTexture=texture, metallicFactor=0)
        u, down = ((flat.outline + 0.5) / flat.size).T
        # The polygon is convex and clockwise, and glTF's front faces are anticlockwise.
        fan = [(0, corner + 1, corner) for corner in range(1, len(plane.polygon) - 1)]
        visual = trimesh.visual.TextureVisuals(np.c_[u, 1 - down], material)
        normals = np.tile(plane.normal, (len(plane.polygon), 1))
        mesh = trimesh.Trimesh(plane.polygon, fan, vertex_normals=normals, visual=visual, process=False)
        scene.add_geometry(mesh, node_name=name, geom_name=name)

    def finish(tree: dict[str, Any]) -> None:
        """trimesh's own camera has the wrong aspect ratio, and it knows no unlit material."""
        pose = np.linalg.inv(camera.world_to_camera)
        pose[:3, :3] @= TO_OPENCV
        nearest = min(plane.normal @ pose[:3, 3] + plane.offset for plane in planes.values())
        yfov = 2 * np.arctan(height / 2 / camera.K[1, 1])
        lens = {"yfov": yfov, "aspectRatio": width / height, "znear": nearest / 20, "zfar": 1e4 * nearest}
        tree["cameras"] = [{"name": "camera", "type": "perspective", "perspective": lens}]
        tree["scenes"][0]["nodes"].append(len(tree["nodes"]))
        tree["nodes"].append({"name": "camera", "camera": 0, "matrix": pose.T.ravel().tolist()})
        tree["extensionsUsed"] = [_UNLIT]
        for each in tree["materials"]:
            each["extensions"] = {_UNLIT: {}}
        tree["samplers"] = [{"wrapS": _CLAMP_TO_EDGE, "wrapT": _CLAMP_TO_EDGE}]
        for each in tree["textures"]:
            each["sampler"] = 0

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, tree_postprocessor=finish)
