"""Brings a photo's colours into sRGB, as a viewer on an ordinary screen shows them."""

import contextlib
import functools
import io
import re

import cv2
import numpy as np
from jaxtyping import Float
from PIL import Image, ImageCms

# The codes of ITU-T H.273, which HEIC, AVIF and PNG use in place of a profile.
_SRGB, _PQ, _HLG = 13, 16, 18
_TO_SRGB = {
    9: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),  # BT.2020
    12: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]),  # Display P3
}
_REFERENCE_WHITE = 203  # cd/m², by ITU-R BT.2408
_KNEE = 0.85  # of that white; brighter light is squeezed into what is left
_HEADROOM, _LEVELS = 4, 2**16 - 1


def note_codes(image: Image.Image, header: bytes) -> None:
    """Pillow passes over an AVIF's and a PNG's codes, so this reads them from the start of the file."""
    pattern = {"AVIF": rb"(?s)colrnclx\0(.)\0(.)", "PNG": rb"(?s)\0\0\0\x04cICP(.)(.)"}.get(image.format or "")
    if pattern and (found := re.search(pattern, header)):
        image.info["nclx_profile"] = {"color_primaries": ord(found[1]), "transfer_characteristics": ord(found[2])}


def to_srgb(image: Image.Image, keep_alpha: bool = False) -> Image.Image:
    """An RGB image, on white wherever it was transparent. With `keep_alpha`, an RGBA one."""
    codes, profile = image.info.get("nclx_profile") or {}, image.info.get("icc_profile")
    primaries, transfer = codes.get("color_primaries", 1), codes.get("transfer_characteristics", _SRGB)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")

    if transfer in (_PQ, _HLG) or (primaries in _TO_SRGB and not profile):
        image = Image.fromarray(_from_codes(np.asarray(image.convert("RGB")), primaries, transfer))
    elif profile:
        image = _from_profile(image, profile)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if keep_alpha:
        return Image.merge("RGBA", [*image.split(), alpha or Image.new("L", image.size, 255)])
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def _from_profile(image: Image.Image, content: bytes) -> Image.Image:
    with contextlib.suppress(ImageCms.PyCMSError, OSError):  # Viewers pass over a profile that they cannot use, too.
        source, srgb = ImageCms.ImageCmsProfile(io.BytesIO(content)), ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(source, srgb, image.mode, "RGB")
        if image.mode != "RGB" or _changes_colours(transform):
            return transform.apply(image)
    return image


def _changes_colours(transform: ImageCms.ImageCmsTransform) -> bool:
    """Most profiles are sRGB's, whatever they are called, and applying one takes longer than decoding the photo."""
    colours = (15 * np.indices((18, 18, 18)).reshape(3, 18, -1).T).astype(np.uint8)
    return bool(np.abs(np.asarray(transform.apply(Image.fromarray(colours)), int) - colours).max() > 1)


def _from_codes(pixels: np.ndarray, primaries: int, transfer: int) -> np.ndarray:
    """Through linear light in 16 bits, with a table on each side."""
    linear = _to_linear(np.arange(256) / 255, transfer).clip(0, _HEADROOM)
    light: np.ndarray = cv2.LUT(pixels, np.round(linear / _HEADROOM * _LEVELS).astype(np.uint16))
    light = cv2.transform(light, _TO_SRGB.get(primaries, np.eye(3)))

    shown = np.linspace(0, _HEADROOM, _LEVELS + 1)
    if transfer in (_PQ, _HLG):
        shown = np.where(shown < _KNEE, shown, _KNEE + (1 - _KNEE) * np.tanh((shown - _KNEE) / (1 - _KNEE)))
    return from_linear(shown)[light.view(np.uint16)]


def regraded(pixels: np.ndarray, gamma: float, gains: Float[np.ndarray, "3"]) -> np.ndarray:
    """With another gamma, and a gain for each channel."""
    levels = np.linspace(0, 1, 256)[:, None, None] ** gamma * gains
    return cv2.LUT(pixels, np.round(255 * levels.clip(0, 1)).astype(np.uint8))


def to_linear(pixels: np.ndarray) -> np.ndarray:
    """From sRGB's 8 bits to light, with white at 1."""
    return cv2.LUT(pixels, _to_linear(np.arange(256) / 255, _SRGB).astype(np.float32))


def from_linear(light: np.ndarray) -> np.ndarray:
    return _srgb_table()[(light.clip(0, 1) * _LEVELS + 0.5).astype(np.uint16)]


@functools.cache
def _srgb_table() -> np.ndarray:
    light = np.linspace(0, 1, _LEVELS + 1)
    return np.round(255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)).astype(
        np.uint8
    )


def _to_linear(signal: Float[np.ndarray, "256"], transfer: int) -> Float[np.ndarray, "256"]:
    """With white at 1. The two HDR curves are those of ITU-R BT.2100."""
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return nits / _REFERENCE_WHITE
    if transfer == _HLG:
        scene = np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        return 1000 * scene**1.2 / _REFERENCE_WHITE
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
