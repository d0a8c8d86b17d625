import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from roomnet_jax import RoomNetError
from roomnet_jax.io.photos import read, read_photo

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
    for same in (
        image / 255,
        image * np.uint16(257),
        np.dstack([image, np.full_like(image[..., :1], 255)]),
        Image.fromarray(image),
    ):
        np.testing.assert_array_equal(read(same).pixels, image)
    for ambiguous in image.transpose(2, 0, 1), image.astype(float), None:
        with pytest.raises(RoomNetError):
            read(ambiguous)


def test_bytes_and_open_files_and_their_faults(example, tmp_path):
    Image.fromarray(example.image).save(path := tmp_path / "a.png")
    with path.open("rb") as file, path.open() as text:
        for source in (path.read_bytes(), file):
            np.testing.assert_array_equal(read(source).pixels, example.image)
        cut = path.read_bytes()[:3000]
        for bad in (text, b"", cut, Image.open(io.BytesIO(cut)), [[1], [1, 2]], b"\xff\x0a" + bytes(50)):
            with pytest.raises(RoomNetError):
                read(bad)


def test_pillows_limit_is_left_as_it_was(python):
    script = "from PIL import Image; Image.MAX_IMAGE_PIXELS = 99; from roomnet_jax.io import photos;"
    assert python("-c", script + "photos.read(photos.EXAMPLE); print(Image.MAX_IMAGE_PIXELS)").stdout == "99\n"


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_what_is_transparent_never_shows(mode, example, tmp_path):
    image = Image.fromarray(example.image).convert("RGBA")
    image.paste((255, 0, 0, 0), (0, 0, 50, 50))
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / "a.png")
    photo = read_photo(tmp_path / "a.png")
    assert (photo[:50, :50] == 255).all() and photo[60:].mean() < 240


def test_an_embedded_profile_is_applied(tmp_path):
    """The profile is sRGB's with its red and blue swapped, and still has its name."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    Image.new("RGB", (20, 20), (200, 100, 30)).save(tmp_path / "a.png", icc_profile=swapped)
    assert read_photo(tmp_path / "a.png")[0, 0].tolist() == pytest.approx((30, 100, 200), abs=2)


@pytest.mark.parametrize(
    ("codes", "stored", "shown"),
    [
        ((12, 13), (234, 51, 35), (255, 0, 0)),  # sRGB's red, in Display P3.
        ((9, 16), (97, 97, 97), (100, 100, 100)),  # 26 cd/m², the 18% grey card of BT.2408, is 13% of its white.
        ((9, 16), (148, 148, 148), (251, 251, 251)),  # Its reference white, just under the screen's.
        ((9, 18), (97, 97, 97), (100, 100, 100)),
    ],
)
@pytest.mark.parametrize("name", ["PNG", "HEIF"])
def test_wide_and_hdr_colours_are_those_that_a_viewer_shows(name, codes, stored, shown, tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add(b"cICP", bytes([*codes, 0, 1]))
    heif = {"color_primaries": codes[0], "transfer_characteristics": codes[1], "quality": -1, "chroma": 444}
    Image.new("RGB", (64, 64), stored).save(tmp_path / "a", name, **({"pnginfo": info} if name == "PNG" else heif))
    assert read_photo(tmp_path / "a")[9, 9].tolist() == pytest.approx(shown, abs=12 if 0 in shown else 3)
