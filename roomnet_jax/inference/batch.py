"""`roomnet predict`: many photos, one model, and a line for each photo that fails."""

import sys
from collections.abc import Sequence
from pathlib import Path

import tqdm

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import result_folders
from roomnet_jax.formats.finding import find_photos
from roomnet_jax.inference.predictor import Predictor


def predict_all(
    inputs: Sequence[Path], out: Path, model: Path | None, encoder: Path | None, decoder: str | None, all_maps: bool
) -> int:
    """Returns the number of failures."""

    def report(message: str) -> None:
        tqdm.tqdm.write(f"roomnet: {message}", file=sys.stderr)

    if out.exists() and not out.is_dir():
        raise RoomNetError(f"{out} is a file, and --out names a folder.")
    photos, problems = find_photos(inputs, out)
    for problem in problems:
        report(problem)
    if not photos:
        return len(problems)

    predictor = Predictor.load(model, encoder)
    out.mkdir(parents=True, exist_ok=True)
    jobs = list(zip(photos, result_folders.choose_folders(photos, out), strict=True))
    written, failures = [], len(problems)
    for (photo, _), folder in tqdm.tqdm(jobs, unit="photo", disable=len(jobs) == 1):
        try:
            if edited := result_folders.edited_files(folder):
                report(f"{folder} is kept as it is, since {edited[0]} was edited. Delete that file to predict again.")
                continue
            result_folders.write(predictor(photo, decoder), photo, folder, all_maps)
            written.append(folder)
        except (RoomNetError, OSError, MemoryError) as error:
            report(str(error) if isinstance(error, RoomNetError) else f"{photo}: {error or 'out of memory'}")
            failures += 1
    if written:
        print(
            f"Results are in {written[0]}"
            if len(jobs) == 1
            else f"Results for {len(written)} of {len(jobs)} photos are in {out}"
        )
    return failures
