"""The jobs for someone with a photo."""

import argparse
import atexit
import contextlib
import gc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import roomnet_jax
from roomnet_jax.errors import RoomNetError, needs_extra


@contextlib.contextmanager
def _quick_imports() -> Iterator[None]:
    """Modules leave no garbage, and searching them for it, here and on exit, would take a fifth of a photo's run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)


def predict(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.compilation import cache_on_disk
        from roomnet_jax.io.photos import EXAMPLE
        from roomnet_jax.measuring.given import Given
        from roomnet_jax.predicting.batch import Options, predict_all

    given = Given(args.camera_height, args.room_height, args.wall_distance, args.distance, args.fov)
    photos = args.photos + [EXAMPLE] * args.example
    if not photos:
        raise RoomNetError("Name a photo or a folder, or try --example.")
    if given.distance and (len(photos) > 1 or photos[0].is_dir()):
        raise RoomNetError("--distance names two pixels of one photo, so give it one photo at a time.")
    cache_on_disk()
    options = Options(args.model, args.encoder, args.decoder, args.maps, given, args.mirror)
    return int(predict_all(photos, args.out, options) > 0)


def survey(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.compilation import cache_on_disk, keep_to_cpu
        from roomnet_jax.measuring.given import Given
        from roomnet_jax.surveying.batch import survey_all
        from roomnet_jax.surveying.scale import Known

    given = Given(args.camera_height, args.room_height, args.wall_distance, args.distance, args.fov)
    keep_to_cpu()
    cache_on_disk()
    return int(survey_all(args.sources, args.out, Known(given, args.wall_length), args.model) > 0)


def repaint(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.cli.editing import edit, set_up_jax

        set_up_jax()
    walls = [each for group in args.walls or () for each in group] or None
    options: dict[str, Any] = {"finishes": args.finishes, "touch_ups": _touch_ups(args)}
    return edit(args, "repainted", lambda result: result.repaint(args.colour, walls, **options))


def refloor(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.cli.editing import edit, set_up_jax

        set_up_jax()
    texture = args.texture, args.width, [each for group in args.walls or () for each in group] or "floor", args.angle
    return edit(args, "refloored", lambda result: result.retexture(*texture, touch_ups=_touch_ups(args)))


def stage(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.cli.editing import edit

    pieces = [_piece(*each) for each in args.object]
    if len(pieces) > 1 and any(pixel is None for _, pixel, _ in pieces):
        raise RoomNetError("With more than one object, give each its X,Y.")
    return edit(args, "staged", lambda result: result.furnish(pieces))


def _piece(picture: str, *numbers: str) -> tuple[Path, list[float] | None, float]:
    try:
        width, *pixel = numbers
        return Path(picture).expanduser(), [*map(float, ",".join(pixel).split(","))] if pixel else None, float(width)
    except ValueError:
        raise RoomNetError("Give each object as --object PICTURE METRES, or --object PICTURE METRES X,Y.") from None


def _touch_ups(args: argparse.Namespace) -> list[Any]:
    kinds = {"add": roomnet_jax.Add, "remove": roomnet_jax.Remove}
    return [kinds[kind](where, args.brush) for kind, where in args.touch_ups or ()]


def export(args: argparse.Namespace) -> int:
    from roomnet_jax.results.export import export_folder

    print(f"{export_folder(args.folder, args.out)} photos are in {args.out}")
    return 0


def serve(args: argparse.Namespace) -> int:
    with needs_extra("serve"):
        from roomnet_jax.compilation import cache_on_disk, keep_to_cpu
        from roomnet_jax.page.app import listen, serve

    listener = listen(args.port)
    keep_to_cpu()
    cache_on_disk()
    serve(roomnet_jax.load(args.model, args.encoder), listener)
    return 0
