"""`roomnet check`: names the inconsistent labels in a user's folder, and draws them all."""

import functools
from pathlib import Path

import tqdm

from roomnet_jax.datasets.labels import depth_folder, own_photos, pairing
from roomnet_jax.datasets.labels.pairing import Entry
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation import reports
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.geometry import directions
from roomnet_jax.io import photos


def check_labels(folder: Path, report: Path) -> int:
    """Returns the number of photos with a fault."""
    if not folder.is_dir():
        raise RoomNetError(f"{folder} is not a folder.")
    reports.check_writable(report)
    has_depth = depth_folder.holds_depth(folder)
    entries = (depth_folder if has_depth else pairing).entries(folder)
    check = functools.partial(_check_depth, folder) if has_depth else _check_layout
    bad: list[str] = []
    good: list[str] = []
    for entry in tqdm.tqdm(entries, unit="photo"):
        try:
            faults, figure = check(entry)
        except RoomNetError as error:
            faults, figure = [str(error)], reports.figure(str(error))
        (bad if faults else good).append(figure)
        for line in faults or _passed_over(entry):
            tqdm.tqdm.write(line)
    parts = [reports.heading(f"Inconsistent: {len(bad)}"), *bad, reports.heading(f"Consistent: {len(good)}"), *good]
    reports.write_page(report, f"Labels in {folder}", parts)
    if untouched := sum(entry.is_untouched for entry in entries):
        print(f"{untouched} of {len(entries)} labels are predictions that nobody has touched.")
    print(f"{len(bad)} of {len(entries)} labels are inconsistent. All are drawn in {report}")
    return len(bad)


def _check_layout(entry: Entry) -> tuple[list[str], str]:
    example, faults = own_photos.read(entry)
    caption = "; ".join(faults) or entry.name + " (an untouched prediction)" * entry.is_untouched
    return faults, reports.figure(caption, example.image, example.surfaces)


def _check_depth(folder: Path, entry: Entry) -> tuple[list[str], str]:
    example = depth_folder.example(folder, entry)
    photo = photos.shrink(example.image, 320)
    normals = to_picture(directions.resize(example.normals, photos.size_of(photo)))
    return [], reports.pictures(entry.name, [photo, normals])


def _passed_over(entry: Entry) -> list[str]:
    used, *others = entry.labels
    return [f"{used.path} is used, and {each.path} is not" for each in others if not each.is_prediction]
