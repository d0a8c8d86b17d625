"""RoomNet basic: one pass through the encoder-decoder (Tables 4 and 6, Figure 9a).

    python -m roomnet_jax.main --config=configs/basic.py

The paper reports 6.95% keypoint error and 10.46% pixel error on LSUN.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    return paper(option, steps=1, memory=False)
