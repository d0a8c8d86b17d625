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
from pathlib import Path
from typing import Any

import jax
import tqdm

from roomnet_jax import __version__, compilation, files, model_files, photos
from roomnet_jax.errors import RoomNetError
from roomnet_jax.predicting import confidence, loading
from roomnet_jax.results import folders, summary
from roomnet_jax.results.finding import find_photos
from roomnet_jax.results.known import Known
from roomnet_jax.results.reasons import DOUBTS, REASONS, describe
from roomnet_jax.results.summary import Row

_AT_ONCE = 2  # photos, so that one is read or written while the network runs on another
_AT_ONCE_ON_ACCELERATOR = 12  # to fill its batches
_WORTH_AN_ACCELERATOR = 200  # photos; a CPU finishes fewer in the time that one takes to start and compile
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
        models = sorted(model_files.SHIPPED.glob("*.safetensors"))
        if self.model:
            models += [own := model_files.file_of(self.model), own.with_name(confidence.FILE_NAME)]
        models += sorted(self.encoder.glob("*.safetensors")) if self.encoder else []
        choices = self.decoder, self.all_maps, self.known, self.mirror
        parts = __version__, *map(files.digest, models), *choices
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
    jobs = [(each.photo, folder) for each, folder in zip(found, folders.choose_folders(found, out), strict=True)]
    accelerator = _uses_accelerator(len(jobs))
    load = functools.cache(lambda: loading.load(options.model, options.encoder, accelerator))

    def start(photo: Path, folder: Path) -> Callable[[], Row]:
        if edited := folders.edited_files(folder):
            _report(f"{folder} is kept as it is, since {edited[0]} was edited. Delete that file to predict again.")
        if edited or folders.is_finished(folder, photo, settings):
            return lambda: folders.recorded_row(folder) | {"skipped": True}
        load().choose_decoder(options.decoder, options.known)
        return functools.partial(predict, photo, folder)

    def predict(photo: Path, folder: Path) -> Row:
        try:
            with photos.opened(photo) as image:
                is_large = image.width * image.height > _LARGE
            with one_large if is_large else contextlib.nullcontext():
                content = files.digest(photo)  # Before it is read, in case it changes meanwhile.
                result = load()(photo, options.decoder, mirror=options.mirror, **vars(options.known))
                folders.write(result, photo, content, folder, settings, options.all_maps)
            return summary.row_of(result)
        except (RoomNetError, OSError, MemoryError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
            return {"error": cause.removeprefix(f"{photo}: ") or "out of memory"}

    try:
        at_once = _AT_ONCE_ON_ACCELERATOR if accelerator else _AT_ONCE
        done = zip(jobs, _in_order((start(*job) for job in jobs), at_once), strict=True)
        for (photo, folder), row in tqdm.tqdm(done, total=len(jobs), unit="photo", disable=len(jobs) == 1):
            if "error" in row:
                _report(f"{photo}: {row['error']}")
            else:
                row["layout"] = (folder.relative_to(out) / "layout.json").as_posix()
                for code in row.get("warnings", "").split():
                    if code in DOUBTS or (row["scale"] == "unknown" and options.known != Known(fov=options.known.fov)):
                        _report(f"{photo}: {REASONS[code]}")
            rows[folders.place_digest(photo)] = row | {"photo": str(photo)}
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


def _uses_accelerator(photos: int) -> bool:
    if photos < _WORTH_AN_ACCELERATOR:
        compilation.keep_to_cpu()
        return False
    return jax.default_backend() != "cpu"


def _report(message: str) -> None:
    tqdm.tqdm.write(f"roomnet: {message}", file=sys.stderr)


def _in_order(tasks: Iterable[Callable[[], Any]], at_once: int) -> Iterator[Any]:
    """Unlike `Executor.map`, it starts only a few tasks ahead, so that Ctrl-C stops it soon."""
    running: collections.deque[Future[Any]] = collections.deque()
    with ThreadPoolExecutor(at_once) as pool:
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) == at_once:
                yield running.popleft().result()
        yield from (each.result() for each in running)
