"""Keeps what JAX compiles on disk, so that only a command's first run waits for it."""

import contextlib
import hashlib
import shutil
import warnings
from typing import Any

import cv2
import jax
import platformdirs


def cache_on_disk() -> None:
    """It changes JAX's settings for the whole process, so it is for the commands and not for the library."""
    if jax.config.jax_compilation_cache_dir:
        return
    # A home folder may be shared by machines that cannot run each other's code.
    processor = hashlib.sha256(bytes(map(cv2.checkHardwareSupport, range(512)))).hexdigest()[:8]
    folder = platformdirs.user_cache_path("roomnet-jax") / f"compiled-{processor}"
    show = warnings.showwarning

    def clear_if_damaged(message: Warning | str, *details: Any, **more: Any) -> None:
        """JAX would warn about a truncated entry on every run, and never rewrite it."""
        if "persistent compilation cache" in str(message):
            shutil.rmtree(folder, ignore_errors=True)
        else:
            show(message, *details, **more)

    with contextlib.suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        warnings.showwarning = clear_if_damaged
