"""Reads photos as a viewer shows them."""

import contextlib
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from jaxtyping import UInt8
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from roomnet_jax.errors import RoomNetError

Photo = UInt8[np.ndarray, "height width 3"]

MAX_MEGAPIXELS = 250
MIN_SIDE, MAX_SIDE = 16, 65500  # The largest is JPEG's, for the overlay.
_SUFFIXES = (".avif", ".bmp", ".gif", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
# These are TIFFs inside, and Pillow would read their thumbnails.
_RAW_SUFFIXES = (".arw", ".cr2", ".dng", ".nef", ".nrw", ".pef", ".srw")
# Pillow knows more, and hands some, such as EPS, to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")

pillow_heif.register_heif_opener()
# Pillow refuses twice this number, and its default would refuse a 200-megapixel phone's photos.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_MEGAPIXELS * 10**6 // 2)


def is_photo(path: Path) -> bool:
    """Whether a file in a folder is meant as a photo: by its extension, or else by its content."""
    if path.suffix.lower() in _SUFFIXES:
        return path.is_file()
    try:
        with opened(path):
            return True
    except RoomNetError:
        return False


def read_photo(path: Path) -> Photo:
    """The photo in RGB, after its EXIF rotation."""
    with opened(path) as image:
        return to_rgb(image)


def with_focal(source: Any) -> tuple[Photo, float | None]:
    """A photo from a path, a Pillow image or an array, and the focal length in pixels if its EXIF has one."""
    if isinstance(source, Path):
        with opened(source) as image:
            return with_focal(image)
    photo = as_photo(source)
    focal = _exif_focal(source) if isinstance(source, Image.Image) else None
    return photo, focal and focal * math.hypot(*photo.shape[:2])


def _exif_focal(image: Image.Image) -> float | None:
    """The focal length that the camera recorded, as a fraction of the picture's diagonal. A crop makes it wrong."""
    with contextlib.suppress(Exception):  # The tags may be absent, or damaged in any way, and the photo is still good.
        tags, name = image.getexif().get_ifd(ExifTags.IFD.Exif), ExifTags.Base
        if tags.get(name.FocalLengthIn35mmFilm):
            focal = float(tags[name.FocalLengthIn35mmFilm]) / math.hypot(36, 24)
        else:
            unit = {2: 25.4, 3: 10, 4: 1}[tags.get(name.FocalPlaneResolutionUnit, 2)]  # millimetres
            pixels = float(tags[name.FocalLength]) * float(tags[name.FocalPlaneXResolution]) / unit
            focal = pixels / math.hypot(tags[name.ExifImageWidth], tags[name.ExifImageHeight])
        return focal if 0.2 < focal < 5 else None
    return None


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Opens a picture by its content, whatever its name says. Any failure in the block is reported with its name."""
    try:
        if path.exists() and not path.is_file():
            raise RoomNetError("not an ordinary file")
        if path.suffix.lower() in _RAW_SUFFIXES:
            raise RoomNetError("a camera's RAW file; export it as JPEG")
        # Given a path in place of a file, Pillow returns some rotated TIFFs in the wrong shape.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=_FORMATS)
            check_size(*image.size)
            yield image
        return
    except RoomNetError as error:
        cause = str(error)
    except Image.DecompressionBombError:
        cause = f"larger than the limit of {MAX_MEGAPIXELS} megapixels"
    except UnidentifiedImageError:
        cause = "not a photo in a known format, or damaged" if path.stat().st_size else "the file is empty"
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"truncated or damaged ({' '.join(str(error).split())})"
    raise RoomNetError(f"{path}: {cause}")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise RoomNetError(f"larger than the limit of {MAX_MEGAPIXELS} megapixels")
    if min(width, height) < MIN_SIDE or max(width, height) > MAX_SIDE:
        raise RoomNetError(f"{width}×{height} pixels, and each side must be from {MIN_SIDE} to {MAX_SIDE}")


def to_rgb(image: Image.Image) -> Photo:
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # Otherwise this would only copy it.
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def resize(photo: Photo, size: tuple[int, int]) -> Photo:
    """The photo at another (width, height). Training and prediction both resize this way."""
    return np.asarray(Image.fromarray(photo).resize(size, Image.Resampling.BICUBIC, reducing_gap=3))


def shrink(photo: Photo, long_side: int) -> Photo:
    """The photo in its own shape, no longer than `long_side`."""
    height, width = photo.shape[:2]
    scale = long_side / max(height, width)
    return resize(photo, (max(1, round(width * scale)), max(1, round(height * scale)))) if scale < 1 else photo


def as_photo(picture: Any) -> Photo:
    """A Pillow image, or an array that is grey, RGB or RGBA: 8-bit, 16-bit, or floats from 0 to 1."""
    if not isinstance(picture, Image.Image):
        array = np.asarray(picture)
        if array.ndim != 2 and (array.ndim != 3 or array.shape[2] not in (1, 3, 4)):
            raise RoomNetError(f"A photo has the shape (height, width, 3), not {array.shape}.")
        if array.dtype == np.uint16:
            array = (array >> 8).astype(np.uint8)
        elif array.dtype.kind == "f" and ((array >= 0) & (array <= 1)).all():
            array = np.round(array * 255).astype(np.uint8)
        elif array.dtype != np.uint8:
            raise RoomNetError(
                f"A photo's values are uint8, uint16, or floats from 0 to 1. These {array.dtype} are not."
            )
        picture = Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
    check_size(*picture.size)
    return to_rgb(picture)
