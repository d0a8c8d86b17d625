"""The recurrent encoder-decoder, for 2 steps (Table 4).

    python -m roomnet_jax.main --config=configs/mred_2.py

The paper reports 6.65% keypoint error and 9.97% pixel error on LSUN.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    return paper(option, steps=2)
