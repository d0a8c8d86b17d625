"""The shipped model's normals: a small fusion head on the shipped layout model's outputs.

    python -m roomnet_jax.main --config=configs/pretrained_normals.py

It needs nyuv2 from `roomnet prepare`. docs/model-card.md has its running time and scores.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import machine, with_option


def get_config(option: str = "") -> ConfigDict:
    config = ConfigDict(
        {
            "task": "normal_head",
            "model": {"widths": (24, 48, 128), "layout_model": "shipped"},
            "start_from": "",
            "data": {"train": (("nyuv2", 5), ("rendered", 1)), "validation": ("nyuv2",), "validation_limit": 0},
            "loss": {"weights": {"normals": 1.0, "free": 0.4, "on_layout": 0.05}},
            "optimiser": {"name": "muon", "learning_rate": 4e-3, "momentum": 0.9, "weight_decay": 0.05},
            "batch_size": 4,
            "steps": 7000,
            "checkpoint_every": 3500,
            "seed": 0,
            "machine": machine(),
        }
    )
    return with_option(config, option, {"tiny": _tiny})


def _tiny(config: ConfigDict) -> None:
    """A few steps, to see that a set-up works. It learns nothing."""
    config.model.widths = (4, 4, 4)
    config.data.update(train=(("rendered/tiny", 1),), validation=("rendered/tiny",), validation_limit=2)
    config.update(steps=2)
