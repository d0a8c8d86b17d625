"""Two stacked encoder-decoders with skip connections (Table 6, Figure 9c).

    python -m roomnet_jax.main --config=configs/stacked_skips.py

The paper reports 7.05% keypoint error and 10.48% pixel error on LSUN.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    return paper(option, steps=2, memory=False, stacked=True, skips=True)
