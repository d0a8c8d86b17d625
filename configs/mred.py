"""The paper's full model: the memory-augmented recurrent encoder-decoder, for 3 steps.

    python -m roomnet_jax.main --config=configs/mred.py

The paper reports 6.30% keypoint error and 9.86% pixel error on LSUN. It trained for about 40 hours on 4 Titan X GPUs.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    return paper(option)
