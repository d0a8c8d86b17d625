"""`roomnet predict`: many photos, one model, and a line for each photo that fails or is doubted."""

import collections
import contextlib
import dataclasses
import functools
import hashlib
import importlib
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import filelock
import jax
import tqdm

from roomnet_jax import __version__, compilation
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import result_folders
from roomnet_jax.formats.photo_search import Found, find_photos
from roomnet_jax.formats.reasons import ALARMS, REASONS, describe
from roomnet_jax.io import files, model_files, photos
from roomnet_jax.measuring.given import Given
from roomnet_jax.predicting import loading
from roomnet_jax.predicting.predictor import Predictor
from roomnet_jax.results import folders, summary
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
    given: Given = Given()  # noqa: RUF009
    mirror: bool = False

    def digest(self) -> str:
        """Of all but the photo that decides a result."""
        models = sorted(model_files.SHIPPED.glob("*.safetensors"))
        if self.model:
            models += [own := model_files.file_of(self.model), own.with_name(model_files.CALIBRATION_NAME)]
        models += sorted(self.encoder.glob("*.safetensors")) if self.encoder else []
        choices = self.decoder, self.all_maps, self.given, self.mirror
        parts = __version__, *map(files.digest, models), *choices
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def predict_all(inputs: Sequence[Path], out: Path, options: Options) -> int:
    """Returns the number of failures."""
    if out.exists() and not out.is_dir():
        raise RoomNetError(f"{out} is a file, and --out names a folder.")
    found, problems = find_photos(inputs)
    for problem in problems:
        _report(problem)
    if not found:
        return len(problems)

    batch = _Batch(found, out, options)
    if not out.exists():
        batch.predictor()  # So that a bad model or option leaves no folder behind.
    with _holding(out):
        return len(problems) + batch.run()


class _Batch:
    def __init__(self, found: list[Found], out: Path, options: Options) -> None:
        self._found, self._out, self._options = found, out, options
        self._settings = options.digest()
        self._accelerator = _uses_accelerator(len(found))
        self._one_large = threading.Lock()
        self._rows: dict[str, Row] = {}
        self.predictor = functools.cache(self._load)

    def run(self) -> int:
        """Returns the number of failures."""
        for subfolder in {each.subfolder for each in self._found}:
            folders.recover(self._out / subfolder)
        chosen = result_folders.choose_folders(self._found, self._out)
        tasks = (self._task(each.photo, folder) for each, folder in zip(self._found, chosen, strict=True))
        at_once = _AT_ONCE_ON_ACCELERATOR if self._accelerator else _AT_ONCE
        try:
            with ThreadPoolExecutor(at_once) as pool:  # After Ctrl-C, it waits for the photos in hand.
                done = _in_order(pool, tasks, at_once)
                for row in tqdm.tqdm(done, total=len(chosen), unit="photo", disable=len(chosen) == 1):
                    self._report_on(row)
        finally:
            table = summary.write(self._out, self._rows.copy()) if self._rows else None

        good = [row for row in self._rows.values() if "error" not in row]
        skipped = sum(row.get("skipped", False) for row in good)
        if good and len(chosen) == 1:
            earlier = ", from an earlier run" if skipped else ""
            print(f"{describe(good[0])}\nResults are in {chosen[0]}{earlier}")
        elif good:
            earlier = f", {skipped} of them from an earlier run" if skipped else ""
            print(f"Results for {len(good)} of {len(chosen)} photos are in {self._out}{earlier}. {table} lists them.")
        return len(self._rows) - len(good)

    def _load(self) -> Predictor:
        predictor = loading.load(self._options.model, self._options.encoder, self._accelerator)
        predictor.choose_decoder(self._options.decoder, self._options.given)
        _import_writer_meanwhile()
        return predictor

    def _task(self, photo: Path, folder: Path) -> Callable[[], Row]:
        """What a thread is to do for one photo. The model is loaded here, once a photo needs it."""
        if edited := result_folders.edited_files(folder):
            _report(f"{folder} is kept as it is, since {edited[0]} was edited. Delete that file to predict again.")
        if edited or result_folders.is_finished(folder, photo, self._settings):
            return lambda: self._keep(
                photo, folder, result_folders.record_of(folder).get("row", {}) | {"skipped": True}
            )
        self.predictor()
        return lambda: self._keep(photo, folder, self._predict(photo, folder))

    def _predict(self, photo: Path, folder: Path) -> Row:
        options = self._options
        try:
            with photos.opened(photo) as image:
                is_large = image.width * image.height > _LARGE
            with self._one_large if is_large else contextlib.nullcontext():
                content = files.digest(photo)  # Before it is read, in case it changes meanwhile.
                result = self.predictor()(photo, options.decoder, mirror=options.mirror, **vars(options.given))
                folders.write(result, photo, content, folder, self._settings, options.all_maps)
            return summary.row_of(result)
        except (RoomNetError, OSError, MemoryError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
            return {"error": cause.removeprefix(f"{photo}: ") or "out of memory"}

    def _keep(self, photo: Path, folder: Path, row: Row) -> Row:
        row["photo"] = str(photo)
        if "error" not in row:
            row["layout"] = (folder.relative_to(self._out) / "layout.json").as_posix()
        self._rows[result_folders.place_digest(photo)] = row
        return row

    def _report_on(self, row: Row) -> None:
        given = self._options.given
        has_length = given != Given(fov=given.fov)
        if "error" in row:
            _report(f"{row['photo']}: {row['error']}")
        for code in row.get("warnings", "").split():
            if code in ALARMS or (has_length and row["scale"] == "unknown"):
                _report(f"{row['photo']}: {REASONS[code]}")


def _import_writer_meanwhile() -> None:
    """trimesh takes a tenth of a photo's run to import, and a core is idle while the network starts."""
    importlib.import_module("scipy.linalg")  # JAX needs it too, and two threads must not both be part-way through it.
    threading.Thread(target=importlib.import_module, args=["roomnet_jax.export.glb"]).start()


def _holding(out: Path) -> contextlib.AbstractContextManager[Any]:
    """Runs take turns at a folder, since each chooses its photos' folders from what is there."""
    lock = filelock.FileLock(out / files.LOCK)
    try:
        out.mkdir(parents=True, exist_ok=True)
        return lock.acquire(blocking=False)
    except filelock.Timeout:
        _report(f"Waiting for another run to finish with {out}.")
        return lock.acquire()
    except OSError as error:
        raise RoomNetError(f"Cannot write to {out}: {error.strerror}. Name another folder with --out.") from error


def _uses_accelerator(photos: int) -> bool:
    if photos < _WORTH_AN_ACCELERATOR:
        compilation.keep_to_cpu()
        return False
    return jax.default_backend() != "cpu"


def _report(message: str) -> None:
    tqdm.tqdm.write(f"roomnet: {message}", file=sys.stderr)


def _in_order(pool: Executor, tasks: Iterable[Callable[[], Row]], at_once: int) -> Iterator[Row]:
    """Unlike `Executor.map`, it starts only a few tasks ahead, so that Ctrl-C stops it soon."""
    running: collections.deque[Future[Row]] = collections.deque()
    for task in tasks:
        running.append(pool.submit(task))
        if len(running) == at_once:
            yield running.popleft().result()
    yield from (each.result() for each in running)
