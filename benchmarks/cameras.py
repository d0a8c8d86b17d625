"""How true the shipped model's cameras are, on validation rooms: python benchmarks/cameras.py PANORAMAS"""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

import roomnet_jax
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.floor_plans import read_panoramas
from roomnet_jax.datasets.panorama_views import ExactView, exact_views
from roomnet_jax.geometry.shell import PlaneId

FOVS = (60, 90)


def errors(view: ExactView) -> list[float]:
    """Of the pitch, the roll and the field of view in degrees, and of the room's height in percent."""
    camera, (floor, ceiling) = view.truth.camera, view.truth.planes[[PlaneId.FLOOR, PlaneId.CEILING], 3]
    result = roomnet_jax.predict(view.image, camera_height=floor)
    if not result.camera:
        return [np.inf] * 3 + [np.nan]
    found = result.camera.pitch_deg, result.camera.roll_deg, result.camera.horizontal_fov_deg
    height = 100 * ((result.room.height_m or np.nan) / (floor + ceiling) - 1)
    return np.abs([*(found - np.degrees([camera.pitch, camera.roll, camera.horizontal_fov])), height]).tolist()


def exif_is_used(view: ExactView, share: float) -> bool:
    """For a photo that was cropped to this share of its frame and then resized, so that no tag shows it."""
    exif = Image.Exif()
    millimetres = round(view.truth.camera.focal / 800 * 43.27 * share)
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = millimetres
    Image.fromarray(view.image).save(file := io.BytesIO(), "JPEG", exif=exif, quality=95)
    camera = roomnet_jax.predict(file.getvalue()).camera
    return bool(camera and camera.fov_source == "exif")


def as_sent() -> None:
    """A result is right if it is the plain photo's, to 2% of the pixels."""
    turned, framed = [], []
    for number, example in enumerate(catalogue.load("hedau", "validation")):
        plain, turns = roomnet_jax.predict(example.image).surface_ids(), 1 + number % 3
        turned.append(
            np.mean(roomnet_jax.predict(np.rot90(example.image, turns)).surface_ids() != np.rot90(plain, turns))
        )
        top, left = np.multiply(plain.shape, ((0.4, 0), (0, 0.3), (0.1, 0.1))[number % 3]).astype(int)
        picture = np.pad(example.image, ((top, top), (left, left), (0, 0)), constant_values=255 * (number % 2))
        Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=90)
        ids = roomnet_jax.predict(file.getvalue()).surface_ids()
        framed.append(np.mean(ids[top:, left:][: plain.shape[0], : plain.shape[1]] != plain))
    for name, shares in (("On its side or head", turned), ("Inside bars or a frame", framed)):
        print(f"{name}: {np.sum(np.less(shares, 0.02))} of {len(shares)} of Hedau's photos are right")


def main(source: str) -> None:
    panoramas = list(read_panoramas(Path(source), "validation"))
    print("| Views | Pitch | Roll | Field of view | Room height |  (median, and 90th percentile)")
    for name, height in (("Centred", None), ("Level, with the principal point at 31% of the height", 0.31)):
        table = [errors(view) for view in exact_views(panoramas, 3, FOVS, height)]
        columns = np.nanpercentile(table, [50, 90], axis=0, method="nearest").T
        print(f"| {name}, {len(table)} |", *(f"{middle:.1f} ({high:.1f}) |" for middle, high in columns))
    for share in (1, 2 / 3):
        used = np.mean([exif_is_used(view, share) for view in exact_views(panoramas, 1, FOVS)])
        print(f"An EXIF focal length of {share:.2f} times the true one is used for {used:.0%}")
    as_sent()


if __name__ == "__main__":
    main(*sys.argv[1:])
