"""Keeps what JAX traces and compiles on disk, so that only a command's first run waits for either."""

import contextlib
import functools
import hashlib
import shutil
import time
import warnings
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np
import platformdirs

from roomnet_jax.io.files import replacing

_KEPT_FOR = 30 * 86400  # seconds after its last use
_folder: Path | None = None


def cache_on_disk() -> None:
    """It changes JAX's settings for the whole process, so it is for the commands and not for the library."""
    global _folder
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    # A home folder may be shared by machines that cannot run each other's code.
    processor = bytes(map(cv2.checkHardwareSupport, range(512)))
    versions = [metadata.version(name) for name in ("jax", "jaxlib", "flax")]
    folder = platformdirs.user_cache_path("roomnet-jax") / f"compiled-{_name(sources, processor, versions)}"
    show = warnings.showwarning

    def clear_if_damaged(message: Warning | str, *details: Any, **more: Any) -> None:
        """JAX would warn about a truncated entry on every run, and never rewrite it."""
        if "persistent compilation cache" in str(message):
            shutil.rmtree(folder, ignore_errors=True)
        else:
            show(message, *details, **more)

    with contextlib.suppress(OSError):  # Without a cache, each run compiles.
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.touch()
        _folder = folder
        if not jax.config.values["jax_compilation_cache_dir"]:
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
            warnings.showwarning = clear_if_damaged
        for other in folder.parent.glob("compiled-*"):
            if time.time() - other.stat().st_mtime > _KEPT_FOR:
                shutil.rmtree(other)


def keep_to_cpu() -> None:
    """For a command with little to do: even finding a GPU takes longer than a photo does."""
    if not jax.config.values["jax_platforms"]:
        jax.config.update("jax_platforms", "cpu")


def cpu() -> Any:
    """This host's CPU, unless JAX was told to do without it."""
    try:
        return jax.local_devices(backend="cpu")[0]
    except RuntimeError:
        return jax.local_devices()[0]


def platform() -> str:
    """Of the device that work goes to now."""
    device = jax.config.values["jax_default_device"]
    return getattr(device, "platform", device) or jax.default_backend()


def jit(*returns: type, on_cpu: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`jax.jit`, whose trace `cache_on_disk` keeps too. `returns` are the named tuples in the function's result.

    Keyword arguments are static, and are told apart by their `repr`. `on_cpu` is for work so small that an accelerator
    would take far longer to compile it than it could ever save.
    """
    for kind in returns:
        jax.export.register_namedtuple_serialization(kind, serialized_name=f"roomnet_jax.{kind.__name__}")

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.cache
        def traced(tree: Any, shapes: tuple[Any, ...], static: tuple[Any, ...], target: str) -> Callable[..., Any]:
            flat = jax.jit(lambda *leaves: function(*tree.unflatten(leaves), **dict(static)))
            if _folder is None:
                import flax  # noqa: F401  # Imported while tracing, it changes JAX's settings, and all is compiled again.

                return flat
            key = function.__module__, function.__name__, target, tree, shapes, static
            path = _folder / f"{_name(key)}.trace"
            with contextlib.suppress(OSError):
                stored = path.read_bytes()
                if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                    return jax.jit(jax.export.deserialize(bytearray(stored[32:])).call)
            export = jax.export.export(flat, platforms=["cpu"] if target == "cpu" else None)
            content = export(*(jax.ShapeDtypeStruct(*each) for each in shapes)).serialize()
            with contextlib.suppress(OSError), replacing(path) as partial:
                partial.write_bytes(hashlib.sha256(content).digest() + content)
            return jax.jit(jax.export.deserialize(content).call)

        @functools.wraps(function)
        def call(*arguments: Any, **static: Any) -> Any:
            leaves, tree = jax.tree.flatten(arguments)
            shapes = tuple((np.shape(leaf), jax.dtypes.canonicalize_dtype(leaf.dtype)) for leaf in leaves)
            with jax.default_device(cpu()) if on_cpu else contextlib.nullcontext():
                return traced(tree, shapes, tuple(static.items()), platform())(*leaves)

        return call

    return decorate


def _name(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
