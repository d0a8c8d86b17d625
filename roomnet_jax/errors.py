"""The one exception that users are meant to read, and how the commands show it."""

import sys
from collections.abc import Callable


class RoomNetError(Exception):
    """A fault in the input or the set-up. The commands print its message without a traceback."""

    @classmethod
    def needs_train_extra(cls, error: ModuleNotFoundError) -> "RoomNetError":
        return cls(f"This needs {error.name}, from the `train` extra. In the checkout, run: pip install '.[train]'")


def run_command(command: Callable[[], int]) -> int:
    """Runs a command and returns its exit status."""
    try:
        return command()
    except (RoomNetError, OSError) as error:
        print(f"roomnet: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
