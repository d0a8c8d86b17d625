"""Trains a model: python -m roomnet_jax.main --config=configs/mred.py [--workdir=DIR] [--config.FIELD=VALUE]..."""

import sys
from collections.abc import Sequence
from typing import Any

from roomnet_jax.errors import RoomNetError, needs_extra, run_command


def main(arguments: Sequence[str]) -> int:
    with needs_extra("train"):
        from roomnet_jax.tasks.edges import EdgeTask
        from roomnet_jax.tasks.furniture import FurnitureTask
        from roomnet_jax.tasks.layout import LayoutTask
        from roomnet_jax.tasks.normal_head import HeadTask
        from roomnet_jax.tasks.normal_stages import StageTask
        from roomnet_jax.training import flags, hosts, loop, workdir

    config, folder = flags.parse(arguments)
    tasks: dict[str, Any] = {
        "layout": LayoutTask,
        "edges": EdgeTask,
        "furniture": FurnitureTask,
        "normal_head": HeadTask,
        "normal_stage": StageTask,
    }
    if config.task not in tasks:
        raise RoomNetError(f"config.task is one of {', '.join(tasks)}, not {config.task}.")
    hosts.connect(config.machine)
    workdir.check(folder, config)
    loop.train(tasks[config.task](config), config, folder)
    print(f"Done. Try it with: roomnet predict PHOTO --model {folder} --out results")
    return 0


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
