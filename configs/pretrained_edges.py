"""The shipped model's edge finder, which settles a fitted box on the photo's own edges.

    python -m roomnet_jax.main --config=configs/pretrained_edges.py

It needs hedau and panoramas from `roomnet prepare`. docs/model-card.md has its running time and what it gains.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import machine, with_option


def get_config(option: str = "") -> ConfigDict:
    config = ConfigDict(
        {
            "task": "edges",
            "model": {"width": 32},
            "data": {
                # Each data set, with the strips to cut from each photo.
                "train": (("hedau", 200), ("panoramas", 16), ("rendered", 16)),
                "validation": ("hedau", "panoramas"),
            },
            "optimiser": {"name": "muon", "learning_rate": 8e-3, "momentum": 0.9, "weight_decay": 0.05},
            "batch_size": 8,  # Groups of 16 strips.
            "steps": 2400,
            "checkpoint_every": 800,
            "seed": 0,
            "machine": machine(),
        }
    )
    return with_option(config, option, {"tiny": _tiny})


def _tiny(config: ConfigDict) -> None:
    """A few steps, to see that a set-up works. It learns nothing."""
    config.model.width = 4
    config.data.update(train=(("rendered/tiny", 16),), validation=("rendered/tiny",))
    config.update(steps=2)
