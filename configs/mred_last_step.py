"""The recurrent encoder-decoder for 3 steps, without deep supervision (Table 5).

    python -m roomnet_jax.main --config=configs/mred_last_step.py

The paper reports 6.95% keypoint error and 10.47% pixel error on LSUN.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    config = paper(option)
    config.loss.deep_supervision = False
    return config
