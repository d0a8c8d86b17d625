"""The shipped model's furniture finder, for visible.png.

    python -m roomnet_jax.main --config=configs/pretrained_furniture.py

It needs nyuv2 from `roomnet prepare`.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs import pretrained


def get_config(option: str = "") -> ConfigDict:
    config = pretrained.get_config(option)  # For its encoder and its optimiser.
    config.update(task="furniture", width=64)
    if not option:
        config.data.update(train=(("nyuv2", 2), ("rendered", 1)), validation=("nyuv2",), validation_limit=0)
        config.update(steps=1200, checkpoint_every=1200)
    return config
