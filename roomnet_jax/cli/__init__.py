"""The `roomnet` command. Each job imports what it needs, so that predicting loads no training library."""

from collections.abc import Sequence

from roomnet_jax.cli.flags import make_parser
from roomnet_jax.errors import run_command


def main(arguments: Sequence[str] | None = None) -> int:
    def command() -> int:
        args = make_parser().parse_args(arguments)
        return args.run(args)

    return run_command(command)
