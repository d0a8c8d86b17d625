"""`roomnet predict`: many photos, one model, and a line for each photo that fails or is doubted."""

import collections
import contextlib
import dataclasses
import functools
import hashlib
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

import tqdm

from roomnet_jax import files
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import photos, result_folders, summary, weights
from roomnet_jax.formats.finding import find_photos
from roomnet_jax.formats.reasons import DOUBTS, REASONS, describe
from roomnet_jax.formats.summary import Row
from roomnet_jax.geometry.known import Known
from roomnet_jax.inference.confidence import FILE_NAME as JUDGE_FILE
from roomnet_jax.inference.predictor import Predictor

_AT_ONCE = 2  # photos, so that one is read or written while the network runs on another
_LARGE = 60 * 10**6  # pixels; such photos go one at a time, to spare memory


@dataclasses.dataclass(frozen=True)
class Options:
    model: Path | None = None
    encoder: Path | None = None
    decoder: str | None = None
    all_maps: bool = False
    known: Known = Known()  # noqa: RUF009
    mirror: bool = False

    def digest(self) -> str:
        """Of all but the photo that decides a result."""
        models = sorted(weights.SHIPPED.glob("*.safetensors"))
        if self.model:
            models += [own := weights.file_of(self.model), own.with_name(JUDGE_FILE)]
        models += sorted(self.encoder.glob("*.safetensors")) if self.encoder else []
        choices = self.decoder, self.all_maps, self.known, self.mirror
        parts = metadata.version("roomnet-jax"), *map(files.digest, models), *choices
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def predict_all(inputs: Sequence[Path], out: Path, options: Options) -> int:
    """Returns the number of failures."""
    if out.exists() and not out.is_dir():
        raise RoomNetError(f"{out} is a file, and --out names a folder.")
    found, problems = find_photos(inputs, out)
    for problem in problems:
        _report(problem)
    if not found:
        return len(problems)

    settings, rows, one_large = options.digest(), {}, threading.Lock()
    jobs = [(each.photo, folder) for each, folder in zip(found, result_folders.choose_folders(found, out), strict=True)]
    load = functools.cache(lambda: Predictor.load(options.model, options.encoder))

    def start(photo: Path, folder: Path) -> Callable[[], Row]:
        if edited := result_folders.edited_files(folder):
            _report(f"{folder} is kept as it is, since {edited[0]} was edited. Delete that file to predict again.")
        if edited or result_folders.is_finished(folder, photo, settings):
            return lambda: result_folders.recorded_row(folder) | {"skipped": True}
        load().choose_decoder(options.decoder, options.known)
        return functools.partial(predict, photo, folder)

    def predict(photo: Path, folder: Path) -> Row:
        try:
            with photos.opened(photo) as image:
                is_large = image.width * image.height > _LARGE
            with one_large if is_large else contextlib.nullcontext():
                content = files.digest(photo)  # Before it is read, in case it changes meanwhile.
                result = load()(photo, options.decoder, mirror=options.mirror, **vars(options.known))
                result_folders.write(result, photo, content, folder, settings, options.all_maps)
            return summary.row_of(result)
        except (RoomNetError, OSError, MemoryError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
            return {"error": cause.removeprefix(f"{photo}: ") or "out of memory"}

    try:
        done = zip(jobs, _in_order(start(*job) for job in jobs), strict=True)
        for (photo, folder), row in tqdm.tqdm(done, total=len(jobs), unit="photo", disable=len(jobs) == 1):
            if "error" in row:
                _report(f"{photo}: {row['error']}")
            else:
                row["layout"] = (folder.relative_to(out) / "layout.json").as_posix()
                for code in row.get("warnings", "").split():
                    if code in DOUBTS or (row["scale"] == "unknown" and options.known != Known(fov=options.known.fov)):
                        _report(f"{photo}: {REASONS[code]}")
            rows[result_folders.place_digest(photo)] = row | {"photo": str(photo)}
    finally:
        table = summary.write(out, rows) if rows else None

    good = [row for row in rows.values() if "error" not in row]
    skipped = sum(row.get("skipped", False) for row in good)
    if good and len(jobs) == 1:
        print(f"{describe(good[0])}\nResults are in {jobs[0][1]}" + ", from an earlier run" * skipped)
    elif good:
        earlier = f", {skipped} of them from an earlier run" * bool(skipped)
        print(f"Results for {len(good)} of {len(jobs)} photos are in {out}{earlier}. {table} lists them.")
    return len(problems) + len(rows) - len(good)


def _report(message: str) -> None:
    tqdm.tqdm.write(f"roomnet: {message}", file=sys.stderr)


def _in_order(tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    """Unlike `Executor.map`, it starts only a few tasks ahead, so that Ctrl-C stops it soon."""
    running: collections.deque[Future[Any]] = collections.deque()
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) == _AT_ONCE:
                yield running.popleft().result()
        yield from (each.result() for each in running)
