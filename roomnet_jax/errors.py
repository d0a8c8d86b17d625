"""The one exception that users are meant to read, and how the commands show it."""

import _thread
import contextlib
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any


class RoomNetError(Exception):
    """A fault in the input or the set-up. The commands print its message without a traceback."""


@contextlib.contextmanager
def needs_extra(name: str) -> Iterator[None]:
    """Goes round imports that the base install lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"Install roomnet-jax with it: in a checkout, pip install '.[{name}]'"
        raise RoomNetError(f"This needs {error.name}, which comes with the `{name}` extra. {advice}") from error


def run_command(command: Callable[[], int]) -> int:
    """Runs a command and returns its exit status."""
    warnings.formatwarning = lambda message, *_, **__: f"roomnet: {message}\n"
    usual_hook, sys.unraisablehook = sys.unraisablehook, _pass_on_ctrl_c
    try:
        return command()
    except (RoomNetError, OSError) as error:
        print(f"roomnet: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        sys.unraisablehook = usual_hook


def _pass_on_ctrl_c(ignored: Any) -> None:
    """Python drops an exception that is raised in a callback, and JAX runs one at every garbage collection."""
    if ignored.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, _thread.interrupt_main).start()
    elif str(ignored.exc_value) != "Event loop is closed":  # Orbax's other reads say so, once one has failed.
        sys.__unraisablehook__(ignored)
