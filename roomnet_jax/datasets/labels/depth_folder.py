"""A folder of photos and depth maps, from the user's own sensor or from B3DO. It needs no step to prepare it."""

import math
from pathlib import Path

import numpy as np
from jaxtyping import Float
from PIL import ImageOps

from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.labels.pairing import Entry, Label, nearest
from roomnet_jax.datasets.sources import nyuv2
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import label_files
from roomnet_jax.formats.photo_search import find_photos
from roomnet_jax.formats.result_folders import FILES
from roomnet_jax.geometry.camera import Camera, rescale
from roomnet_jax.geometry.depth import normals_from_depth
from roomnet_jax.io import photos

_CAMERA_FILE, _DEPTH_SUFFIX = "camera.json", "_depth"
_B3DO_PHOTOS, _B3DO_DEPTH = "KinectColor", "RegisteredDepthData"
_PHOTO_FOLDERS, _DEPTH_FOLDERS = ("rgb", "color", "colour"), ("depth", "depths")
_LONG_SIDE = 640  # Depth is worked on at no more than a Kinect's size.


def holds_depth(folder: Path) -> bool:
    return any(_is_depth(path) or path.name == _B3DO_PHOTOS for path in folder.rglob("[!.]*"))


def entries(folder: Path) -> list[Entry]:
    """The depth of NAME.jpg is NAME_depth.png or NAME_depth.npy, and that of rgb/ or color/NAME.jpg is in depth/."""
    found = find_photos([folder])[0]

    def entry(name: str, photo: Path, depth: Path | None) -> Entry:
        return Entry(name, photo, (Label(depth),) if depth else (), nearest(_CAMERA_FILE, folder, photo))

    if any(each.photo.parent.name == _B3DO_PHOTOS for each in found):
        frames = [each.photo for each in found if each.photo.parent.name == _B3DO_PHOTOS]
        return [entry(each.stem, each, each.parent.with_name(_B3DO_DEPTH) / f"{each.stem}_abs.png") for each in frames]

    def name(path: Path) -> str:
        *parents, _ = path.relative_to(folder).parts
        parents = parents[:-1] if path.parent.name.lower() in _PHOTO_FOLDERS + _DEPTH_FOLDERS else parents
        return "/".join([*parents, path.stem.removesuffix(_DEPTH_SUFFIX)])

    depths = {name(path): path for path in sorted(folder.rglob("[!.]*")) if _is_depth(path)}
    listed = [each.photo for each in found if not _is_depth(each.photo) and each.photo.name not in FILES]
    if not listed:
        raise RoomNetError(f"{folder} holds no photos.")
    return [entry(name(photo), photo, depths.get(name(photo))) for photo in listed]


def example(folder: Path, entry: Entry) -> Example:
    if not entry.labels:
        raise RoomNetError(f"{entry.photo}: no depth map, such as {entry.photo.stem}{_DEPTH_SUFFIX}.png")
    path = entry.labels[0].path
    image, depth = photos.read_photo(entry.photo), _read_depth(path)
    size, (rows, columns) = (image.shape[1], image.shape[0]), depth.shape
    if not math.isclose(columns / rows, size[0] / size[1], rel_tol=0.02):
        raise RoomNetError(f"{path}: it is {columns}×{rows}, which is not the shape of the {size[0]}×{size[1]} photo")
    camera = _camera(folder, entry, size)

    scale = min(1, _LONG_SIDE / max(rows, columns))
    small = round(columns * scale), round(rows * scale)
    depth = photos.resize_ids(depth, small)
    centre = rescale(np.array([camera.cx, camera.cy]), size, small)
    reach = max(small) / _LONG_SIDE
    sensor = Camera(*small, camera.focal * small[0] / size[0], *centre)
    normals = normals_from_depth(depth, sensor, stride=max(1, round(3 * reach)), radius=max(2, round(9 * reach)))
    if not normals.any():
        raise RoomNetError(f"{path}: too little depth to fit any plane to")
    return Example(entry.name, image, camera, normals=normals.astype(np.float32), depth=depth)


def _is_depth(path: Path) -> bool:
    return path.suffix.lower() in (".png", ".npy") and (
        path.stem.endswith(_DEPTH_SUFFIX) or path.parent.name.lower() in _DEPTH_FOLDERS
    )


def _read_depth(path: Path) -> Float[np.ndarray, "rows columns"]:
    """PNGs hold millimetres, and arrays metres. A wrong unit changes no normal and no edge."""
    if path.suffix.lower() == ".npy":
        try:
            depth = np.load(path, mmap_mode="r", allow_pickle=False).squeeze()
            if depth.ndim != 2 or depth.size > photos.MAX_MEGAPIXELS * 10**6:
                raise ValueError(f"its shape is {depth.shape}")
            depth = depth.astype(np.float32)
        except (ValueError, EOFError, AttributeError) as error:
            raise RoomNetError(f"{path}: not a 2D array of numbers ({error})") from error
    else:
        with photos.opened(path) as image:
            if not image.mode.startswith("I"):
                raise RoomNetError("a depth map is 16-bit grey, and this is an 8-bit or colour picture")
            depth = np.asarray(ImageOps.exif_transpose(image), np.float32) / 1000
    return np.where(np.isfinite(depth) & (depth > 0), depth, 0)


def _camera(folder: Path, entry: Entry, size: tuple[int, int]) -> Camera:
    photo, path = entry.photo, entry.key
    form = '{"fx": 525, "fy": 525, "cx": 319.5, "cy": 239.5}, in the pixels of the photo'
    if path is None:
        if photo.parent.name == _B3DO_PHOTOS and size == nyuv2.CAMERA.size:
            return nyuv2.CAMERA  # B3DO gives no calibration, and this is a Kinect's too.
        raise RoomNetError(f"{photo}: normals need the camera. Write {folder / _CAMERA_FILE} as {form}")
    content = label_files.read_json(path)
    try:
        fx, fy, cx, cy = (float(content[key]) for key in ("fx", "fy", "cx", "cy"))
    except KeyError, TypeError, ValueError, OverflowError:
        raise RoomNetError(f"{path}: it needs four numbers, as in {form}") from None
    centred = all(abs(middle / side - 0.5) < 0.15 for middle, side in zip((cx, cy), size, strict=True))
    if not (centred and 0.1 < fx / size[0] < 10 and math.isclose(fx, fy, rel_tol=0.03)):
        raise RoomNetError(
            f"{path}: this is no camera for the {size[0]}×{size[1]} photo {photo.name}. "
            "fx and fy are in its pixels and about equal, and cx and cy are near its middle"
        )
    return Camera(*size, (fx + fy) / 2, cx, cy)
