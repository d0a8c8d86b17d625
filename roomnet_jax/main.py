"""Trains a model: python -m roomnet_jax.main --config=configs/mred.py [--workdir=DIR] [--config.FIELD=VALUE]..."""

import sys
from collections.abc import Sequence

from roomnet_jax.errors import needs_train_extra, run_command


def main(arguments: Sequence[str]) -> int:
    with needs_train_extra():
        from roomnet_jax.tasks.layout import LayoutTask
        from roomnet_jax.training import flags, hosts, loop, workdir

    config, folder = flags.parse(arguments)
    hosts.connect(config.machine)
    workdir.check(folder, config)
    loop.train(LayoutTask(config), config, folder)
    print(f"Done. Try it with: roomnet predict PHOTO --model {folder} --out results")
    return 0


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
