"""The recurrent encoder-decoder for 2 steps, without deep supervision (Table 5).

    python -m roomnet_jax.main --config=configs/mred_2_last_step.py

The paper reports 6.93% keypoint error and 10.44% pixel error on LSUN.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    config = paper(option, steps=2)
    config.loss.deep_supervision = False
    return config
