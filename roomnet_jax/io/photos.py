"""Reads photos as a viewer shows them."""

import contextlib
import io
import os
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import cv2
import numpy as np
import pillow_heif
from jaxtyping import UInt8
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import colours

Photo = UInt8[np.ndarray, "height width 3"]
PathLike = str | os.PathLike[str]
type Source = PathLike | bytes | IO[bytes] | Image.Image | np.ndarray

EXAMPLE = Path(__file__).parents[1] / "example.jpg"
MAX_MEGAPIXELS = 250
MIN_SIDE, MAX_SIDE = 16, 65500  # The largest is JPEG's, for the overlay.
_SUFFIXES = (".avif", ".bmp", ".gif", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
# Many RAW files are TIFFs inside, and Pillow would read their thumbnails.
_RAW = "3fr arw cr2 cr3 crw dng erf gpr iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"
_UNREAD = {f".{each}": "a camera's RAW file" for each in _RAW.split()} | {".jxl": "a JPEG XL file"}
_JPEG_XL_STARTS = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
# Pillow knows more, and hands some, such as EPS, to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
_HEADER = 2**16  # bytes

pillow_heif.register_heif_opener()


class DecodedPhoto(NamedTuple):
    """A photo with what its file says about it."""

    pixels: Photo
    path: str | None
    exif: dict[int, Any]
    """The camera's tags."""


def is_photo(path: Path) -> bool:
    """Whether a file in a folder is meant as a photo: by its extension, or else by its content."""
    if path.suffix.lower() in (*_SUFFIXES, *_UNREAD):
        return path.is_file()
    try:
        with opened(path):
            return True
    except RoomNetError:
        return False


def read_photo(path: Path) -> Photo:
    """The photo in sRGB, after its EXIF rotation."""
    return read(path).pixels


def read(source: Source, keep_alpha: bool = False) -> DecodedPhoto:
    if isinstance(source, str | os.PathLike):
        with opened(Path(source)) as image:
            return _decoded(image, keep_alpha, os.fspath(source))
    with _explained():
        if isinstance(source, io.TextIOBase):
            raise RoomNetError('the file is open as text; open it with "rb"')
        content = source.read() if hasattr(source, "read") else source
        if isinstance(content, bytes | bytearray | memoryview):
            return _decoded(_open(io.BytesIO(content)), keep_alpha)
        return _decoded(content if isinstance(content, Image.Image) else _from_array(content), keep_alpha)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Opens a picture by its content, whatever its name says. Any failure in the block is reported with its name."""
    with _explained(f"{path}: "):
        if path.exists() and not path.is_file():
            raise RoomNetError("not an ordinary file")
        if kind := _UNREAD.get(path.suffix.lower()):
            raise RoomNetError(f"{kind}; export it as JPEG")
        # Given a path in place of a file, Pillow returns some rotated TIFFs in the wrong shape.
        with path.open("rb") as file:
            yield _open(file)


def _open(file: IO[bytes]) -> Image.Image:
    header = file.read(_HEADER)
    if not header:
        raise RoomNetError("the file is empty")
    if header.startswith(_JPEG_XL_STARTS):
        raise RoomNetError(f"{_UNREAD['.jxl']}; export it as JPEG")
    image = Image.open(file, formats=_FORMATS)
    check_size(*image.size)
    colours.note_codes(image, header)
    return image


def _decoded(image: Image.Image, keep_alpha: bool, path: str | None = None) -> DecodedPhoto:
    check_size(*image.size)
    image.load()
    tags = {}
    with contextlib.suppress(Exception):  # The tags may be damaged in any way, and the photo is still good.
        tags = dict(image.getexif().get_ifd(ExifTags.IFD.Exif))
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # Otherwise this would only copy it.
        image = ImageOps.exif_transpose(image)
    return DecodedPhoto(np.asarray(colours.to_srgb(image, keep_alpha)), path, tags)


def _from_array(picture: Any) -> Image.Image:
    """Grey, RGB or RGBA: 8-bit, 16-bit, or floats from 0 to 1."""
    array = np.asarray(picture)
    if array.ndim != 2 and (array.ndim != 3 or array.shape[2] not in (1, 3, 4)):
        raise RoomNetError(f"A photo has the shape (height, width, 3), not {array.shape}.")
    check_size(array.shape[1], array.shape[0])
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind == "f" and ((array >= 0) & (array <= 1)).all():
        array = np.round(array * 255).astype(np.uint8)
    elif array.dtype != np.uint8:
        raise RoomNetError(f"A photo's values are uint8, uint16, or floats from 0 to 1. These {array.dtype} are not.")
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)


class _PillowSettings:
    """While any thread reads a photo, Pillow is silent and takes a 200-megapixel phone's. Then it is as it was."""

    def __init__(self) -> None:
        self._lock, self._readers, self._undo = threading.Lock(), 0, contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._readers:
                self._undo.enter_context(warnings.catch_warnings(action="ignore"))
                self._undo.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
                Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6 // 2  # Pillow refuses twice this number.
            self._readers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._readers -= 1
            if not self._readers:
                self._undo.close()


_pillow_settings = _PillowSettings()


@contextlib.contextmanager
def _explained(prefix: str = "") -> Iterator[None]:
    """Turns whatever a decoder raises into a `RoomNetError`."""
    try:
        with _pillow_settings:
            yield
        return
    except MemoryError:
        raise
    except RoomNetError as error:
        cause = str(error)
    except Image.DecompressionBombError:
        cause = f"larger than the limit of {MAX_MEGAPIXELS} megapixels"
    except UnidentifiedImageError:
        cause = "not a photo in a known format, or damaged"
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"truncated or damaged ({' '.join(str(error).split())})"
    raise RoomNetError(prefix + cause)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise RoomNetError(f"larger than the limit of {MAX_MEGAPIXELS} megapixels")
    if min(width, height) < MIN_SIDE or max(width, height) > MAX_SIDE:
        raise RoomNetError(f"{width}×{height} pixels, and each side must be from {MIN_SIDE} to {MAX_SIDE}")


def to_jpeg(picture: Photo, quality: int = 90) -> bytes:
    Image.fromarray(picture).save(content := io.BytesIO(), "JPEG", quality=quality)
    return content.getvalue()


def size_of(picture: np.ndarray) -> tuple[int, int]:
    """(width, height)."""
    return picture.shape[1], picture.shape[0]


def resize(photo: Photo, size: tuple[int, int]) -> Photo:
    """The photo at another (width, height). Training and prediction both resize this way."""
    return np.asarray(Image.fromarray(photo).resize(size, Image.Resampling.BICUBIC, reducing_gap=3))


def resize_ids(ids: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """For values that must not be blended."""
    return cv2.resize(ids, size, interpolation=cv2.INTER_NEAREST_EXACT)


def shrink(photo: Photo, long_side: int) -> Photo:
    """The photo in its own shape, no longer than `long_side`."""
    width, height = size_of(photo)
    scale = long_side / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(photo, size, interpolation=cv2.INTER_AREA) if scale < 1 else photo
