"""The jobs for someone with a photo."""

import argparse
import atexit
import contextlib
import gc
from collections.abc import Iterator

from roomnet_jax import load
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


def repaint(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.cli.editing import edit

    walls = [each for group in args.walls or () for each in group] or None
    return edit(args, "repainted", lambda result: result.repaint(args.colour, walls))


def refloor(args: argparse.Namespace) -> int:
    with _quick_imports():
        from roomnet_jax.cli.editing import edit

    surfaces = [each for group in args.walls or () for each in group] or "floor"
    return edit(args, "refloored", lambda result: result.retexture(args.texture, args.width, surfaces, args.angle))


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
    serve(load(args.model, args.encoder), listener)
    return 0
