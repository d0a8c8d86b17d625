"""Fine-tunes the shipped model on a folder of your own labelled photos, which docs/own-photos.md describes.

    python -m roomnet_jax.main --config=configs/finetune.py:FOLDER

On 2 cores it takes a few seconds for each photo, then a few minutes.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs import pretrained

from roomnet_jax.errors import RoomNetError


def get_config(folder: str = "") -> ConfigDict:
    if not folder:
        raise RoomNetError("Name the folder of photos after a colon: --config=configs/finetune.py:FOLDER")
    config = pretrained.get_config()
    config.data.update(train=((folder, 8),), validation=(folder,))
    config.optimiser.update(name="adamw", learning_rate=2e-4, weight_decay=0.0)
    config.update(start_from="shipped", steps=400, checkpoint_every=100)
    return config
