"""Trains a model: python -m roomnet_jax.main --config=configs/mred.py [--workdir=DIR] [--config.FIELD=VALUE]..."""

import copy
import sys
from collections.abc import Callable, Sequence
from typing import Any

from roomnet_jax import load
from roomnet_jax.errors import RoomNetError, needs_extra, run_command


def main(arguments: Sequence[str]) -> int:
    with needs_extra("train"):
        from roomnet_jax.training import checkpoints, flags, hosts, loop, workdir

        config, folder = flags.parse(arguments)
        make_task = task_class(config)

    hosts.connect(config.machine)
    workdir.check(folder, config)
    own = copy.deepcopy(config)
    if "start_from" in own and checkpoints.has_any(folder):
        own.start_from = ""  # The checkpoint has all that it gave, and it may be gone by now.
        if own.task == "scene":
            own.encoder.repository = ""
    loop.train(make_task(own), config, folder)
    if config.task == "segmentation":
        print(f"Done. Start a RoomNet from it with: --config.start_from={folder}")
    elif ":" in config.task or "network" in config:
        print(f"Done. The model is in {folder / 'model'}")
    else:
        print(f"Done. Try it with: roomnet predict PHOTO --model {folder} --out results")
    return 0


def task_class(config: Any) -> Callable[[Any], Any]:
    from roomnet_jax.models.edges.task import EdgeTask
    from roomnet_jax.models.frozen.task import FrozenTask
    from roomnet_jax.models.normals.task import StageTask
    from roomnet_jax.models.refiner.task import RefinerTask
    from roomnet_jax.models.roomnet.segmentation import SegmentationTask
    from roomnet_jax.models.roomnet.task import RoomNetTask
    from roomnet_jax.models.scene.model import SceneModel
    from roomnet_jax.models.scene.training.task import SceneTask
    from roomnet_jax.training.common import named

    tasks: dict[str, Callable[[Any], Any]] = {
        "scene": SceneTask,
        "layout": FrozenTask if "encoder" in config.get("model", ()) else RoomNetTask,
        "segmentation": SegmentationTask,
        "normal_stage": lambda config: StageTask(config, _room_fitter),
        "edges": EdgeTask,
        "refiner": lambda config: RefinerTask(config, SceneModel.load().materials),
    }
    if ":" in config.task:
        return named(config, "task")
    if config.task not in tasks:
        raise RoomNetError(f"config.task is MODULE:NAME, or one of {', '.join(tasks)}, and not {config.task}.")
    return tasks[config.task]


def _room_fitter(name: str) -> Callable[[Any], Any]:
    from roomnet_jax.fitting.room import fit_room

    model = load(name).model
    return lambda photo: fit_room(model(photo), photo).box.room


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
