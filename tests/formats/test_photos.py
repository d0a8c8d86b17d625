import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from roomnet_jax import RoomNetError
from roomnet_jax.formats.photos import as_photo, read_photo

FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP"]


def assert_same(photo, expected, tolerance=4):
    assert photo.shape == expected.shape and photo.dtype == np.uint8
    assert np.abs(photo.astype(int) - expected).mean() < tolerance


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_whatever_its_name(name, example, tmp_path):
    Image.fromarray(example.image).save(path := tmp_path / "salón de été.JPG", name, quality=95)
    assert_same(read_photo(path), example.image)


@pytest.mark.parametrize("name", FORMATS[:-1])
@pytest.mark.parametrize(("orientation", "stored"), [(6, "ROTATE_90"), (3, "ROTATE_180"), (2, "FLIP_LEFT_RIGHT")])
def test_exif_rotation(name, orientation, stored, example, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    turned = Image.fromarray(example.image).transpose(Image.Transpose[stored])
    turned.save(path := tmp_path / "photo", name, exif=exif.tobytes(), quality=95)
    assert_same(read_photo(path), example.image)


@pytest.mark.parametrize(("mode", "name"), [("P", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG")])
def test_colour_modes(mode, name, example, tmp_path):
    Image.fromarray(example.image).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / "x", name, quality=95)
    assert_same(read_photo(tmp_path / "x"), example.image)


@pytest.mark.parametrize("name", ["PNG", "TIFF"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_grey_in_8_and_16_bits(name, scale, example, tmp_path):
    grey = example.image[..., 1]
    Image.fromarray(grey * scale).save(tmp_path / "x", name)
    np.testing.assert_array_equal(read_photo(tmp_path / "x"), np.dstack([grey] * 3))


@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_file_is_named_on_one_line(name, example, tmp_path):
    Image.fromarray(example.image).save(whole := io.BytesIO(), name)
    (path := tmp_path / "cut.jpg").write_bytes(whole.getvalue()[: whole.tell() * 2 // 3])
    with pytest.raises(RoomNetError, match=r"^[^\n]*cut\.jpg: [^\n]*damaged[^\n]*$"):
        read_photo(path)


def png_header(width, height):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a photo"),
        (png_header(16000, 16000), "250 megapixels"),
        (png_header(16320, 12240), "truncated"),  # A 200-megapixel phone's size is within the limit.
        (png_header(1, 1), "each side"),
    ],
)
def test_bad_files_get_their_cause(content, cause, tmp_path):
    (path := tmp_path / "x.png").write_bytes(content)
    with pytest.raises(RoomNetError, match=cause):
        read_photo(path)


def test_arrays(example):
    image = example.image
    for same in image / 255, image * np.uint16(257), np.dstack([image, image[..., :1]]), Image.fromarray(image):
        np.testing.assert_array_equal(as_photo(same), image)
    for ambiguous in image.transpose(2, 0, 1), image.astype(float), None:
        with pytest.raises(RoomNetError):
            as_photo(ambiguous)
