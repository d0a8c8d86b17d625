"""What a depth map says: the normals of its surfaces, and the box that its walls, floor and ceiling lie on."""

import itertools

import numpy as np
from jaxtyping import Bool, Float, UInt8
from scipy.spatial.transform import Rotation

from roomnet_jax.geometry.camera import Camera, cell_centres, ray_matrix, rotation_matrix
from roomnet_jax.geometry.room import FACE_NORMALS, Face, Room
from roomnet_jax.geometry.room_types import Surface

_USUAL_CAMERA_HEIGHT = 1.35  # metres


def normals_from_depth(
    depth: Float[np.ndarray, "height width"], camera: Camera, stride: int = 3, radius: int = 9
) -> Float[np.ndarray, "rows columns 3"]:
    """Normals in camera space at the centres of cells `stride` pixels wide; zero where there is no plane.

    Each comes from a plane fitted to the neighbours within `radius` pixels that are within 5% of its own depth, so
    the fit stops at depth edges.
    """
    cells = cell_centres(*camera.size, camera.width // stride, camera.height // stride)
    x, y = np.moveaxis(np.round(cells[..., :2]).astype(int), -1, 0)
    inverse = np.pad(np.divide(1, depth, out=np.zeros(depth.shape), where=depth > 0), radius)
    offsets = np.array(list(itertools.product(range(-radius, radius + 1, 2), repeat=2)))
    samples = np.stack([inverse[y + radius + down, x + radius + across] for across, down in offsets], axis=-1)
    own = inverse[y + radius, x + radius, None]
    near = (np.abs(samples - own) < 0.05 * own).astype(float)

    # On a plane, inverse depth is slope·offset + constant.
    design = np.c_[offsets, np.ones(len(offsets))]
    moments = np.einsum("rck,ki,kj->rcij", near, design, design, optimize=True) + 1e-9 * np.eye(3)
    plane = np.linalg.solve(moments, ((near * samples) @ design)[..., None])[..., 0]
    plane[..., 2] -= plane[..., 0] * x + plane[..., 1] * y
    normals = -plane @ np.linalg.inv(ray_matrix(camera.focal, camera.cx, camera.cy))
    return normals / (np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-12) * (near.mean(-1) > 0.5)[..., None]


def manhattan_rotation(normals: Float[np.ndarray, "n 3"], weights: Float[np.ndarray, " n"]) -> Float[np.ndarray, "3 3"]:
    """The rotation from camera to world that puts the most normals along the world's axes."""
    tilt = rotation_matrix(0, np.radians(-10), 0)
    x, _, z = (normals @ tilt.T).T
    yaw = -np.angle(np.sum(weights * (z + 1j * x) ** 4)) / 4
    rotation = rotation_matrix(yaw, 0, 0) @ tilt
    for limit in np.cos(np.radians([30, 20, 15, 10, 10])):
        cosines = normals @ rotation.T @ FACE_NORMALS.T
        along = cosines.max(1) > limit
        if along.sum() < 2:
            break
        # The last estimate joins in weakly, to hold the turn about an axis when all normals lie along that one.
        world, seen = np.r_[FACE_NORMALS[cosines.argmax(1)[along]], np.eye(3)], np.r_[normals[along], rotation]
        rotation = Rotation.align_vectors(world, seen, np.r_[weights[along], np.ones(3)])[0].as_matrix()
    return rotation


def room_from_depth(
    camera: Camera,
    depth: Float[np.ndarray, "rows columns"],
    normals: Float[np.ndarray, "rows columns 3"],
    surfaces: UInt8[np.ndarray, "rows columns"],
    valid: Bool[np.ndarray, "rows columns"],
) -> Room | None:
    """The box in metres, or None where no box agrees with the depth.

    `surfaces` marks the visible floor and ceiling by their ids, and every visible wall as the front wall.
    """
    if np.count_nonzero(surfaces[valid]) <= 0.1 * valid.sum():
        return None
    pixels = cell_centres(*camera.size, *depth.shape[::-1])[valid]
    depth, normals, surfaces = depth[valid], normals[valid], surfaces[valid]
    camera = camera.turned_to(manhattan_rotation(normals, np.where(surfaces > 0, 1, 0.2)))
    reach = -(pixels @ camera.pixel_to_ray.T * depth[:, None]) @ FACE_NORMALS.T
    facing = normals @ camera.rotation.T @ FACE_NORMALS.T > np.cos(np.radians(25))

    distances = np.full(6, np.inf)
    for face in range(Face.BACK):
        on_face = surfaces == face + 1 if face < Face.LEFT else (surfaces == Surface.FRONT_WALL) & facing[:, face]
        if on_face.mean() > 0.004:
            distances[face] = np.median(reach[on_face, face])
    if np.isinf(distances[Face.FLOOR]):  # Furniture may hide a floor that the empty room would show.
        distances[Face.FLOOR] = max(_USUAL_CAMERA_HEIGHT, np.percentile(reach[:, Face.FLOOR], 99))
    if np.isinf(distances[Face.CEILING + 1 :]).all() or distances.min() < 0.2:
        return None

    fraction = (reach / distances).max(1)  # of the way from the camera to the box
    on_box = np.abs(fraction[surfaces > 0] - 1) < 0.12
    agrees = on_box.mean() > 0.85 and np.mean(fraction > 1.15) < 0.06
    return Room(camera, tuple(distances.tolist())).facing_front() if agrees else None
