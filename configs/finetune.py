"""Fine-tunes the shipped network on a folder of your own labelled photos, which docs/own-photos.md describes.

    python -m roomnet_jax.main --config=configs/finetune.py:FOLDER

The shipped network labels their furniture, so the new one keeps its depth, normals and classes as its layouts move.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs import scene

from roomnet_jax.errors import RoomNetError


def get_config(folder: str = "") -> ConfigDict:
    if not folder:
        raise RoomNetError("Name the folder of photos after a colon: --config=configs/finetune.py:FOLDER")
    config = scene.get_config()
    config.data.update(train=((folder, 1.0),), validation=(folder,), validation_limit=60, teacher="shipped")
    config.data.panoramas.share = config.data.unlabelled.share = config.data.not_rooms.share = 0.0
    config.optimiser.update(learning_rate=2e-4, encoder_rate=5e-5, frozen_blocks=8, weight_decay=0.0)
    config.update(drop_path=0.0, batch_size=2, steps=400, checkpoint_every=100, quantise=False)
    return config
