"""The training command's flags: a config file, changes to its fields, and the work folder."""

import argparse
import ast
import difflib
import re
import runpy
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from flax import traverse_util
from ml_collections import ConfigDict

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import buckets
from roomnet_jax.io.files import read_record
from roomnet_jax.io.model_files import frozen

_AT_LEAST_ONE = ("batch_size", "checkpoint_every", "machine.log_every", "data.patches")


def parse(arguments: Sequence[str]) -> tuple[ConfigDict, Path]:
    parser = argparse.ArgumentParser(
        "python -m roomnet_jax.main",
        description="Trains a model, or resumes its run.",
        epilog="Change any field of the config with --config.FIELD=VALUE, as in --config.batch_size=8.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--config", required=True, metavar="FILE[:OPTION]", help="such as configs/mred.py:quick, or a run's config.json"
    )
    parser.add_argument("--workdir", help="for checkpoints, logs and the model; may be gs:// (default: runs/CONFIG)")
    known, rest = parser.parse_known_args(arguments)
    if known.config.endswith(".json"):
        config, default = _recorded(record := buckets.path(known.config)), record.parent
    else:
        config, name = load_config(known.config)
        default = Path("runs") / name
    while rest:
        flag, has_value, text = rest.pop(0).partition("=")
        if not flag.startswith("--config."):
            parser.error(f"unrecognized argument: {flag}")
        if not has_value:
            text = rest.pop(0) if rest and not rest[0].startswith("--") else "True"
        override(config, flag.removeprefix("--config."), text)
    for field, value in traverse_util.flatten_dict(config.to_dict(), sep=".").items():
        if isinstance(value, int | float) and value < (least := int(field in _AT_LEAST_ONE)):
            raise RoomNetError(f"config.{field} must be at least {least}, not {value}.")
    return config, buckets.path(known.workdir or default)


def load_config(argument: str) -> tuple[ConfigDict, str]:
    """The config and a name for its run. `configs/NAME.py` is the installed one wherever no such file exists."""
    file, option = re.fullmatch(r"(.*?(?:\.py)?)(?:(?<=\.py):(.*))?", argument, re.DOTALL).groups()  # type: ignore[union-attr]
    path, installed = (
        Path(file).expanduser(),
        Path(str(resources.files("roomnet_jax.configs").joinpath("base.py"))).parent,
    )
    if not path.is_file() and path.parent.name in ("configs", ""):
        path = installed / f"{path.stem}.py"
    if not path.is_file() or "get_config" not in (names := runpy.run_path(str(path))):
        choices = sorted(f"configs/{each.name}" for each in installed.glob("[a-z]*.py") if "base" not in each.stem)
        raise RoomNetError(f"{file} is not a config file with a get_config(). There are: {', '.join(choices)}.")
    if option and not names["get_config"].__code__.co_argcount:
        raise RoomNetError(f"{file} takes no option, so leave out `:{option}`.")
    config = names["get_config"](*[option] if option else [])
    return config.lock(), f"{path.stem}_{Path(option).name}" if option else path.stem


def _recorded(path: Path) -> ConfigDict:
    """The config of a run, from its work folder."""
    if "task" not in (settings := read_record(path)):
        raise RoomNetError(f"{path} is not the record of a run.")
    machine = load_config("configs/mred.py")[0].machine
    return ConfigDict(traverse_util.unflatten_dict(frozen(settings), sep=".") | {"machine": machine}).lock()


def override(config: ConfigDict, field: str, text: str) -> None:
    """Sets a field from the command line, keeping its type."""
    fields = traverse_util.flatten_dict(config.to_dict(), sep=".")
    if field not in fields:
        near = [name for name in fields if name.endswith(f".{field}")] or difflib.get_close_matches(field, fields, 1)
        raise RoomNetError(f"The config has no field {field}." + (f" Did you mean --config.{near[0]}?" if near else ""))
    old = fields[field]
    try:
        value = text if isinstance(old, str) else ast.literal_eval(text.capitalize() if isinstance(old, bool) else text)
        if (
            isinstance(old, tuple)
            and old
            and not isinstance(value[0], type(old[0]) if type(old[0]) is not float else (int, float))
        ):
            raise TypeError
        config.update_from_flattened_dict({field: value})
    except (ValueError, SyntaxError, TypeError, IndexError) as error:
        raise RoomNetError(f"--config.{field} takes a value like {old!r}, not {text}.") from error
