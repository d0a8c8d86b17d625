"""What each full-size config's training step needs on one device: python benchmarks/training_memory.py [CONFIG]...

It compiles the step in bfloat16, and runs nothing. A CPU keeps more in float32 than a TPU does, so it overstates.
"""

import sys
import tempfile

import jax
import numpy as np

from roomnet_jax import main
from roomnet_jax.training import flags
from roomnet_jax.training.optimisers import make_optimiser
from roomnet_jax.training.step import make_step

_CONFIGS = (
    "mred.py",
    "mred_feedback.py",
    "stacked_skips.py",
    "scene.py",
    "scene.py:teacher",
    "normals_local.py",
    "normals_global.py",
    "normals_full.py",
)


def gigabytes(name: str) -> float:
    config, _ = flags.load_config(f"configs/{name}")
    config.data.update(train=(("rendered/tiny", 1),), validation=("rendered/tiny",))
    config.machine.dtype = "bfloat16"
    if config.task == "scene":
        config.start_from = config.encoder.repository = config.data.teacher = ""
        config.data.panoramas.share = config.data.unlabelled.share = config.data.not_rooms.share = 0.0
    if "layouts" in config:
        config.layouts.source = "rendered/tiny"
    with tempfile.TemporaryDirectory() as folder:
        for earlier in config.get("runs", ()):  # Fusion's step is the same, whichever networks make its inputs.
            config.runs[earlier] = f"{folder}/{earlier}"
            main.main([f"--config=configs/normals_{earlier}.py:tiny", f"--workdir={config.runs[earlier]}"])
        task, optimiser = main.task_class(config)(config), make_optimiser(config.optimiser, 1000)

    variables = jax.eval_shape(task.initialise, jax.random.key(0))
    state = {
        "step": np.int32(0),
        "variables": variables,
        "optimiser": jax.eval_shape(optimiser.init, variables["params"]),
    }
    batch = jax.tree.map(
        lambda leaf: jax.ShapeDtypeStruct((config.batch_size, *np.shape(leaf)), np.asarray(leaf).dtype), task.samples[0]
    )
    step = make_step(task, optimiser, 0, config.machine.most_per_device)
    memory = step.lower(state, batch, np.ones(config.batch_size, bool)).compile().memory_analysis()
    return (
        memory.argument_size_in_bytes
        + memory.output_size_in_bytes
        - memory.alias_size_in_bytes
        + memory.temp_size_in_bytes
    ) / 1e9


if __name__ == "__main__":
    for each in sys.argv[1:] or _CONFIGS:
        print(f"| `{each}` | {gigabytes(each):.1f} GB |", flush=True)
