"""Every field of a RoomNet config, set as in the paper. The other RoomNet configs are differences from this one."""

import dataclasses
from collections.abc import Callable
from typing import Any

from ml_collections import ConfigDict

from roomnet_jax.errors import RoomNetError
from roomnet_jax.models.roomnet.network import Architecture


def machine() -> dict[str, Any]:
    """The fields that may change when a run resumes."""
    return {
        "data_dir": "",  # By default $TFDS_DATA_DIR, or ~/tensorflow_datasets.
        "encoder_dir": "",  # A folder with the frozen encoder's weights, in place of a download.
        "dtype": "",  # By default bfloat16 on a GPU or TPU, and float32 on a CPU.
        "remat": True,  # Recomputes activations in the backward pass, to save memory.
        "most_per_device": 0,  # Above 0, a device takes its share of a batch in pieces of up to this many.
        "readers": 0,  # Above 0, this many processes make the batches, in place of threads.
        "log_every": 20,
        "distributed": False,  # Several hosts that JAX can find by itself.
        "coordinator": "",  # Several hosts by hand: HOST:PORT of host 0, their number, and this one's.
        "hosts": 1,
        "host": 0,
    }


def paper(option: str = "", **variant: int | bool) -> ConfigDict:
    """The paper's experiment for one variant of `Architecture`. `option` is what follows the colon in --config."""
    config = ConfigDict(
        {
            "task": "layout",
            "model": {
                "architecture": dataclasses.asdict(Architecture()) | variant,
                "input_size": 320,
                "decoder": "argmax",
            },
            "start_from": "",  # Another run's folder. Layers that match in name and shape are copied.
            "data": {
                # Each data set or folder, with its views of each photo: 2 is the photo and its mirror, more adds crops.
                "train": (("lsun", 2),),
                "validation": ("lsun",),
                "validation_limit": 0,  # Photos from each set. 0 is all.
                "in_memory": False,
            },
            "loss": {
                "sigma": 5.0,  # In heatmap cells.
                "background_weight": 0.2,
                "deep_supervision": True,
                "weights": {"keypoints": 1.0, "type": 5.0},
            },
            "optimiser": {
                "name": "sgd",
                "learning_rate": 1e-5,
                "momentum": 0.9,
                "weight_decay": 5e-4,
                "drop_at": (150 / 225, 200 / 225),  # Fractions of the run.
                "drop_factor": 5.0,
            },
            "batch_size": 20,
            "epochs": 225.0,
            "steps": 0,  # Above 0, this takes the place of `epochs`.
            # Each is validated, and writes 1.3 GB with its model. Google Drive counts deleted files against its 15 GB.
            "checkpoint_every": 5000,
            "seed": 0,
            "machine": machine(),
        }
    )
    full_size = {"hedau": _on_hedau, "houses": _on_houses}
    narrow = {"quick": _quick, "small": _small, "study": _study, "shipped": _shipped, "tiny": _tiny}
    return with_option(config, option, full_size | narrow)


def with_option(config: ConfigDict, option: str, options: dict[str, Callable[[ConfigDict], None]]) -> ConfigDict:
    if option and option not in options:
        raise RoomNetError(f"This config has no option `{option}`. It has: {', '.join(options)}.")
    if option:
        options[option](config)
    return config


def _on_hedau(config: ConfigDict) -> None:
    """The full network and recipe, on Hedau's training photos."""
    config.data.update(train=(("hedau", 2),), validation=("hedau",))
    config.checkpoint_every = 250


def _on_houses(config: ConfigDict) -> None:
    """The full network and recipe, on the stand-in for LSUN."""
    config.data.update(train=(("boxes", 2),), validation=("boxes",))


def _narrow(config: ConfigDict) -> None:
    """A network that 2 cores can train, at 96×96. It uses AdamW, since SGD would need far more steps."""
    config.model.input_size = 96
    config.model.architecture.update(
        stem=((8,), (16,), (32,)),
        enc4=(32, 32),
        enc5=(32, 32),
        dec5=(32, 32),
        dec4=(32, 32),
        type_head=(64,),
        dropout=0.05,
    )
    config.loss.update(sigma=1.5, weights={"keypoints": 1.0, "type": 0.5})  # σ is the same share of the picture.
    config.optimiser.update(name="adamw", learning_rate=4e-3, weight_decay=0.05)
    config.data.in_memory = True
    config.machine.remat = False


def _quick(config: ConfigDict) -> None:
    """The narrow network on rendered rooms, which need no download."""
    _narrow(config)
    config.data.update(train=(("rendered/small", 2),), validation=("rendered/small",))
    config.update(steps=800, checkpoint_every=400)


def _small(config: ConfigDict) -> None:
    """The narrow network on real photos, for a few minutes."""
    _narrow(config)
    config.data.update(train=(("hedau", 6), ("panoramas", 1)), validation=("hedau", "panoramas"))
    config.update(steps=1000, checkpoint_every=1000)


def _study(config: ConfigDict) -> None:
    """The narrow network on the stand-in for LSUN: the comparison of variants that docs/paper.md reports."""
    _narrow(config)
    config.model.decoder = "refined"  # A cell is a twelfth of the picture, and the paper's is a fortieth.
    config.optimiser.name = "muon"
    config.data.update(train=(("boxes/small", 2),), validation=("boxes/small",), validation_limit=100)
    config.update(epochs=12.0)


def _shipped(config: ConfigDict) -> None:
    """The recipe of `--model mred`, which also learns from a folder that roomnet_jax.label_normals wrote."""
    _study(config)
    core = dict.fromkeys(("enc4", "enc5", "dec5", "dec4"), (56, 56))
    config.model.architecture.update(stem=((8,), (16,), (32, 32)), **core)
    config.model.update(input_size=128, decoder="box")
    config.loss.sigma = 2.0
    config.data.update(train=(("boxes/small", 2), ("hedau", 8)), validation=("hedau", "boxes/small"))
    config.data.update(fresh_views=True, model_labelled={"folder": "", "views": 3})
    config.update(steps=6000, checkpoint_every=3000, quantise=True)


def _tiny(config: ConfigDict) -> None:
    """A few steps, to see that a set-up works. It learns nothing."""
    _narrow(config)
    config.model.input_size = 32
    config.model.architecture.update(stem=((4,),) * 3, enc4=(4,), enc5=(4,), dec5=(4,), dec4=(4,), type_head=(8,))
    config.data.update(train=(("rendered/tiny", 2),), validation=("rendered/tiny",))
    config.update(steps=4, checkpoint_every=2, batch_size=4)
