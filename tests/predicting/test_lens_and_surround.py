import io

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from roomnet_jax.fitting.lens import exif_focal_lengths
from roomnet_jax.geometry.framing import Region
from roomnet_jax.io import photos
from roomnet_jax.predicting.surround import find_photo

TAG = ExifTags.Base
PHONE = {TAG.FocalLengthIn35mmFilm: 26, TAG.ExifImageWidth: 4000, TAG.ExifImageHeight: 3000}
FOCAL = 26 / 43.267 * 5000
CAMERA = {TAG.FocalLength: 18, TAG.FocalPlaneXResolution: 2000, TAG.FocalPlaneResolutionUnit: 3}


@pytest.mark.parametrize(
    ("tags", "size", "expected"),
    [
        (PHONE, (3000, 4000), [FOCAL]),
        (PHONE, (1000, 750), [FOCAL / 4]),
        (PHONE, (2500, 2500), [FOCAL * 2500 / 3000, FOCAL]),  # Trimmed and resized, or cropped.
        (PHONE | {TAG.ExifImageHeight: 1848}, (4000, 1848), [FOCAL]),  # The full-screen shape.
        ({TAG.FocalLengthIn35mmFilm: 26}, (4000, 2250), [FOCAL]),
        ({TAG.FocalLengthIn35mmFilm: 26}, (3000, 3000), [FOCAL]),
        (CAMERA | {TAG.ExifImageWidth: 6000, TAG.ExifImageHeight: 4000}, (600, 400), [360]),
        (CAMERA, (600, 400), []),
        ({TAG.FocalLengthIn35mmFilm: b"junk"}, (600, 400), []),
    ],
)
def test_the_focal_lengths_that_exif_allows(tags, size, expected):
    assert exif_focal_lengths(tags, size)[: len(expected) or None] == pytest.approx(expected, rel=1e-3)


def as_jpeg(picture):
    Image.fromarray(picture).save(content := io.BytesIO(), "JPEG", quality=80)
    return photos.read(content.getvalue()).pixels


@pytest.mark.parametrize("colour", [0, 255, (40, 60, 120)])
@pytest.mark.parametrize(("x", "y", "width", "height"), [(0, 301, 640, 1100), (93, 0, 820, 480), (45, 45, 730, 570)])
def test_bars_and_frames_are_found_to_a_pixel_or_two(colour, x, y, width, height):
    picture = np.full((height, width, 3), colour, np.uint8)
    picture[y : y + 480, x : x + 640] = photos.read_photo(photos.EXAMPLE)
    assert list(vars(find_photo(as_jpeg(picture))).values()) == pytest.approx([x, y, 640, 480], abs=2)


def test_a_pages_largest_photo_is_found_among_its_text_and_thumbnails():
    photo, page = photos.read_photo(photos.EXAMPLE), np.full((900, 1400, 3), 250, np.uint8)
    page[:70], page[70:, -16:] = (30, 40, 60), 200
    page[130:610, 60:700] = photo
    for number in range(4):
        page[630:750, 60 + 170 * number :][:, :160] = photo[::4, ::4]
        cv2.putText(page, "Three bedrooms and a garden", (760, 40 + 120 * number), 0, 1, (120, 0, 0), 2)
    assert find_photo(page) == Region(60, 130, 640, 480)


def test_a_plain_photo_a_thin_border_and_a_burnt_out_ceiling_are_no_frame(example):
    burnt = photos.read_photo(photos.EXAMPLE).copy()
    burnt[:140] = np.clip(burnt[:140] + np.linspace(255, 0, 140)[:, None, None], 0, 255)
    thin = np.pad(photos.read_photo(photos.EXAMPLE), ((7, 7), (7, 7), (0, 0)), constant_values=255)
    assert [find_photo(each) for each in (example.image, burnt, thin, 0 * thin)] == [None] * 4
