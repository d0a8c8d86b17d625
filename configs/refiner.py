"""The shipped refiner, which gives an edit its outlines.

    python -m roomnet_jax.main --config=configs/refiner.py

It needs houses/small and nyuv2 from `roomnet prepare`. docs/model-card.md has what it gains.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import machine, with_option


def get_config(option: str = "") -> ConfigDict:
    config = ConfigDict(
        {
            "task": "refiner",
            "model": {"width": 12},
            "data": {
                # Each data set, with the most photos to take from it.
                "train": (("houses/small", 420), ("nyuv2", 120)),
                "validation": ("houses/small", "nyuv2"),
                "validation_limit": 30,
                # The scene network sees the photos smaller than usual, so that it errs as it does on new ones.
                "guess_sides": (224, 288),
                "crop": 128,
            },
            "optimiser": {"name": "muon", "learning_rate": 3e-3, "momentum": 0.9, "weight_decay": 0.02},
            "batch_size": 8,
            "steps": 3600,
            "checkpoint_every": 400,
            "seed": 0,
            "machine": machine(),
        }
    )
    return with_option(config, option, {"tiny": _tiny})


def _tiny(config: ConfigDict) -> None:
    """A few steps, to see that a set-up works. It learns nothing."""
    config.model.width = 1
    config.data.update(train=(("houses/tiny", 2),), validation=("houses/tiny",), guess_sides=(32,), crop=32)
    config.update(steps=2, batch_size=2)
