"""`roomnet check`: names the inconsistent labels in a user's folder, and draws them all."""

from pathlib import Path

import tqdm

from roomnet_jax.datasets.labels import own_photos
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation import reports


def check_labels(folder: Path, report: Path) -> int:
    """Returns the number of photos with a fault."""
    if not folder.is_dir():
        raise RoomNetError(f"{folder} is not a folder.")
    reports.check_writable(report)
    bad: list[str] = []
    good: list[str] = []
    for entry in tqdm.tqdm(own_photos.entries(folder), unit="photo"):
        try:
            example, faults = own_photos.read(entry)
            figure = reports.figure("; ".join(faults) or entry.name, example.image, example.surfaces)
        except RoomNetError as error:
            faults, figure = [str(error)], reports.figure(str(error))
        (bad if faults else good).append(figure)
        for fault in faults:
            tqdm.tqdm.write(fault)
    parts = [reports.heading(f"Inconsistent: {len(bad)}"), *bad, reports.heading(f"Consistent: {len(good)}"), *good]
    reports.write_page(report, f"Labels in {folder}", parts)
    print(f"{len(bad)} of {len(bad) + len(good)} labels are inconsistent. All are drawn in {report}")
    return len(bad)
